//! Works through many requests on all cores, and keeps the results in the order of the input.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;
use std::{panic, thread};

use csrkit::{InputError, Request, Requests};
use pyo3::prelude::*;

use crate::input::Input;
use crate::interrupt::{SIGNAL_INTERVAL, interruptibly};
use crate::outcome::Attempt;
use crate::value::Object;

/// Inputs are read this many at a time, which keeps every core busy and bounds the memory.
const CHUNK_SIZE: usize = 1024;
/// A thread costs about as much to start as one request does to sign.
const MIN_ITEMS_PER_THREAD: usize = 4;

/// The results, and the number of objects of other kinds that were skipped.
pub(crate) type Batch<'py> = (Vec<Object<'py>>, usize);

/// Runs `work` on each request of the inputs without the GIL, and then `convert` with it. Failures become values.
///
/// Signals reach only the main thread, so a caller on another gives a `checkpoint`, which raises to end the batch.
pub(crate) fn run<'py, T: Send>(
    py: Python<'py>,
    inputs: &[Py<Input>],
    checkpoint: Option<&Object<'py>>,
    work: impl Fn(&Request) -> Attempt<T> + Sync,
    convert: impl Fn(T) -> PyResult<Object<'py>>,
) -> PyResult<Batch<'py>> {
    let work = |request: &Attempt<Request>| work(request.as_ref().map_err(Clone::clone)?);
    let mut results = Vec::with_capacity(inputs.len());
    let mut skipped = 0;
    for inputs in inputs.chunks(CHUNK_SIZE) {
        let requests = flatten(read(py, inputs)?, &mut skipped);
        let mut remaining = requests.iter();
        while remaining.len() > 0 {
            py.check_signals()?;
            if let Some(checkpoint) = checkpoint {
                checkpoint.call0()?;
            }
            let deadline = Instant::now() + SIGNAL_INTERVAL;
            for attempt in py.detach(|| on_all_cores(&mut remaining, Some(deadline), work)) {
                results.push(match attempt {
                    Ok(result) => convert(result)?,
                    Err(failure) => PyErr::from(failure).into_value(py).into_bound(py).into_any(),
                });
            }
        }
    }
    Ok((results, skipped))
}

fn read(py: Python<'_>, inputs: &[Py<Input>]) -> PyResult<Vec<Result<Requests, InputError>>> {
    py.check_signals()?;
    let inputs = Vec::from_iter(inputs.iter().map(|input| input.get().clone()));
    let is_slow = py.detach(|| inputs.iter().any(Input::is_slow_to_read));
    let read_all = move || on_all_cores(inputs.iter(), None, Input::requests);
    if is_slow { interruptibly(py, read_all) } else { Ok(py.detach(read_all)) }
}

fn flatten(inputs: Vec<Result<Requests, InputError>>, skipped: &mut usize) -> Vec<Attempt<Request>> {
    let mut all = Vec::with_capacity(inputs.len());
    for found in inputs {
        match found {
            Ok(requests) => {
                *skipped += requests.skipped();
                all.extend(requests.into_iter().map(Ok));
            }
            Err(error) => all.push(Err(error.into())),
        }
    }
    all
}

/// Takes at least one item, and no more once the `deadline` has passed.
///
/// The threads end with the call. A pool's threads would be missing in a forked child, which would then hang.
fn on_all_cores<T, U: Send>(
    items: impl ExactSizeIterator<Item = T> + Send,
    deadline: Option<Instant>,
    work: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    let useful_threads = items.len() / MIN_ITEMS_PER_THREAD;
    if useful_threads < 2 {
        return items.map(work).collect();
    }
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(useful_threads);
    let queue = Mutex::new(items.enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || {
        let mut done = Vec::new();
        while let Some((index, item)) = next() {
            done.push((index, work(item)));
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        done
    };

    let mut done = thread::scope(|scope| {
        // If the system grants no thread, this one does it all.
        let others: Vec<_> = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, drain)).collect();
        let mut done = drain();
        for other in others {
            done.extend(other.join().unwrap_or_else(|payload| panic::resume_unwind(payload)));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
