//! What the last watch says about the next: how long it may last, and whether its version must be checked first.
//!
//! A proxy that buffers answers holds events back until the watch ends. So watches are short until one has been seen
//! to stream. Any event can show that, as can the bookmark that the server may send shortly before a watch ends.

use std::time::Duration;

const FIRST_WATCH: Duration = Duration::from_secs(5);
/// Watches that bring nothing, and so prove nothing, grow to this length.
const MAX_UNPROVEN_WATCH: Duration = Duration::from_secs(45);
pub(super) const BUFFERED_WATCH: Duration = Duration::from_secs(10);
/// A watch that streams lasts between once and twice this long, as client-go's do.
const MIN_LONG_WATCH_SECONDS: u32 = 300;
/// Data that comes this close to the end of a watch may have been held back until then.
const END_MARGIN: Duration = Duration::from_millis(300);
/// A server that was restored from a backup accepts a watch from a version it has yet to reach, and sends nothing.
const SILENCE_BEFORE_CHECK: Duration = Duration::from_secs(60);

/// What happened during one watch. The times count from its request.
#[derive(Default)]
pub(super) struct WatchRecord {
    pub(super) timeout: Duration,
    /// When its first and its last data came.
    pub(super) data: Option<(Duration, Duration)>,
    pub(super) lasted: Duration,
    /// Whether we closed it because it was silent. Otherwise the server ended it.
    pub(super) was_dropped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    /// It holds the length of the next watch.
    Unproven(Duration),
    /// The data of one watch came only at its end, which can be chance.
    MaybeBuffered,
    Buffered,
    Streaming,
}

pub(super) struct WatchPlan {
    delivery: Delivery,
    silence: Duration,
    needs_version_check: bool,
}

impl WatchRecord {
    pub(super) fn ran_to_timeout(&self) -> bool {
        !self.was_dropped && self.lasted + END_MARGIN >= self.timeout
    }
}

impl WatchPlan {
    pub(super) fn new() -> Self {
        Self { delivery: Delivery::Unproven(FIRST_WATCH), silence: Duration::ZERO, needs_version_check: false }
    }

    pub(super) fn timeout(&self, random: u32) -> Duration {
        match self.delivery {
            Delivery::Unproven(length) => length,
            Delivery::MaybeBuffered => FIRST_WATCH,
            Delivery::Buffered => BUFFERED_WATCH,
            Delivery::Streaming => {
                Duration::from_secs((MIN_LONG_WATCH_SECONDS + random % MIN_LONG_WATCH_SECONDS).into())
            }
        }
    }

    pub(super) fn is_buffered(&self) -> bool {
        self.delivery == Delivery::Buffered
    }

    /// Whether a proxy is known to hold events back, so that a silent watch proves nothing.
    pub(super) fn may_hold_events(&self) -> bool {
        matches!(self.delivery, Delivery::MaybeBuffered | Delivery::Buffered)
    }

    pub(super) fn needs_version_check(&self) -> bool {
        self.needs_version_check
    }

    pub(super) fn confirm_version(&mut self) {
        (self.needs_version_check, self.silence) = (false, Duration::ZERO);
    }

    /// The next watch may reach another server, through another proxy.
    pub(super) fn after_lost_connection(&mut self) {
        self.needs_version_check = true;
        if !self.may_hold_events() {
            self.delivery = Delivery::Unproven(FIRST_WATCH);
        }
    }

