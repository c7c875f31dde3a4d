//! `csrkit check`.

use csrkit::{Assessment, AwsLc, Coverage, InputError, Options, Report, Request, Timestamp, Verdict, printable};

use super::printer::{Handled, Printer, Rendered, has_warnings, render, yaml_document};
use crate::args::{CheckArgs, CheckFormat};
use crate::error::CommandResult;
use crate::inputs::{Inputs, Search};
use crate::output::{Output, Status, json_line};
use crate::view::{Outcome, Screen, counted};
use crate::{batch, spelling};

const MAX_NAMED_SIGNERS: usize = 5;

pub(crate) fn run(args: &CheckArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut options = args.requests.options()?;
    options.now = Some(now);
    // A Pod has no manifest to print, and only a policy can judge it.
    let judges_pods = options.policy.is_some() && args.output != CheckFormat::Manifest;
    let search = if judges_pods { Search::RequestsAndMounts } else { Search::Requests };
    let inputs = Inputs::read(&args.requests.paths, search);
    let mut printer = Printer::new(args.output == CheckFormat::Text);
    let as_pages = args.requests.verbose || !inputs.is_list();
    let job = Job { format: args.output, options: &options, screen: printer.screen, as_pages };

    let mut coverage = Coverage::default();
    let mut deliver = |checked: Checked, output: &mut Output| {
        coverage.add(checked.assessment);
        printer.deliver(checked.handled, output);
    };
    batch::run(&inputs, output, |request| job.check(request), &mut deliver);
    for mount in &inputs.mounts {
        match mount.check(&inputs.all_workloads, &options, &AwsLc) {
            Ok(report) => deliver(job.present(&report), output),
            Err(error) => output.error(&error.at(mount.source()).describe(&spelling::flag)),
        }
    }
    printer.finish(&inputs, args.output != CheckFormat::Json, output);

    note_passed_over(&coverage, output);
    if Coverage::fails_on_policy(&options) {
        output.raise(Status::Refused);
    }
    // An input that could not be read has its own error.
    if coverage.judged + coverage.passed_over == inputs.items.len() + inputs.mounts.len() {
        coverage.require_any_judged(&options, inputs.mentions_mounts)?;
    }
    Ok(())
}

struct Job<'a> {
    format: CheckFormat,
    options: &'a Options,
    screen: Screen,
    as_pages: bool,
}

struct Checked {
    handled: Handled,
    assessment: Assessment,
}

impl Job<'_> {
    fn check(&self, request: &Request) -> Result<Checked, InputError> {
        let report = request.check(self.options, &AwsLc)?;
        let mut checked = self.present(&report);
        if self.format == CheckFormat::Manifest {
            // Without a request there is no manifest, and the report says why.
            let is_at_fault = !matches!(report.verdict, Verdict::Accepted | Verdict::Ignored);
            let manifest = request.to_manifest(&report);
            let manifest = if is_at_fault { manifest.ok() } else { Some(manifest?) };
            checked.handled.data = manifest.as_ref().map(yaml_document).unwrap_or_default();
        }
        Ok(checked)
    }

    fn present(&self, report: &Report) -> Checked {
        let assessment = report.assess();
        let outcome =
            if assessment.other_signer.is_some() { Outcome::of_history(report) } else { Outcome::of_check(report) };
        let is_hidden = outcome == Outcome::Stuck && !assessment.shows_setback;
        let outcome = if is_hidden { Outcome::Judged(Verdict::Ignored) } else { outcome };
        let (data, rendered) = match self.format {
            CheckFormat::Json => (json_line(report), Rendered::Nothing),
            _ => (String::new(), render(self.screen, self.as_pages, outcome, report)),
        };
        let status = if assessment.is_ok { Status::Fine } else { Status::Refused };
        let handled = Handled { outcome, status, has_warnings: has_warnings(&report.findings), data, rendered };
        Checked { handled, assessment }
    }
}

fn note_passed_over(Coverage { passed_over, other_signers, .. }: &Coverage, output: &mut Output) {
    if *passed_over == 0 {
        return;
    }
    let names = Vec::from_iter(other_signers.iter().take(MAX_NAMED_SIGNERS).map(|name| printable(name)));
    let more = if other_signers.len() > names.len() { ", ..." } else { "" };
    let count = counted(*passed_over, "request");
    output.note(&format!("Passed over {count} to other signers: {}{more}.\n", names.join(", ")));
}
