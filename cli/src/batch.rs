//! Working through requests on all cores, with the results in the order of the input.

use std::time::Duration;

use csrkit::{InputError, Request};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::inputs::Inputs;
use crate::output::Output;
use crate::spelling;

/// Long enough to keep every core busy, short enough for results to flow.
const ROUND: usize = 512;
/// A bar for anything quicker would only flicker.
const PATIENCE: Duration = Duration::from_millis(200);

/// Runs `work` on each request, and gives `deliver` the results. Errors are printed in their turn.
pub(crate) fn run<T: Send>(
    inputs: &Inputs,
    output: &mut Output,
    work: impl Fn(&Request) -> Result<T, InputError> + Sync,
    mut deliver: impl FnMut(T, &mut Output),
) {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(inputs.items.len() as u64).with_style(style);
    let attempt = |item: &Result<Request, String>| {
        let request = item.as_ref().map_err(Clone::clone)?;
        work(request).map_err(|error| request.locate(error).describe(&spelling::flag))
    };
    for (index, round) in inputs.items.chunks(ROUND).enumerate() {
        let results: Vec<_> = round.par_iter().map(attempt).collect();
        let deliver_all = || {
            for result in results {
                match result {
                    Ok(result) => deliver(result, output),
                    Err(message) => output.error(&message),
                }
            }
            output.flush();
        };
        if bar.elapsed() < PATIENCE {
            deliver_all();
        } else {
            bar.suspend(deliver_all);
            bar.set_position((index * ROUND + round.len()) as u64);
        }
    }
    bar.finish_and_clear();
}
