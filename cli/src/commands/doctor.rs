//! `csrkit doctor`.

use csrkit::doctor::{DiagnoseOptions, diagnose};
use csrkit::{AwsLc, Timestamp};
use csrkit_cluster::Survey;

use crate::args::{DoctorArgs, TextOrJson};
use crate::error::CommandResult;
use crate::inputs::read_policy;
use crate::output::{Output, json_line};
use crate::progress::Progress;
use crate::view::Screen;

pub(crate) fn run(args: &DoctorArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let policy = args.policy.as_deref().map(read_policy).transpose()?;
    let options = DiagnoseOptions { now, older_than: args.older_than, policy, node_rules: args.node_rules.rules()? };

    let progress = Progress::new();
    let show = |things: &str, done, total| progress.show(things, done, total);
    let cluster = Survey::connect(&args.cluster.connection(), &show)?.into_cluster(&options);
    let checkup = diagnose(cluster, &options, &AwsLc, &|done, total| show("diagnosed", done, total));
    drop(progress);

    if args.output == TextOrJson::Text {
        output.result(&Screen::stdout().checkup(&checkup, args));
    } else {
        let flags = args.command_flags();
        for diagnosis in &checkup.stuck {
            output.result(&json_line(&diagnosis.clone().with_help(&flags)));
        }
    }
    if let Some(caveat) = &checkup.caveat {
        output.note(&Screen::stderr().warning(&caveat.message));
    }
    output.conclude(!checkup.stuck.is_empty(), &checkup.gaps);
    Ok(())
}
