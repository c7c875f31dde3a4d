//! Working through requests on all cores, with the results in the order of the input.

use csrkit::{InputError, Request};
use rayon::prelude::*;

use crate::inputs::Inputs;
use crate::output::Output;
use crate::progress::Progress;
use crate::spelling;

/// A round is long enough to keep every core busy, and short enough for results to appear steadily.
const ROUND: usize = 512;

/// Runs `work` on each request, and gives `deliver` the results. Errors are printed in their turn.
pub(crate) fn run<T: Send>(
    inputs: &Inputs,
    output: &mut Output,
    work: impl Fn(&Request) -> Result<T, InputError> + Sync,
    mut deliver: impl FnMut(T, &mut Output),
) {
    let progress = Progress::new();
    let attempt = |item: &Result<Request, String>| {
        let request = item.as_ref().map_err(Clone::clone)?;
        work(request).map_err(|error| request.locate(error).describe(&spelling::flag))
    };
    for (index, round) in inputs.items.chunks(ROUND).enumerate() {
        let results: Vec<_> = round.par_iter().map(attempt).collect();
        progress.around(|| {
            for result in results {
                match result {
                    Ok(result) => deliver(result, output),
                    Err(message) => output.error(&message),
                }
            }
            output.flush();
        });
        progress.show("requests", (index * ROUND + round.len()) as u64, inputs.items.len() as u64);
    }
}
