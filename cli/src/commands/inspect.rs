//! `csrkit inspect`.

use csrkit::{AwsLc, Request};

use super::printer::note_skipped;
use crate::args::{InspectArgs, TextOrJson};
use crate::batch;
use crate::error::CommandResult;
use crate::inputs::Inputs;
use crate::output::{Output, json_line};
use crate::view::Screen;

pub(crate) fn run(args: &InspectArgs, output: &mut Output) -> CommandResult {
    let screen = Screen::stdout();
    let is_text = args.output == TextOrJson::Text;
    let render = |request: &Request| {
        let info = request.inspect(&AwsLc)?;
        Ok(if is_text { screen.request(&request.source(), &info) } else { json_line(&info) })
    };
    let mut gap = "";
    let mut deliver = |text: String, output: &mut Output| {
        output.result(std::mem::replace(&mut gap, if is_text { "\n" } else { "" }));
        output.result(&text);
    };
    let mut skipped = 0;
    for path in &args.paths {
        let inputs = Inputs::read_anything(path);
        batch::run(&inputs, output, render, &mut deliver);
        for (file, item) in &inputs.others {
            deliver(if is_text { screen.contents(file, item) } else { json_line(item) }, output);
        }
        skipped += inputs.skipped;
    }
    note_skipped(skipped, output);
    Ok(())
}
