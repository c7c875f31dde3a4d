//! `csrkit sign`.

use csrkit::{
    Authority, AwsLc, Certificate, Checked, Error, InputError, Options, Refused, Report, Request, SigningKey,
    Timestamp, Verdict,
};
use getrandom::SysRng;
use serde::Serialize;

use super::{CommandResult, Handled, Teller, Told, has_warnings, tell, yaml_document};
use crate::args::{SignArgs, SignFormat};
use crate::batch;
use crate::inputs::Inputs;
use crate::output::{Output, Status, json_line};
use crate::view::{Outcome, Row, Screen};

pub(crate) fn run(args: &SignArgs, now: Option<Timestamp>, output: &mut Output) -> CommandResult {
    if let Some(jobs) = args.jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build_global()?;
    }
    let mut teller = Teller::new(false);
    let (mut ca, key) = match args.ca.load()? {
        Some(loaded) => loaded,
        None => {
            output.note(&teller.screen.warning("signing with a throw-away test CA, which nothing trusts"));
            Authority::throwaway(now.map_or_else(Timestamp::now, Ok)?, &mut SysRng, &AwsLc)?
        }
    };
    if let Some(longest) = args.max_duration {
        ca = ca.max_duration(longest);
    }

    let options = args.requests.spec.options()?.ignore_status(args.ignore_status).trust_requester(args.trust_requester);
    let inputs = Inputs::read(&args.requests.paths);
    let as_pages = args.requests.verbose || !inputs.is_list();
    let job = Job { args, options, ca, key, now, screen: teller.screen, as_pages };
    batch::run(&inputs, output, |request| job.handle(request), |handled, output| teller.deliver(handled, output));
    teller.finish(&inputs, true, output);
    Ok(())
}

struct Job<'a> {
    args: &'a SignArgs,
    options: Options,
    ca: Authority,
    key: SigningKey,
    now: Option<Timestamp>,
    screen: Screen,
    as_pages: bool,
}

/// The line of an issued request: its report, and its certificate's own fields.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct IssuedLine<'a> {
    #[serde(flatten)]
    report: Report,
    pem: &'a str,
    chain_pem: &'a str,
    serial: &'a str,
    not_before: Timestamp,
    not_after: Timestamp,
}

impl Job<'_> {
    fn handle(&self, request: &Request) -> Result<Handled, InputError> {
        let now = self.now.map_or_else(Timestamp::now, Ok)?;
        let checked = match request.check(&self.options, &AwsLc)?.into_checked() {
            Ok(checked) => checked,
            Err(Error::Refused(refused)) => return self.refused(request, &refused, now),
            Err(Error::Input(error)) => return Err(error),
        };
        let unsigned = self.ca.prepare(&checked, now, &mut SysRng)?;
        let unsigned = match if self.args.requests.strict { unsigned.without_warnings(&checked) } else { Ok(unsigned) }
        {
            Ok(unsigned) => unsigned,
            Err(refused) => return Ok(self.without_certificate(refused.report(), String::new(), Status::Refused)),
        };
        self.issued(request, &checked, &unsigned.sign(&self.key, &mut SysRng)?)
    }

    fn issued(&self, request: &Request, checked: &Checked, certificate: &Certificate) -> Result<Handled, InputError> {
        let Certificate { pem, chain_pem, serial, not_before, not_after, findings, .. } = certificate;
        let wanted = if self.args.chain { chain_pem } else { pem };
        let data = match self.args.output {
            SignFormat::Pem => wanted.clone(),
            SignFormat::Manifest => yaml_document(&request.with_certificate(checked, wanted)?),
            SignFormat::Json => json_line(&IssuedLine {
                report: with_findings(checked, findings),
                pem,
                chain_pem,
                serial,
                not_before: *not_before,
                not_after: *not_after,
            }),
        };
        let told = match (self.as_pages, findings.is_empty()) {
            (true, _) => Told::Page(self.screen.certificate(checked.report(), certificate)),
            (false, true) => Told::Nothing,
            (false, false) => Told::Row(Row::new(Outcome::Issued, checked.report(), findings)),
        };
        Ok(Handled { outcome: Outcome::Issued, status: Status::Fine, has_warnings: !findings.is_empty(), data, told })
    }

    fn refused(&self, request: &Request, refused: &Refused, now: Timestamp) -> Result<Handled, InputError> {
        let report = refused.report();
        let manifest =
            if self.args.output == SignFormat::Manifest { request.with_failure(refused, now)? } else { None };
        let is_routine = report.verdict == Verdict::Ignored && request.is_list_item();
        let status = if is_routine { Status::Fine } else { Status::Refused };
        let mut handled =
            self.without_certificate(report, manifest.as_ref().map(yaml_document).unwrap_or_default(), status);
        if is_routine && !self.args.requests.verbose {
            (handled.told, handled.has_warnings) = (Told::Nothing, false);
        }
        Ok(handled)
    }

    fn without_certificate(&self, report: &Report, manifest: String, status: Status) -> Handled {
        let outcome = Outcome::Judged(report.verdict);
        let data = if self.args.output == SignFormat::Json { json_line(report) } else { manifest };
        Handled {
            outcome,
            status,
            has_warnings: has_warnings(&report.findings),
            data,
            told: tell(self.screen, self.as_pages, outcome, report),
        }
    }
}

/// The report with the findings that depend on the CA too.
fn with_findings(checked: &Checked, findings: &[csrkit::Finding]) -> Report {
    let mut report = checked.report().clone();
    report.findings = findings.to_vec();
    report
}
