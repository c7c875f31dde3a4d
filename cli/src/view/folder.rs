//! kubeadm's folder: its lifetimes, and what a command writes into it.

use std::collections::BTreeSet;

use console::{Color, Style};
use csrkit::{NewFile, NodeRole, PkiAudit, PkiPlan, printable};

use super::certificate::day;
use super::{Screen, counted};

impl Screen {
    pub(crate) fn audit(self, audit: &PkiAudit) -> String {
        let heading = format!("{:25} {:15} {:11} {:21} LEFT", "CERTIFICATE", "CA", "EXPIRES", "LIFETIME");
        let mut text = self.dim(&heading) + "\n";
        for row in &audit.certificates {
            // Errors come first, so the first finding is the worst.
            let worst = audit
                .findings
                .iter()
                .find(|finding| finding.field == row.path && finding.kind().is_about_certificate());
            let colour = Style::new().fg(match worst {
                None => Color::Green,
                Some(finding) if finding.is_error() => Color::Red,
                Some(_) => Color::Yellow,
            });
            let lifetime = match row.certificate.as_ref().zip(row.seconds_left) {
                Some((info, left)) => self.time_left(info, left, colour),
                None => self.paint("missing or unreadable", Style::new().red()),
            };
            text += &format!("{:25} {:15} {lifetime}\n", row.name, row.ca_name.unwrap_or_default());
        }
        if !audit.rotations.is_empty() {
            text += &format!("\n{}", self.rotations(&audit.rotations));
        }
        let errors = audit.findings.iter().filter(|finding| finding.is_error()).count();
        let counts = format!("{}, {}.", counted(errors, "error"), counted(audit.findings.len() - errors, "warning"));
        let role = match audit.role {
            NodeRole::Worker => " Checked as the folder of a worker.",
            NodeRole::Etcd => " Checked as the folder of an etcd host.",
            _ => "",
        };
        format!("{text}{}\n{counts}{role}\n", self.findings(&audit.findings))
    }

    pub(crate) fn plan(self, verb: &str, root: &str, plan: &PkiPlan) -> String {
        // A rotation's record is written twice.
        let mut seen = BTreeSet::new();
        let files: Vec<&NewFile> = plan.files.iter().filter(|file| seen.insert(&file.path)).collect();
        let mut text = self.done(&format!("{verb} {} in {root}", counted(files.len(), "file")), []);
        let width = plan.files.iter().map(|file| file.path.len()).max().unwrap_or_default();
        // A key is not listed beside its certificate, except for a CA's key in a rotation.
        let is_listed = |path: &str| !path.ends_with(".key") || !plan.rotations.is_empty() && path.contains("ca");
        for file in files.iter().filter(|file| is_listed(&file.path)) {
            let info = file.certificate.as_ref();
            let end = info.map(|info| format!("until {}", day(info.not_after))).unwrap_or_default();
            let subject = printable(info.map_or("", |info| &info.subject));
            text += format!("  {:width$}  {}  {subject}", printable(&file.path), self.dim(&end)).trim_end();
            text += "\n";
            if let Some(leaf) = info.filter(|info| !info.is_ca) {
                let hosts = [&leaf.dns_names[..], &leaf.ip_addresses].concat().join(", ");
                text.extend((!hosts.is_empty()).then(|| self.hanging(&self.dim("      for "), &hosts)));
            }
        }
        if !plan.kept.is_empty() {
            text += &self.hanging(&self.dim("  kept: "), &plan.kept.join(", "));
        }
        if !plan.remove.is_empty() {
            text += &self.hanging(&self.dim("  deleted: "), &plan.remove.join(", "));
        }
        text + &self.findings(&plan.findings)
    }
}
