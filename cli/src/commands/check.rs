//! `csrkit check`.

use csrkit::{AwsLc, Request, Timestamp};

use super::printer::{Handled, Printer, Rendered, has_warnings, render, yaml_document};
use crate::args::{CheckArgs, CheckFormat};
use crate::batch;
use crate::error::CommandResult;
use crate::inputs::Inputs;
use crate::output::{Output, Status, json_line};
use crate::view::Outcome;

pub(crate) fn run(args: &CheckArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut options = args.requests.options()?;
    options.now = Some(now);
    let inputs = Inputs::read(&args.requests.paths);
    let mut printer = Printer::new(args.output == CheckFormat::Text);
    let screen = printer.screen;
    let as_pages = args.requests.verbose || !inputs.is_list();

    let check = |request: &Request| {
        let report = request.check(&options, &AwsLc)?;
        let outcome = Outcome::of_check(&report);
        let (data, rendered) = match args.output {
            CheckFormat::Text => (String::new(), render(screen, as_pages, outcome, &report)),
            CheckFormat::Json => (json_line(&report), Rendered::Nothing),
            CheckFormat::Manifest => {
                // Without a request there is no manifest, and the report says why.
                let manifest = request.to_manifest(&report);
                let manifest = if report.has_errors() { manifest.ok() } else { Some(manifest?) };
                (manifest.as_ref().map(yaml_document).unwrap_or_default(), render(screen, as_pages, outcome, &report))
            }
        };
        let status = if report.ok { Status::Fine } else { Status::Refused };
        Ok(Handled { outcome, status, has_warnings: has_warnings(&report.findings), data, rendered })
    };
    batch::run(&inputs, output, check, |handled, output| printer.deliver(handled, output));
    printer.finish(&inputs, args.output != CheckFormat::Json, output);
    Ok(())
}
