//! Points in time and lifetimes. The core has no clock: callers pass the time in.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;
use core::time::Duration;

use der::DateTime;
use serde::de::{self, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::InputError;
use crate::text::{counted, quoted};

pub(crate) const MINUTE: u64 = 60;
pub(crate) const HOUR: u64 = 60 * MINUTE;
pub(crate) const DAY: u64 = 24 * HOUR;
/// How early a certificate starts, for clocks that run behind.
pub(crate) const BACKDATING: i64 = 5 * MINUTE as i64;
const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// A whole second between 1970 and 9999. It prints and serialises as RFC 3339, in UTC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(pub(crate) DateTime);

impl Timestamp {
    /// The time that many seconds after the start of 1970.
    pub fn from_unix(seconds: i64) -> Result<Self, InputError> {
        u64::try_from(seconds)
            .ok()
            .and_then(|seconds| DateTime::from_unix_duration(Duration::from_secs(seconds)).ok())
            .map(Self)
            .ok_or_else(|| InputError::call("the time must lie between the years 1970 and 9999"))
    }

    /// The system clock's time.
    #[cfg(feature = "std")]
    pub fn now() -> Result<Self, InputError> {
        let elapsed = std::time::UNIX_EPOCH.elapsed();
        Self::from_unix(elapsed.map_or(-1, |elapsed| elapsed.as_secs().cast_signed()))
    }

    /// Seconds since the start of 1970.
    pub fn unix(self) -> i64 {
        self.0.unix_duration().as_secs().cast_signed()
    }

    pub(crate) fn after(self, duration: Duration) -> Self {
        self.shifted(i64::try_from(duration.as_secs()).unwrap_or(i64::MAX))
    }

    /// The time `seconds` later, stopping at the ends of the range.
    pub(crate) fn shifted(self, seconds: i64) -> Self {
        Self::from_unix(self.unix().saturating_add(seconds).max(0)).unwrap_or(Self(DateTime::INFINITY))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Reads RFC 3339, with any offset. A fraction of a second is dropped.
impl FromStr for Timestamp {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let unix = rfc3339(&text.to_ascii_uppercase()).ok_or_else(|| {
            InputError::call("the time must be RFC 3339 between the years 1970 and 9999, such as 2030-01-31T12:00:00Z")
        })?;
        Self::from_unix(unix)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let wrong_type = |_| de::Error::invalid_type(Unexpected::Other("another type"), &"a time with its time zone");
        String::deserialize(deserializer).map_err(wrong_type)?.parse().map_err(de::Error::custom)
    }
}

/// `der` reads the date and the time, but only in UTC and to the second.
fn rfc3339(text: &str) -> Option<i64> {
    let (local, rest) = text.split_at_checked("2030-01-31T12:00:00".len())?;
    let local = Timestamp(format!("{local}Z").parse().ok()?).unix();
    let zone = rest.strip_prefix('.').map_or(rest, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    if zone == "Z" {
        return Some(local);
    }
    let (sign, offset) = zone.split_at_checked(1)?;
    let offset = Timestamp(format!("1970-01-01T{offset}:00Z").parse().ok()?).unix();
    match sign {
        "+" => Some(local - offset),
        "-" => Some(local + offset),
        _ => None,
    }
}

/// Deserialises a lifetime from its seconds. A negative one becomes zero, which each call refuses in its own words.
pub(crate) fn seconds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let seconds = Option::<i64>::deserialize(deserializer)?;
    Ok(seconds.map(|seconds| Duration::from_secs(seconds.max(0).unsigned_abs())))
}

/// Reads a lifetime as Go writes it (`8760h`, `1h30m`, `1.5h`), or in days (`30d`).
pub fn parse_duration(text: &str) -> Result<Duration, InputError> {
    let help = "write a number and a unit, as in 90m, 8760h or 30d";
    duration(text.trim()).ok_or_else(|| InputError::call(format!("{} is not a duration: {help}", quoted(text))))
}

fn duration(text: &str) -> Option<Duration> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Some(Duration::ZERO);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanos: u128 = 0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let scale = 10u128.checked_pow(u32::try_from(fraction.len()).ok()?)?;
        nanos = nanos.checked_add(digits.checked_mul(unit_nanos(unit)?)? / scale)?;
        rest = after;
        if rest.is_empty() {
            return u64::try_from(nanos).ok().map(Duration::from_nanos);
        }
    }
}

fn unit_nanos(unit: &str) -> Option<u128> {
    Some(match unit {
        "ns" => 1,
        "us" | "µs" | "μs" => 1_000,
        "ms" => 1_000_000,
        "s" => NANOS_PER_SECOND,
        "m" => NANOS_PER_SECOND * u128::from(MINUTE),
        "h" => NANOS_PER_SECOND * u128::from(HOUR),
        "d" => NANOS_PER_SECOND * u128::from(DAY),
        _ => return None,
    })
}

/// A lifetime in words, such as `1 day 6 hours`.
pub fn describe_duration(duration: Duration) -> String {
    let mut left = duration.as_secs();
    let mut parts = Vec::new();
    for (size, unit) in [(DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (1, "second")] {
        if left >= size || (size == 1 && parts.is_empty()) {
            parts.push(counted(left / size, unit));
            left %= size;
        }
    }
    parts.join(" ")
}

#[cfg(feature = "schema")]
crate::schema::format_of!(Timestamp, "time");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_in_go_or_in_days() {
        for (text, seconds) in
            [("8760h0m0s", 31_536_000), ("90m", 5400), ("1.5h", 5400), (".5d", 43_200), ("1d12h", 129_600), ("0", 0)]
        {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        for text in ["", "600", "h", ".h", "-1h", "1y", "1.2.3h", "1h30", "99999999999d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_is_read_in_any_zone_but_never_without_one() {
        for text in [
            "2027-01-15T08:00:00Z",
            "2027-01-15t08:00:00.999z",
            "2027-01-15T13:30:00+05:30",
            "2027-01-14T23:00:00-09:00",
        ] {
            assert_eq!(text.parse(), Timestamp::from_unix(1_800_000_000), "{text}");
        }
        for text in [
            "",
            "2027-01-15",
            "2027-01-15T08:00:00",
            "2027-02-30T00:00:00Z",
            "2027-01-15T08:00:00+24:00",
            "2027-01-15T08:00:00*01:00",
        ] {
            assert!(text.parse::<Timestamp>().is_err(), "{text}");
        }
    }

    #[test]
    fn durations_are_described_without_empty_units() {
        assert_eq!(describe_duration(Duration::from_secs(DAY + 2 * MINUTE)), "1 day 2 minutes");
        assert_eq!(describe_duration(Duration::ZERO), "0 seconds");
    }
}