    pub(super) fn after_watch(&mut self, watch: &WatchRecord) {
        self.silence = if watch.data.is_some() { Duration::ZERO } else { self.silence + watch.lasted };
        // A server that shuts down ends its watches early.
        let ended_early = !watch.was_dropped && !watch.ran_to_timeout();
        self.needs_version_check |= ended_early || self.silence >= SILENCE_BEFORE_CHECK;
        let is_at_end = |time| time + END_MARGIN > watch.lasted;
        self.delivery = match (watch.data, self.delivery) {
            (None, Delivery::Streaming) => Delivery::Unproven(FIRST_WATCH),
            (None, Delivery::Unproven(length)) => Delivery::Unproven((length * 3).min(MAX_UNPROVEN_WATCH)),
            (None, Delivery::MaybeBuffered) => Delivery::Unproven(BUFFERED_WATCH),
            (None, same) => same,
            // Only the end of a watch shows whether anything was held back.
            (_, same) if !watch.ran_to_timeout() => same,
            (Some((_, last)), _) if !is_at_end(last) => Delivery::Streaming,
            (Some((first, _)), Delivery::MaybeBuffered | Delivery::Buffered) if is_at_end(first) => Delivery::Buffered,
            (Some((first, _)), _) if is_at_end(first) => Delivery::MaybeBuffered,
            // A busy stream looks the same as a buffer that fills up now and then.
            (_, Delivery::Unproven(_) | Delivery::MaybeBuffered) => Delivery::Unproven(BUFFERED_WATCH),
            (_, same) => same,
        };
    }
}

/// Versions are opaque by contract, so any that are not numbers count as in order.
pub(super) fn is_older(version: &str, than: &str) -> bool {
    matches!((version.parse::<u64>(), than.parse::<u64>()), (Ok(version), Ok(than)) if version < than)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a watch to its timeout, with its first and last data so many seconds before that. Returns the next timeout.
    fn run(plan: &mut WatchPlan, data: Option<(u64, u64)>) -> u64 {
        let timeout = plan.timeout(0);
        let time = |seconds| timeout - Duration::from_secs(seconds);
        let data = data.map(|(first, last)| (time(first), time(last)));
        plan.after_watch(&WatchRecord { timeout, data, lasted: timeout, was_dropped: false });
        plan.timeout(0).as_secs()
    }

    fn streaming() -> WatchPlan {
        let mut plan = WatchPlan::new();
        assert_eq!(run(&mut plan, Some((2, 2))), 300);
        plan
    }

    fn stop_after(plan: &mut WatchPlan, seconds: u64, has_data: bool, was_dropped: bool) -> (u64, bool) {
        let (data, lasted) = (has_data.then(Default::default), Duration::from_secs(seconds));
        plan.after_watch(&WatchRecord { timeout: plan.timeout(0), data, lasted, was_dropped });
        (plan.timeout(0).as_secs(), plan.needs_version_check())
    }

    #[test]
    fn watches_stay_short_behind_a_buffer_until_one_streams() {
        let mut plan = WatchPlan::new();
        assert_eq!((run(&mut plan, Some((0, 0))), plan.is_buffered()), (5, false));
        for data in [Some((0, 0)), None, Some((4, 0))] {
            assert_eq!((run(&mut plan, data), plan.is_buffered()), (10, true));
        }
        assert_eq!((run(&mut plan, Some((4, 2))), plan.is_buffered()), (300, false));
    }

    #[test]
    fn a_buffer_that_fills_up_does_not_pass_for_a_stream() {
        assert_eq!(run(&mut WatchPlan::new(), Some((3, 0))), 10);
        assert_eq!(run(&mut streaming(), Some((200, 0))), 300);
    }

    #[test]
    fn silent_watches_grow_and_take_a_check_at_most_once_a_minute() {
        let mut plan = WatchPlan::new();
        let steps = [(); 3].map(|()| (run(&mut plan, None), plan.needs_version_check()));
        assert_eq!(steps, [(15, false), (45, false), (45, true)]);
        plan.confirm_version();
        assert_eq!((run(&mut plan, None), plan.needs_version_check()), (45, false));
    }

    #[test]
    fn a_stream_is_doubted_after_a_lost_connection_an_early_end_or_total_silence() {
        assert_eq!(stop_after(&mut streaming(), 150, true, true), (300, false));
        assert_eq!(stop_after(&mut streaming(), 90, false, true), (5, true));
        assert_eq!(stop_after(&mut streaming(), 70, true, false), (300, true));
        let mut plan = streaming();
        plan.after_lost_connection();
        assert_eq!((plan.timeout(0).as_secs(), plan.needs_version_check()), (5, true));
    }

    #[test]
    fn versions_are_compared_as_numbers() {
        assert!(is_older("99", "100"));
        assert!(!is_older("100", "100") && !is_older("100", "99") && !is_older("", "1") && !is_older("1", "x"));
    }
}
