//! Comparing our clock with the API server's.

use std::cell::Cell;
use std::convert::Infallible;
use std::time::Duration;

use csrkit::Timestamp;
use tokio::time::sleep;
use tracing::{error, info};

use super::context::Context;

/// Well within the two minutes by which a pod's certificate is backdated. The chart's alert has the same number.
const MAX_SKEW_SECONDS: i64 = 30;
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Clock {
    /// Whether a new answer has shown a skew. An old one may mislead, as after the machine was suspended.
    is_skew_confirmed: Cell<bool>,
}

impl Clock {
    /// If the two disagree, the API server's clock wins, since it judges a pod's certificate and every client's.
    /// None until such a skew is confirmed.
    pub(super) fn choose(&self, own: Timestamp, of_server: Option<Timestamp>) -> Option<Timestamp> {
        match of_server {
            Some(server) if is_skew(own.unix() - server.unix()) => self.is_skew_confirmed.get().then_some(server),
            _ => Some(own),
        }
    }
}

pub(super) async fn watch_skew(context: &Context<'_>) -> Infallible {
    let measure = || Some(Timestamp::now().ok()?.unix() - context.api.server_time()?.unix());
    loop {
        if !measure().is_some_and(is_skew) || has_answered(context).await {
            report(context, measure().unwrap_or_default());
        }
        sleep(CHECK_INTERVAL).await;
    }
}

/// Any answer has the server's time, even a refusal.
async fn has_answered(context: &Context<'_>) -> bool {
    context.api.read("/version").await.err().is_none_or(|error| error.code.is_some())
}

fn report(context: &Context<'_>, seconds_ahead: i64) {
    context.metrics.set_clock_skew(seconds_ahead);
    let is_skewed = is_skew(seconds_ahead);
    let was_skewed = context.clock.is_skew_confirmed.replace(is_skewed);
    if is_skewed && !was_skewed {
        let help = "synchronise both clocks; until then, certificates are dated by the API server's";
        error!(seconds_ahead, help, "the clock differs from the API server's");
    } else if was_skewed && !is_skewed {
        info!("the clock agrees with the API server's again");
    }
}

fn is_skew(seconds: i64) -> bool {
    seconds.abs() > MAX_SKEW_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_unix(1_800_000_000 + seconds).unwrap()
    }

    #[test]
    fn the_servers_clock_wins_only_after_a_confirmed_skew() {
        let clock = Clock::default();
        let choices =
            || [None, Some(-30), Some(30), Some(-240), Some(31)].map(|server| clock.choose(at(0), server.map(at)));
        assert_eq!(choices(), [Some(0), Some(0), Some(0), None, None].map(|seconds| seconds.map(at)));
        clock.is_skew_confirmed.set(true);
        assert_eq!(choices(), [0, 0, 0, -240, 31].map(|seconds| Some(at(seconds))));
    }
}
