//! The threads that open one CA's key. An attempt that hangs cannot be cancelled, so another is started beside it.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use csrkit_store::Backoff;

const HANG_TIMEOUT: Duration = Duration::from_secs(30);
/// The delays grow, so that `MAX_THREADS` attempts cover a hang of about two hours.
const HANG_BACKOFF: Backoff = Backoff::new(HANG_TIMEOUT, Duration::from_secs(600));
const MAX_THREADS: usize = 16;

pub(super) struct KeyOpener<T> {
    running: Vec<Attempt<T>>,
    /// Why the last attempt could not be started.
    start_error: Option<String>,
}

struct Attempt<T> {
    answer: Receiver<T>,
    is_wanted: bool,
    /// This is None once the hang has been reported.
    deadline: Option<Instant>,
    retry_at: Instant,
}

impl<T: Send + 'static> KeyOpener<T> {
    pub(super) fn new() -> Self {
        Self { running: Vec::new(), start_error: None }
    }

    pub(super) fn start(&mut self, now: Instant, open: impl FnOnce() -> T + Send + 'static) {
        if self.running.len() >= MAX_THREADS {
            self.start_error = Some(format!("hangs in {MAX_THREADS} attempts to open it: restart the controller"));
            return;
        }
        let (sender, answer) = mpsc::channel();
        if let Err(error) = thread::Builder::new().spawn(move || _ = sender.send(open())) {
            self.start_error = Some(format!("cannot be opened, because no thread can be started: {error}"));
            return;
        }
        let retry_at = now + HANG_BACKOFF.delay(self.running.len() as u32);
        self.running.push(Attempt { answer, is_wanted: true, deadline: Some(now + HANG_TIMEOUT), retry_at });
    }

    /// Waits for the newest attempt.
    pub(super) fn wait(&mut self, timeout: Duration) -> Option<T> {
        let answer = self.running.last()?.answer.recv_timeout(timeout).ok()?;
        self.running.pop();
        Some(answer)
    }

    /// Returns the next result, however late it is, or else a problem to print after the key's name.
    pub(super) fn poll(&mut self, now: Instant) -> Option<Result<T, String>> {
        for index in (0..self.running.len()).rev() {
            let answer = match self.running[index].answer.try_recv() {
                Ok(answer) => Ok(answer),
                Err(TryRecvError::Disconnected) => Err("could not be opened, because its thread has ended".into()),
                Err(TryRecvError::Empty) => continue,
            };
            if self.running.remove(index).is_wanted {
                return Some(answer);
            }
        }
        let mut wanted = self.running.iter_mut().filter(|attempt| attempt.is_wanted);
        let hangs = wanted.any(|attempt| attempt.deadline.take_if(|deadline| *deadline <= now).is_some());
        let hang = hangs.then(|| format!("has not opened in {} seconds", HANG_TIMEOUT.as_secs()));
        hang.or_else(|| self.start_error.take()).map(Err)
    }

    /// Whether it is too early to start another attempt for the same files.
    pub(super) fn is_busy(&self, now: Instant) -> bool {
        self.running.iter().any(|attempt| attempt.is_wanted && now < attempt.retry_at)
    }

    /// Discards the results of all attempts so far. Each still counts as a thread until it ends.
    pub(super) fn abandon(&mut self) {
        self.running.iter_mut().for_each(|attempt| attempt.is_wanted = false);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The attempt hangs until the sender is dropped, and then answers 0.
    fn start_hanging(opener: &mut KeyOpener<u8>, now: Instant) -> mpsc::Sender<u8> {
        let (release, blocked) = mpsc::channel();
        opener.start(now, move || blocked.recv().unwrap_or_default());
        release
    }

    fn next(opener: &mut KeyOpener<u8>, now: Instant) -> Result<u8, String> {
        std::iter::repeat_with(|| opener.poll(now)).flatten().next().unwrap()
    }

    #[test]
    fn a_hang_is_reported_once_and_holds_up_no_other_open() {
        let (mut opener, start) = (KeyOpener::new(), Instant::now());
        let release = start_hanging(&mut opener, start);
        assert!(opener.poll(start).is_none() && opener.is_busy(start));
        let later = start + 2 * HANG_TIMEOUT;
        assert_eq!(opener.poll(later), Some(Err("has not opened in 30 seconds".into())));
        assert!(opener.poll(later).is_none() && !opener.is_busy(later));
        opener.start(later, || 1);
        assert_eq!(next(&mut opener, later), Ok(1));
        drop(release);
        assert_eq!(next(&mut opener, later), Ok(0));
    }

    #[test]
    fn abandoned_opens_are_not_reported_but_count_towards_the_limit() {
        let (mut opener, now) = (KeyOpener::new(), Instant::now());
        let releases = Vec::from_iter((0..MAX_THREADS).map(|_| start_hanging(&mut opener, now)));
        opener.abandon();
        opener.start(now, || 1);
        assert!(next(&mut opener, now).unwrap_err().contains("restart the controller"));
        drop(releases);
        while !opener.running.is_empty() {
            assert_eq!(opener.poll(now + HANG_TIMEOUT), None);
        }
    }
}
