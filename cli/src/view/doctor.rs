//! Stuck requests, grouped by cause and then by fix.

use std::collections::BTreeMap;

use console::{Alignment, Style, measure_text_width, pad_str};
use csrkit::doctor::{Checkup, Diagnosis, Fix};
use csrkit::{describe_duration, printable};

use super::{Screen, counted, span};
use crate::args::DoctorArgs;

/// How many requests are shown for one fix, and how many fixes for one cause.
const MAX_SHOWN: usize = 10;
const MAX_NAME_WIDTH: usize = 36;

impl Screen {
    pub(crate) fn checkup(self, checkup: &Checkup, args: &DoctorArgs) -> String {
        let Checkup { stuck, issued, young, version, gaps, .. } = checkup;
        let groups = stuck.chunk_by(|a, b| a.cause == b.cause).map(|group| self.cause(group, args));
        let verdict = if !stuck.is_empty() {
            let verb = if stuck.len() == 1 { "is" } else { "are" };
            let caveat = if gaps.is_empty() { "" } else { ", and not everything could be looked at" };
            format!("{} {verb} stuck{caveat}.", counted(stuck.len(), "request"))
        } else if gaps.is_empty() {
            format!("{} No request is stuck.", self.paint("✓", Style::new().green().bold()))
        } else {
            let mark = self.paint("?", Style::new().yellow().bold());
            format!("{mark} Not everything could be looked at, so requests may be stuck.")
        };
        let young = match young {
            0 => String::new(),
            count => format!(", {count} without a certificate for under {}", describe_duration(args.older_than)),
        };
        let rest = format!("{issued} issued{young}; Kubernetes {}.", printable(version));
        groups.collect::<String>() + &format!("{verdict} {}\n", self.dim(&rest))
    }

    fn cause(self, group: &[Diagnosis], args: &DoctorArgs) -> String {
        let (oldest, limit) = (&group[0], if args.verbose { usize::MAX } else { MAX_SHOWN });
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
        for (fix, requests) in by_fix.iter().take(limit) {
            let requests = &requests[..requests.len().min(limit)];
            shown += requests.len();
            text += &format!("\n{}", self.rows(requests));
            text += &self.fix(&fix.advice, &fix.commands(requests, &args.command_flags()));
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
                .paint(&pad_str(&name(request), width.min(MAX_NAME_WIDTH), Alignment::Left, None), Style::new().bold());
            self.hanging(&format!("    {name}  "), &request.message)
        };
        requests.iter().map(row).collect()
    }
}
