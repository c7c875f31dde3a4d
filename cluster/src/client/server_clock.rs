//! The API server's clock, as the `Date` headers of its answers give it.

use std::cell::Cell;
use std::time::Instant;

use csrkit::Timestamp;
use hyper::HeaderMap;
use hyper::header::DATE;
use jiff::fmt::rfc2822::DateTimeParser;

/// The latest date in Unix seconds, and when it came.
#[derive(Default)]
pub(super) struct ServerClock(Cell<Option<(i64, Instant)>>);

impl ServerClock {
    pub(super) fn observe(&self, headers: &HeaderMap, now: Instant) {
        if let Some(Ok(date)) = headers.get(DATE).map(|date| DateTimeParser::new().parse_timestamp(date)) {
            self.0.set(Some((date.as_second(), now)));
        }
    }

    pub(super) fn time_at(&self, now: Instant) -> Option<Timestamp> {
        let (date, seen) = self.0.get()?;
        Timestamp::from_unix(date.saturating_add_unsigned(now.duration_since(seen).as_secs())).ok()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn it_runs_on_from_the_latest_date_that_can_be_read() {
        let (clock, start) = (ServerClock::default(), Instant::now());
        let dated = |date: &str| HeaderMap::from_iter([(DATE, date.parse().unwrap())]);
        assert_eq!(clock.time_at(start), None);
        clock.observe(&dated("Sat, 02 Jan 2027 12:00:00 GMT"), start);
        clock.observe(&dated("soon"), start + Duration::from_secs(10));
        assert_eq!(clock.time_at(start + Duration::from_secs(90)), "2027-01-02T12:01:30Z".parse().ok());
    }
}
