//! `csrkit doctor`.

use csrkit::doctor::{Diagnosis, Doctor};
use csrkit::{AwsLc, Timestamp};
use csrkit_cluster::{Checkup, Survey};
use serde::Serialize;

use crate::args::{DoctorArgs, TextOrJson};
use crate::error::CommandResult;
use crate::inputs::read_policy;
use crate::output::{Output, json_line};
use crate::progress::Progress;
use crate::view::{Round, Screen};

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
    help: String,
}

pub(crate) fn run(args: &DoctorArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let policy = args.policy.as_deref().map(read_policy).transpose()?;
    let mut doctor = Doctor { now, older_than: args.older_than, policy, node_rules: args.node_rules.rules() };
    doctor.node_rules.approver()?;

    let progress = Progress::new();
    let show = |things: &str, done, total| progress.show(things, done, total);
    let survey = Survey::connect(&args.cluster.connection(), &show)?;
    let Checkup { cluster, cases, issued, young, .. } = survey.check_up(&mut doctor);
    let version = survey.version.clone();
    let mut gaps = survey.into_gaps();

    let (total, mut stuck) = (cases.len() as u64, Vec::new());
    for (done, result) in (1..).zip(doctor.diagnose(&cluster, cases, &AwsLc)?) {
        match result {
            Ok(diagnosis) => stuck.push(diagnosis),
            Err(error) => gaps.push(error.to_string()),
        }
        show("diagnosed", done, total);
    }
    drop(progress);
    stuck.sort_by(|a, b| (a.cause, b.age_seconds, &a.name).cmp(&(b.cause, a.age_seconds, &b.name)));

    let round = Round { args, version: &version, issued, young, has_gaps: !gaps.is_empty() };
    if args.output == TextOrJson::Text {
        output.result(&Screen::stdout().diagnoses(&stuck, &round));
    } else {
        for diagnosis in &stuck {
            output.result(&json_line(&Line { diagnosis, help: round.help(diagnosis) }));
        }
    }
    if let Some(caveat) = cluster.caveat() {
        output.note(&Screen::stderr().warning(&caveat.message));
    }
    output.conclude(!stuck.is_empty(), &gaps);
    Ok(())
}
