//! `csrkit sign`, and the steps that `csrkit issue` shares with it.

use std::num::NonZero;

use csrkit::objects::StatusChange;
use csrkit::{
    Authority, AwsLc, CaKey, Certificate, Decision, InputError, Issued, Options, Report, Request, Signer, Timestamp,
};
use getrandom::SysRng;
use serde::Serialize;

use super::printer::{Handled, Printer, Rendered, has_warnings, render, yaml_document};
use crate::args::{SignArgs, SignFormat, SigningArgs};
use crate::batch;
use crate::error::{CommandResult, Error};
use crate::inputs::{Inputs, Search};
use crate::output::{Output, Status, json_line};
use crate::view::{Outcome, Row, Screen};

/// With an external key a job mostly waits, so there are more jobs than cores.
const EXTERNAL_KEY_JOBS: usize = 16;

pub(crate) fn run(args: &SignArgs, now: Option<Timestamp>, output: &mut Output) -> CommandResult {
    let mut printer = Printer::new(false);
    let (ca, key) = load_ca(&args.signing, now.map_or_else(Timestamp::now, Ok)?, output)?;
    if let Some(jobs) = args.jobs.map(NonZero::get).or(matches!(key, CaKey::Outside(..)).then_some(EXTERNAL_KEY_JOBS)) {
        rayon::ThreadPoolBuilder::new().num_threads(jobs).build_global().map_err(|error| error.to_string())?;
    }

    let options = args.requests.options()?.ignore_status(args.ignore_status).trust_requester(args.trust_requester);
    let inputs = Inputs::read(&args.requests.paths, Search::Requests);
    let as_pages = args.requests.verbose || !inputs.is_list();
    let job = Job { args, options, signer: Signer::new(ca), key, now, screen: printer.screen, as_pages };
    batch::run(&inputs, output, |request| job.handle(request), |handled, output| printer.deliver(handled, output));
    printer.finish(&inputs, true, output);
    Ok(())
}

pub(super) fn load_ca(args: &SigningArgs, now: Timestamp, output: &mut Output) -> Result<(Authority, CaKey), Error> {
    let (mut ca, key) = match args.ca.load()? {
        Some(loaded) => loaded,
        None => {
            output.warning("signing with a throw-away test CA, which nothing trusts");
            let (ca, key) = Authority::throwaway(now, &mut SysRng, &AwsLc)?;
            (ca, CaKey::Loaded(key))
        }
    };
    if let Some(longest) = args.max_duration {
        ca = ca.max_duration(longest);
    }
    Ok((ca, key))
}

pub(super) fn issued_json(Issued { certificate, report, .. }: &Issued) -> String {
    json_line(&IssuedLine {
        report,
        pem: &certificate.pem,
        chain_pem: &certificate.chain_pem,
        serial: &certificate.serial,
        not_before: certificate.not_before,
        not_after: certificate.not_after,
        begin_refresh_at: certificate.begin_refresh_at,
    })
}

struct Job<'a> {
    args: &'a SignArgs,
    options: Options,
    signer: Signer,
    key: CaKey,
    now: Option<Timestamp>,
    screen: Screen,
    as_pages: bool,
}

/// The JSON line of an issued request: its report, and its certificate's own fields.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct IssuedLine<'a> {
    #[serde(flatten)]
    report: &'a Report,
    pem: &'a str,
    chain_pem: &'a str,
    serial: &'a str,
    not_before: Timestamp,
    not_after: Timestamp,
    begin_refresh_at: Option<Timestamp>,
}

impl Job<'_> {
    fn handle(&self, request: &Request) -> Result<Handled, InputError> {
        let now = self.now.map_or_else(Timestamp::now, Ok)?;
        Ok(match self.signer.decide(request, &self.options, now, &mut SysRng, &AwsLc)? {
            Decision::Issue(unsigned) => self.issued(request, &self.key.sign(unsigned, &mut SysRng, &AwsLc)?)?,
            Decision::Fail(refused, failed) if self.args.output == SignFormat::Manifest => {
                let manifest = request.with_status(refused.report(), &StatusChange::Condition(failed))?;
                Handled { data: yaml_document(&manifest), ..self.refused(refused.report()) }
            }
            Decision::Leave(refused) if refused.is_passed_over() => self.passed_over(refused.report()),
            Decision::Fail(refused, _) | Decision::Refuse(refused) | Decision::Leave(refused) => {
                self.refused(refused.report())
            }
        })
    }

    fn issued(&self, request: &Request, issued: &Issued) -> Result<Handled, InputError> {
        let Issued { certificate, report, .. } = issued;
        let Certificate { pem, chain_pem, findings, .. } = certificate;
        let data = match self.args.output {
            SignFormat::Pem => if self.args.chain { chain_pem } else { pem }.clone(),
            SignFormat::Manifest => yaml_document(&request.with_status(report, &issued.status(self.args.chain))?),
            SignFormat::Json => issued_json(issued),
        };
        let rendered = if self.as_pages {
            Rendered::Page(self.screen.certificate(report, certificate))
        } else if findings.is_empty() {
            Rendered::Nothing
        } else {
            Rendered::Row(Row::new(Outcome::Issued, report, findings))
        };
        let has_warnings = !findings.is_empty();
        Ok(Handled { outcome: Outcome::Issued, status: Status::Fine, has_warnings, data, rendered })
    }

    fn passed_over(&self, report: &Report) -> Handled {
        let handled = Handled { status: Status::Fine, ..self.refused(report) };
        if self.args.requests.verbose {
            handled
        } else {
            Handled { rendered: Rendered::Nothing, has_warnings: false, ..handled }
        }
    }

    fn refused(&self, report: &Report) -> Handled {
        let outcome = Outcome::Judged(report.verdict);
        Handled {
            outcome,
            status: Status::Refused,
            has_warnings: has_warnings(&report.findings),
            data: if self.args.output == SignFormat::Json { json_line(report) } else { String::new() },
            rendered: render(self.screen, self.as_pages, outcome, report),
        }
    }
}
