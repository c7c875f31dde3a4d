//! `csrkit inspect`.

use csrkit::{AwsLc, Contents, Request, Timestamp};
use serde::Serialize;

use super::printer::note_skipped;
use crate::args::{InspectArgs, TextOrJson};
use crate::batch;
use crate::error::CommandResult;
use crate::inputs::{Inputs, Search};
use crate::output::{Output, json_line};
use crate::view::Screen;

/// One line of JSON: what the libraries return, with the file and the expiry added.
#[derive(Serialize)]
struct Line<'a, T> {
    #[serde(flatten)]
    item: &'a T,
    source: Source<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expired: Option<bool>,
}

#[derive(Serialize)]
struct Source<'a> {
    file: &'a str,
    line: usize,
}

pub(crate) fn run(args: &InspectArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let screen = Screen::stdout();
    let is_text = args.output == TextOrJson::Text;
    let render = |request: &Request| {
        let info = request.inspect(&AwsLc)?;
        let read_at = request.source();
        let source = Source { file: read_at.file.as_deref().unwrap_or_default(), line: read_at.line };
        Ok(if is_text {
            screen.request(&read_at.to_string(), &info)
        } else {
            json_line(&Line { item: &info, source, expired: None })
        })
    };
    let mut gap = "";
    let mut deliver = |text: String, output: &mut Output| {
        output.result(std::mem::replace(&mut gap, if is_text { "\n" } else { "" }));
        output.result(&text);
    };
    let mut skipped = 0;
    for path in &args.paths {
        let inputs = Inputs::from_path(path, Search::Anything);
        batch::run(&inputs, output, render, &mut deliver);
        for (file, found) in &inputs.others {
            match &found.contents {
                Contents::Unreadable(fault) => output.error(&format!("{file}:{}: {}", found.line, fault.message)),
                _ if is_text => deliver(screen.contents(file, found, now), output),
                item => {
                    let source = Source { file, line: found.line };
                    deliver(json_line(&Line { item, source, expired: found.is_expired(now) }), output);
                }
            }
        }
        skipped += inputs.skipped;
    }
    note_skipped(skipped, output);
    Ok(())
}
