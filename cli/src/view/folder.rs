//! kubeadm's folder: its lifetimes, and what a command writes into it.

use console::Style;
use csrkit::{AuditedCertificate, NewFile, NodeRole, PkiAudit, PkiPlan, printable};

use super::lifetime::day;
use super::{Screen, counted};

impl Screen {
    pub(crate) fn audit(self, audit: &PkiAudit) -> String {
        let heading = format!("{:25} {:15} {:11} {:21} LEFT", "CERTIFICATE", "CA", "EXPIRES", "LIFETIME");
        let mut text = self.dim(&heading) + "\n";
        for row in &audit.certificates {
            let own = || {
                audit
                    .findings
                    .iter()
                    .filter(|finding| finding.field == row.path && finding.kind().is_about_certificate())
            };
            let colour = match (own().any(|finding| finding.is_error()), own().next()) {
                (true, _) => Style::new().red(),
                (false, Some(_)) => Style::new().yellow(),
                (false, None) => Style::new().green(),
            };
            text += &format!("{:25} {:15} {}\n", row.name, row.ca_name.unwrap_or_default(), self.lifetime(row, colour));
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

    pub(crate) fn plan(self, deed: &str, root: &str, plan: &PkiPlan) -> String {
        // A rotation's record is written twice.
        let is_first =
            |(place, file): &(usize, &NewFile)| plan.files[..*place].iter().all(|other| other.path != file.path);
        let files: Vec<&NewFile> = plan.files.iter().enumerate().filter(is_first).map(|(_, file)| file).collect();
        let mut text = self.done(&format!("{deed} {} in {root}", counted(files.len(), "file")), []);
        let width = plan.files.iter().map(|file| file.path.len()).max().unwrap_or_default();
        // A key goes without saying, but for a CA's in a rotation.
        let is_told = |path: &str| !path.ends_with(".key") || !plan.rotations.is_empty() && path.contains("ca");
        for file in files.iter().filter(|file| is_told(&file.path)) {
            let (end, subject) = file
                .certificate
                .as_ref()
                .map(|held| (format!("until {}", day(held.not_after)), &*held.subject))
                .unwrap_or_default();
            text.extend([
                format!("  {:width$}  {}  {}", printable(&file.path), self.dim(&end), printable(subject)).trim_end(),
                "\n",
            ]);
            let hosts = file
                .certificate
                .iter()
                .filter(|held| !held.is_ca)
                .flat_map(|held| held.dns_names.iter().chain(&held.ip_addresses));
            let hosts = hosts.map(String::as_str).collect::<Vec<_>>().join(", ");
            text.extend((!hosts.is_empty()).then(|| self.hanging(&self.dim("      for "), &hosts)));
        }
        if !plan.kept.is_empty() {
            text += &self.hanging(&self.dim("  kept: "), &plan.kept.join(", "));
        }
        if !plan.remove.is_empty() {
            text += &self.hanging(&self.dim("  deleted: "), &plan.remove.join(", "));
        }
        text + &self.findings(&plan.findings)
    }

    fn lifetime(self, row: &AuditedCertificate, colour: Style) -> String {
        let (Some(held), Some(left)) = (&row.certificate, row.seconds_left) else {
            return self.paint("missing or unreadable", Style::new().red());
        };
        self.time_left(held, left, colour)
    }
}
