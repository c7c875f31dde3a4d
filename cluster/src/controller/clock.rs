//! Compares our clock with the API server's.

use std::convert::Infallible;
use std::time::Duration;

use csrkit::Timestamp;
use tokio::time::sleep;
use tracing::{error, info};

use super::metrics::Metrics;
use crate::client::api::Api;

/// This is well within the two minutes by which a pod's certificate is backdated. The chart's alert has the same limit.
const MAX_SKEW_SECONDS: i64 = 30;
const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// Either clock may be wrong, since the server's may really be a load balancer's. If they disagree, this returns the
/// earlier one, so that a certificate is valid at once, unless that is before the request was even `created`.
pub(super) fn choose(own: Timestamp, server_time: Option<Timestamp>, created: Option<Timestamp>) -> Timestamp {
    let Some(server) = server_time.filter(|server| is_skew(own.unix() - server.unix())) else { return own };
    let (earlier, later) = (own.min(server), own.max(server));
    let is_slow = created.is_some_and(|created| created.unix() - earlier.unix() > MAX_SKEW_SECONDS);
    if is_slow { later } else { earlier }
}

pub(super) async fn watch_skew(api: &Api, metrics: &Metrics) -> Infallible {
    let measure = || Some(Timestamp::now().ok()?.unix() - api.server_time()?.unix());
    let mut was_skewed = false;
    loop {
        if measure().is_some_and(is_skew) {
            // Any answer has the server's time, and an old one may mislead, as after the machine was suspended.
            let _ = api.read("/version").await;
        }
        let seconds_ahead = measure().unwrap_or_default();
        metrics.clock_skew.set(seconds_ahead);
        match (was_skewed, is_skew(seconds_ahead)) {
            (false, true) => error!(seconds_ahead, "the clock differs from the API server's"),
            (true, false) => info!("the clock agrees with the API server's again"),
            _ => {}
        }
        was_skewed = is_skew(seconds_ahead);
        sleep(CHECK_INTERVAL).await;
    }
}

fn is_skew(seconds: i64) -> bool {
    seconds.abs() > MAX_SKEW_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The true time is 0, and the request was created five seconds before.
    fn chosen(own: i64, server_time: i64) -> i64 {
        let at = |seconds: i64| Timestamp::from_unix(1_800_000_000 + seconds).unwrap();
        choose(at(own), Some(at(server_time)), Some(at(-5))).unix() - at(0).unix()
    }

    #[test]
    fn the_right_clock_is_chosen_whichever_is_wrong() {
        for error in [-86_400, -240, 31, 240, 86_400] {
            assert_eq!([chosen(error, 0), chosen(0, error)], [0, 0], "{error}");
        }
    }

    #[test]
    fn a_small_difference_is_ignored() {
        assert_eq!([chosen(30, 0), chosen(-30, 0)], [30, -30]);
    }
}
