//! Stuck requests, by cause and by what mends them.

use std::collections::BTreeMap;

use console::{Alignment, Style, measure_text_width, pad_str};
use csrkit::doctor::{Diagnosis, Fix, Step};
use csrkit::{describe_duration, printable};

use super::{Screen, counted, shell_word, span};
use crate::args::DoctorArgs;

/// How many requests are shown for one fix, and how many fixes for one cause.
const SHOWN: usize = 10;
const WIDEST_NAME: usize = 36;

/// One run of the doctor.
pub(crate) struct Round<'a> {
    pub(crate) args: &'a DoctorArgs,
    pub(crate) version: &'a str,
    pub(crate) issued: usize,
    pub(crate) young: usize,
    pub(crate) has_gaps: bool,
}

impl Round<'_> {
    /// The advice, and then one command a line.
    pub(crate) fn help(&self, request: &Diagnosis) -> String {
        let commands = self.commands(&request.fix, &[request]);
        [vec![lead_in(&request.fix, &commands)], commands].concat().join("\n")
    }

    /// Each is for the cluster that was asked, which may not be the current one.
    fn commands(&self, fix: &Fix, requests: &[&Diagnosis]) -> Vec<String> {
        let connection = self.args.cluster.connection();
        let cluster = flags("kubeconfig", connection.kubeconfig.map(|path| path.display().to_string()))
            + &flags("context", connection.context);
        let spell = |step: &Step| match step {
            Step::Run(command) => Some(format!("{command}{cluster}")),
            Step::RunOnEach(command) => Step::kubectl(command, requests, &cluster),
            Step::Check(version) => {
                let policy = flags("policy", self.args.policy.as_ref().map(|path| path.display().to_string()));
                let release = flags("kubernetes-version", [version]);
                let get = Step::kubectl("kubectl get csr", requests, &format!("{cluster} -o yaml"))?;
                Some(format!("{get} | csrkit check - --verbose{release}{policy}"))
            }
            Step::Approve { rules, dry_run } => Some(format!(
                "csrkit approve{}{}{}{}{cluster}",
                if *dry_run { " --dry-run" } else { "" },
                flags("node-ip-range", &rules.ip_ranges),
                flags("node-ip-exclude", &rules.ip_excludes),
                flags("node-dns-name", &rules.dns_names)
            )),
        };
        fix.steps.iter().filter_map(spell).collect()
    }
}

/// The advice, with a colon if commands follow it.
fn lead_in(fix: &Fix, commands: &[String]) -> String {
    format!("{}{}", fix.advice, if commands.is_empty() { "" } else { ":" })
}

impl Screen {
    /// They come by cause, and then the oldest first.
    pub(crate) fn diagnoses(self, stuck: &[Diagnosis], round: &Round<'_>) -> String {
        let groups = stuck.chunk_by(|a, b| a.cause == b.cause).map(|group| self.cause(group, round));
        let verdict = match (stuck.len(), round.has_gaps) {
            (0, false) => format!("{} No request is stuck.", self.paint("✓", Style::new().green().bold())),
            (0, true) => format!(
                "{} Not everything could be looked at, so requests may be stuck.",
                self.paint("?", Style::new().yellow().bold())
            ),
            (count, has_gaps) => {
                let verb = if count == 1 { "is" } else { "are" };
                format!(
                    "{} {verb} stuck{}.",
                    counted(count, "request"),
                    if has_gaps { ", and not everything could be looked at" } else { "" }
                )
            }
        };
        let young = match round.young {
            0 => String::new(),
            count => format!(", {count} without a certificate for under {}", describe_duration(round.args.older_than)),
        };
        let rest = format!("{} issued{young}; Kubernetes {}.", round.issued, printable(round.version));
        groups.collect::<String>() + &format!("{verdict} {}\n", self.dim(&rest))
    }

    fn cause(self, group: &[Diagnosis], round: &Round<'_>) -> String {
        let (oldest, most) = (&group[0], if round.args.verbose { usize::MAX } else { SHOWN });
        let mut text = format!(
            "{}  {}, the oldest {} old\n",
            self.paint(&format!("✗ {}", oldest.cause), Style::new().red().bold()),
            counted(group.len(), "request"),
            span(oldest.age_seconds)
        );
        text += &self.dim(&self.hanging("  ", oldest.cause.summary()));
        let mut by_fix = BTreeMap::<&Fix, Vec<&Diagnosis>>::new();
        group.iter().for_each(|request| by_fix.entry(&request.fix).or_default().push(request));
        let mut shown = 0;
        for (fix, requests) in by_fix.iter().take(most) {
            let requests = &requests[..requests.len().min(most)];
            shown += requests.len();
            text += &format!("\n{}", self.rows(requests));
            let commands = round.commands(fix, requests);
            text += &self.fix(&lead_in(fix, &commands), &commands);
        }
        if shown < group.len() {
            text += &self.dim(&format!("    Add --verbose for the other {}.\n", group.len() - shown));
        }
        text + "\n"
    }

    fn rows(self, requests: &[&Diagnosis]) -> String {
        let name = |request: &Diagnosis| match &request.pod {
            Some(pod) => format!("pod {}", printable(pod)),
            None => printable(&request.name).into_owned(),
        };
        let width = requests.iter().map(|request| measure_text_width(&name(request))).max().unwrap_or_default();
        let row = |request: &&Diagnosis| {
            let name = self
                .paint(&pad_str(&name(request), width.min(WIDEST_NAME), Alignment::Left, None), Style::new().bold());
            self.hanging(&format!("    {name}  "), &request.message)
        };
        requests.iter().map(row).collect()
    }
}

fn flags(flag: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let spell =
        |value: &str| format!(" --{flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, shell_word(value));
    values.into_iter().map(|value| spell(value.as_ref())).collect()
}
