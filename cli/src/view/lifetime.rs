//! How long a certificate has left.

use console::Style;
use csrkit::{CertificateInfo, Timestamp};

use super::{Screen, span};

const BAR_WIDTH: i64 = 20;

impl Screen {
    /// Formats the expiry date, a bar for the share of the lifetime that is left, and that time in words.
    pub(super) fn time_left(self, info: &CertificateInfo, left: i64, colour: Style) -> String {
        let whole = (info.not_after.unix() - info.not_before.unix()).max(1);
        let filled = ((left * BAR_WIDTH + whole - 1) / whole).clamp(0, BAR_WIDTH) as usize;
        let bar = self.paint(&"█".repeat(filled), colour.clone()) + &self.dim(&"░".repeat(BAR_WIDTH as usize - filled));
        let left = u64::try_from(left).map_or_else(|_| "expired".into(), span);
        format!("{:11} {bar}  {}", day(info.not_after), self.paint(&left, colour))
    }
}

pub(super) fn day(time: Timestamp) -> String {
    time.to_string().split('T').take(1).collect()
}
