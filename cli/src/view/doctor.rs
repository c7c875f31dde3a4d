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
    /// Each is for the cluster that was asked, which may not be the current one.
    pub(crate) fn commands(&self, fix: &Fix, requests: &[&Diagnosis]) -> Vec<String> {
        let operands = Vec::from_iter(requests.iter().map(|request| request.operand.as_str())).join(" ");
        let connection = self.args.cluster.connection();
        let cluster = flags("kubeconfig", connection.kubeconfig.map(|path| path.display().to_string()))
            + &flags("context", connection.context);
        let spell = |step: &Step| match step {
            Step::Run(command) => format!("{command}{cluster}"),
            Step::RunOnEach(command) => format!("{command} {operands}{cluster}"),
            Step::Check => {
                let policy = flags("policy", self.args.policy.as_ref().map(|path| path.display().to_string()));
                let release = flags("kubernetes-version", [self.version]);
                format!("kubectl get csr {operands}{cluster} -o yaml | csrkit check - --verbose{release}{policy}")
            }
            Step::Approve(rules) => format!(
                "csrkit approve{}{}{}{cluster}",
                flags("node-ip-range", &rules.ip_ranges),
                flags("node-ip-exclude", &rules.ip_excludes),
                flags("node-dns-name", &rules.dns_names)
            ),
        };
        fix.steps.iter().map(spell).collect()
    }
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
            text += &self.fix(&format!("{}:", fix.advice), &round.commands(fix, requests));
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
    values.into_iter().map(|value| format!(" --{flag} {}", shell_word(value.as_ref()))).collect()
}
