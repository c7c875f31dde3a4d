//! A CA's rotation: where it stands, and what to do next.

use std::path::Path;

use console::Style;
use csrkit::{CertificateInfo, Finding, Instruction, Rotation, RotationStep, printable};

use super::Screen;

pub(crate) const FINGERPRINT_CHARS: usize = 11;

impl Screen {
    pub(crate) fn rotations(self, rotations: &[Rotation]) -> String {
        rotations.iter().map(|rotation| self.rotation(rotation)).collect()
    }

    pub(crate) fn instructions(self, lead: &str, instructions: &[Instruction]) -> String {
        let mut text = if instructions.is_empty() { String::new() } else { format!("\n{lead}, in this order:\n") };
        for (number, instruction) in (1..).zip(instructions) {
            text += &self.hanging(&format!("{number:3}. "), &instruction.text);
            text.extend(instruction.commands.iter().map(|command| self.command_line("       ", command)));
        }
        text
    }

    pub(crate) fn readiness(self, findings: &[Finding]) -> String {
        let verdict = if findings.iter().any(Finding::is_error) {
            self.paint("✗ this node is not ready, so do not take the step yet\n", Style::new().red())
        } else {
            self.done("this node is ready for the step", [])
        };
        verdict + &self.findings(findings)
    }

    pub(crate) fn next(self, commands: &[String]) -> String {
        let lead = if commands.is_empty() { "" } else { "\nThe next step, once all are this far:\n" };
        commands.iter().fold(lead.into(), |text, command| text + &self.command_line("  ", command))
    }

    pub(crate) fn backup(self, folder: Option<&Path>) -> String {
        folder
            .map(|path| format!("\nThe old files are in {}.\n", printable(&path.to_string_lossy())))
            .unwrap_or_default()
    }

    fn rotation(self, rotation: &Rotation) -> String {
        let state = match rotation.step {
            None => "no rotation is under way".into(),
            Some(step) if rotation.is_undoing => format!("the undoing of {step} was interrupted"),
            Some(step) if !rotation.is_complete => format!("{step} was interrupted"),
            Some(RotationStep::Start) => "started. Both CAs are trusted, and the old one signs".into(),
            Some(RotationStep::Switch) => "switched. Both CAs are trusted, and the new one signs".into(),
            Some(_) => "finished. Only the new CA is trusted".into(),
        };
        let describe = |ca: &Option<CertificateInfo>| {
            ca.as_ref().map_or(String::new(), |ca| {
                format!("{}, until {}, SHA-256 {:.FINGERPRINT_CHARS$}…", ca.subject, ca.not_after, ca.fingerprint)
            })
        };
        let elsewhere = rotation.in_use_until.map(|end| format!("its certificates may be in use until {end}"));
        let facts = [
            ("new", describe(&rotation.new)),
            ("old", describe(&rotation.old)),
            ("still on it", rotation.on_old_ca.join(", ")),
            ("elsewhere", elsewhere.unwrap_or_default()),
        ];
        format!("{}: {state}\n{}", self.paint(rotation.ca, Style::new().bold()), self.facts(facts))
    }

    /// A command is never wrapped, so that it can be copied.
    fn command_line(self, indent: &str, command: &str) -> String {
        format!("{indent}{}\n", self.paint(&printable(command), Style::new().cyan()))
    }
}
