//! `csrkit inspect`.

use csrkit::{AwsLc, Request};

use super::{CommandResult, note_skipped};
use crate::args::{InspectArgs, InspectFormat};
use crate::batch;
use crate::inputs::Inputs;
use crate::output::{Output, json_line};
use crate::view::Screen;

pub(crate) fn run(args: &InspectArgs, output: &mut Output) -> CommandResult {
    let inputs = Inputs::read(&args.paths);
    let screen = Screen::stdout();
    let render = |request: &Request| {
        let info = request.inspect(&AwsLc)?;
        Ok(match args.output {
            InspectFormat::Text => screen.request(&request.source(), &info),
            InspectFormat::Json => json_line(&info),
        })
    };
    let mut gap = "";
    batch::run(&inputs, output, render, |text, output| {
        output.result(gap);
        output.result(&text);
        gap = if args.output == InspectFormat::Text { "\n" } else { "" };
    });
    note_skipped(&inputs, output);
    Ok(())
}
