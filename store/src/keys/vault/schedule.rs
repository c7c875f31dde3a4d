//! When to log in to Vault again. Each login leaves a token there, by default for 32 days.

use std::time::{Duration, Instant};

use crate::Backoff;

/// A login that failed made no token, so the next one can come soon.
const AFTER_FAILED_LOGIN: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(8));
const AFTER_INVALID_TOKEN: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(60));
/// A fixed policy applies to the token that we have. Only a change to the role needs a new one.
const AFTER_DENIED_TOKEN: Backoff = Backoff::new(Duration::from_secs(5), Duration::from_secs(60));
/// Such tokens may be valid, and we cannot revoke them, so they pile up.
const AFTER_UNKNOWN_TOKEN: Backoff = Backoff::new(Duration::from_secs(5), Duration::from_secs(900));
/// The back-off starts over when a call succeeds this long after the last 403.
const RESET_AFTER: Duration = Duration::from_secs(60);

/// What is known of a token that got a 403.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TokenStatus {
    /// It was revoked, or has expired.
    Invalid,
    /// It is valid, but lacks the right.
    Denied,
    /// Vault does not say, and the token may not look itself up.
    Unknown,
}

#[derive(Default)]
pub(super) struct Schedule {
    logged_in_at: Option<Instant>,
    /// None for a token that does not expire.
    lease: Option<Duration>,
    failed_logins: u32,
    no_login_before: Option<Instant>,
    /// How many tokens in a row were replaced because of a 403.
    replacements: u32,
    last_refusal: Option<Instant>,
}

impl Schedule {
    /// Near a role's longest lease, renewing a token only shrinks it, so a new one is made at two thirds of each lease.
    pub(super) fn is_login_due(&self, now: Instant) -> bool {
        let is_old = |time| self.lease.is_some_and(|lease| now - time >= lease * 2 / 3);
        self.may_log_in(now) && self.logged_in_at.is_none_or(is_old)
    }

    /// Whether to replace a token that has just got a 403.
    pub(super) fn should_replace(&self, status: TokenStatus, now: Instant) -> bool {
        let backoff = match status {
            TokenStatus::Invalid => AFTER_INVALID_TOKEN,
            TokenStatus::Denied => AFTER_DENIED_TOKEN,
            TokenStatus::Unknown => AFTER_UNKNOWN_TOKEN,
        };
        self.may_log_in(now) && self.logged_in_at.is_none_or(|time| now - time >= backoff.delay(self.replacements))
    }

    pub(super) fn record_login(&mut self, lease: Option<Duration>, now: Instant) {
        *self = Self { logged_in_at: Some(now), lease, failed_logins: 0, no_login_before: None, ..*self };
    }

    pub(super) fn record_failed_login(&mut self, now: Instant) {
        self.no_login_before = Some(now + AFTER_FAILED_LOGIN.delay(self.failed_logins));
        self.failed_logins = self.failed_logins.saturating_add(1);
    }

    pub(super) fn record_replacement(&mut self) {
        self.replacements = self.replacements.saturating_add(1);
    }

    pub(super) fn record_refusal(&mut self, now: Instant) {
        self.last_refusal = Some(now);
    }

    /// One success proves little, since a token may be allowed to read a key but not to sign with it.
    pub(super) fn record_success(&mut self, now: Instant) {
        if self.last_refusal.is_none_or(|time| now - time >= RESET_AFTER) {
            self.replacements = 0;
        }
    }

    fn may_log_in(&self, now: Instant) -> bool {
        self.no_login_before.is_none_or(|time| now >= time)
    }
}

#[cfg(test)]
mod tests {
    use super::TokenStatus::{Denied, Invalid, Unknown};
    use super::*;

    const DAY: u64 = 86_400;

    fn after(start: Instant, seconds: u64) -> Instant {
        start + Duration::from_secs(seconds)
    }

    fn logged_in(lease: Option<u64>) -> (Schedule, Instant) {
        let (mut schedule, start) = (Schedule::default(), Instant::now());
        assert!(schedule.is_login_due(start));
        schedule.record_login(lease.map(Duration::from_secs), start);
        (schedule, start)
    }

    /// Each second one call succeeds and another gets a 403. Returns the number of logins.
    fn refuse(schedule: &mut Schedule, status: TokenStatus, start: Instant, seconds: u64) -> usize {
        let mut logins = 0;
        for now in (1..=seconds).map(|second| after(start, second)) {
            schedule.record_success(now);
            schedule.record_refusal(now);
            if schedule.should_replace(status, now) {
                schedule.record_login(None, now);
                schedule.record_replacement();
                logins += 1;
            }
        }
        logins
    }

    #[test]
    fn a_token_is_replaced_at_two_thirds_of_its_lease() {
        let (schedule, start) = logged_in(Some(300));
        assert_eq!([199, 200].map(|second| schedule.is_login_due(after(start, second))), [false, true]);
        let (schedule, start) = logged_in(None);
        assert!(!schedule.is_login_due(after(start, 1000 * DAY)));
    }

    #[test]
    fn constant_refusals_make_few_tokens() {
        for (status, seconds, logins) in [(Denied, 90, 4..=4), (Invalid, 90, 6..=6), (Unknown, DAY, 90..=103)] {
            let (mut schedule, start) = logged_in(None);
            assert!(logins.contains(&refuse(&mut schedule, status, start, seconds)));
        }
    }

    #[test]
    fn a_changed_role_is_picked_up_within_about_a_minute() {
        let (mut schedule, start) = logged_in(None);
        refuse(&mut schedule, Denied, start, DAY);
        assert!(schedule.should_replace(Denied, after(start, DAY + 66)));
    }

    #[test]
    fn a_revoked_token_is_replaced_at_once_also_after_earlier_trouble() {
        let (mut schedule, start) = logged_in(None);
        assert!(schedule.should_replace(Invalid, after(start, 2)) && !schedule.should_replace(Denied, after(start, 2)));
        refuse(&mut schedule, Unknown, start, DAY);
        schedule.record_success(after(start, DAY + 60));
        schedule.record_login(None, after(start, DAY + 60));
        assert!(schedule.should_replace(Invalid, after(start, DAY + 62)));
    }

    #[test]
    fn failed_logins_back_off_to_a_few_seconds() {
        let (mut schedule, start) = logged_in(Some(3));
        let now = after(start, 100);
        for seconds in [1, 2, 4, 8, 8] {
            schedule.record_failed_login(now);
            let early = after(now, seconds - 1);
            assert!(!schedule.is_login_due(early) && !schedule.should_replace(Invalid, early));
            assert!(schedule.is_login_due(after(now, seconds + 1)));
        }
    }
}
