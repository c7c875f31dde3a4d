//! `csrkit check`.

use std::collections::BTreeSet;

use csrkit::{AwsLc, InputError, Options, Report, Request, State, Timestamp, Verdict, printable};

use super::printer::{Handled, Printer, Rendered, has_warnings, render, yaml_document};
use crate::args::{CheckArgs, CheckFormat};
use crate::error::CommandResult;
use crate::inputs::Inputs;
use crate::output::{Output, Status, json_line};
use crate::view::{Outcome, Screen, counted};
use crate::{batch, spelling};

const MAX_NAMED_SIGNERS: usize = 5;

pub(crate) fn run(args: &CheckArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut options = args.requests.options()?;
    options.now = Some(now);
    let paths = &args.requests.paths;
    // A Pod has no manifest to print, and only a policy can judge it.
    let judges_pods = options.policy.is_some() && args.output != CheckFormat::Manifest;
    let inputs = if judges_pods { Inputs::read_with_mounts(paths) } else { Inputs::read(paths) };
    let mut printer = Printer::new(args.output == CheckFormat::Text);
    let as_pages = args.requests.verbose || !inputs.is_list();
    let job = Job { format: args.output, options: &options, screen: printer.screen, as_pages };

    let mut coverage = Coverage::default();
    let mut deliver = |checked: Checked, output: &mut Output| {
        coverage.add(&checked);
        printer.deliver(checked.handled, output);
    };
    batch::run(&inputs, output, |request| job.check(request), &mut deliver);
    for mount in &inputs.mounts {
        match mount.check(&inputs.all_workloads, &options, &AwsLc) {
            Ok(report) => deliver(job.present(&report, true), output),
            Err(error) => output.error(&error.at(mount.source()).describe(&spelling::flag)),
        }
    }
    printer.finish(&inputs, args.output != CheckFormat::Json, output);

    coverage.note_passed_over(output);
    if options.strict && options.policy.iter().any(|policy| policy.findings().next().is_some()) {
        output.raise(Status::Refused);
    }
    let has_failed = coverage.judged + coverage.passed_over < inputs.items.len() + inputs.mounts.len();
    match coverage.why_nothing_was_judged(options.policy.is_some(), &inputs) {
        Some(reason) if !has_failed => Err(format!("nothing was judged: {reason}").into()),
        _ => Ok(()),
    }
}

struct Job<'a> {
    format: CheckFormat,
    options: &'a Options,
    screen: Screen,
    as_pages: bool,
}

struct Checked {
    handled: Handled,
    is_for_pod: bool,
    /// The signer of a request that was passed over.
    other_signer: Option<String>,
}

impl Job<'_> {
    fn check(&self, request: &Request) -> Result<Checked, InputError> {
        let report = request.check(self.options, &AwsLc)?;
        let mut checked = self.present(&report, request.is_list_item());
        if self.format == CheckFormat::Manifest {
            // Without a request there is no manifest, and the report says why.
            let is_at_fault = !matches!(report.verdict, Verdict::Accepted | Verdict::Ignored);
            let manifest = request.to_manifest(&report);
            let manifest = if is_at_fault { manifest.ok() } else { Some(manifest?) };
            checked.handled.data = manifest.as_ref().map(yaml_document).unwrap_or_default();
        }
        Ok(checked)
    }

    /// A cluster's List is full of requests that are not this call's business, and `may_pass_over` is for those.
    fn present(&self, report: &Report, may_pass_over: bool) -> Checked {
        let is_passed_over = may_pass_over && report.is_for_another_signer();
        let (outcome, is_fine) = match is_passed_over {
            true => (self.passed_over_outcome(report), !self.options.strict || report.state == Some(State::Issued)),
            false => (Outcome::of_check(report), report.ok),
        };
        let (data, rendered) = match self.format {
            CheckFormat::Json => (json_line(report), Rendered::Nothing),
            _ => (String::new(), render(self.screen, self.as_pages, outcome, report)),
        };
        let status = if is_fine { Status::Fine } else { Status::Refused };
        Checked {
            handled: Handled { outcome, status, has_warnings: has_warnings(&report.findings), data, rendered },
            is_for_pod: report.pod.is_some(),
            other_signer: report.signer_name.clone().filter(|_| is_passed_over),
        }
    }

    /// A call that says which signers it is about has no word on whether the others' requests are stuck.
    fn passed_over_outcome(&self, report: &Report) -> Outcome {
        let is_narrowed = self.options.policy.is_some() || self.options.signer.is_some();
        match Outcome::of_history(report) {
            Outcome::Stuck if is_narrowed => Outcome::Judged(Verdict::Ignored),
            outcome => outcome,
        }
    }
}

/// How much of the input was judged, so that the exit status is no all-clear for the rest.
#[derive(Default)]
struct Coverage {
    judged: usize,
    passed_over: usize,
    other_signers: BTreeSet<String>,
    has_pods: bool,
}

impl Coverage {
    fn add(&mut self, checked: &Checked) {
        self.has_pods |= checked.is_for_pod;
        match &checked.other_signer {
            Some(signer) => {
                self.passed_over += 1;
                self.other_signers.insert(signer.clone());
            }
            None => self.judged += 1,
        }
    }

    fn note_passed_over(&self, output: &mut Output) {
        if self.passed_over == 0 {
            return;
        }
        let names = Vec::from_iter(self.other_signers.iter().take(MAX_NAMED_SIGNERS).map(|name| printable(name)));
        let more = if self.other_signers.len() > names.len() { ", ..." } else { "" };
        let count = counted(self.passed_over, "request");
        output.note(&format!("Passed over {count} to other signers: {}{more}.\n", names.join(", ")));
    }

    /// A healthy cluster may have no CertificateSigningRequest, or only other signers', so that alone is no reason.
    fn why_nothing_was_judged(&self, has_policy: bool, inputs: &Inputs) -> Option<&'static str> {
        match (has_policy, self.has_pods) {
            _ if self.judged > 0 => None,
            (true, true) => Some("no Pod here uses a signer that this call serves"),
            (false, true) => Some("only a policy says what a pod gets, so give --policy"),
            (true, false) if self.passed_over == 0 => {
                Some("the input has no request, and no running Pod that mounts a certificate")
            }
            (false, false) if inputs.mentions_mounts => {
                Some("the input has no request; to judge its Pods, give --policy")
            }
            _ => None,
        }
    }
}
