//! One table of renewal scenarios, run against both stores on a paused clock.

mod backends;
mod silent_server;
mod world;

use backends::{Backend, FolderBackend, SecretBackend};
use world::Ca::{New, Old};
use world::Event::*;
use world::{Answer, Record, Scenario};

fn record(requests: &[u64], hook_runs: usize) -> Record {
    Record { requests: requests.into(), hook_runs, downtime: 0, issuer: Old }
}

fn scenarios() -> Vec<Scenario> {
    let scenario = |name, lifetime, events, duration, expected| Scenario {
        name,
        lifetime,
        events,
        duration,
        expected,
        expected_of_secret: None,
    };
    vec![
        scenario("first issue", 20, &[], 4, record(&[0], 1)),
        scenario("renewal on time", 20, &[], 30, record(&[0, 14, 28], 3)),
        scenario(
            "slow approval",
            20,
            &[(0, Signer(Answer::IssueAfter(5)))],
            8,
            Record { downtime: 5, ..record(&[0], 1) },
        ),
        scenario("restart", 20, &[(6, Restart)], 16, record(&[0, 14], 2)),
        scenario("changed names", 20, &[(6, RestartWithName("b.example.com"))], 10, record(&[0, 6], 2)),
        Scenario {
            expected_of_secret: Some(record(&[0, 6], 2)),
            ..scenario("deleted pair", 20, &[(6, Delete)], 10, record(&[0], 2))
        },
        Scenario {
            expected_of_secret: Some(record(&[0, 6], 2)),
            ..scenario("damaged pair", 20, &[(6, Damage)], 10, record(&[0], 2))
        },
        scenario(
            "CA rotation, with a signer that follows late",
            60,
            &[(0, Trust(&[Old])), (4, Trust(&[New, Old])), (8, SignWith(New))],
            18,
            Record { issuer: New, ..record(&[0, 4, 14], 3) },
        ),
        scenario(
            "CA rotation, with a signer that never follows",
            60,
            &[(0, Trust(&[Old])), (4, Trust(&[New, Old]))],
            46,
            record(&[0, 4, 14, 34, 42, 44], 3),
        ),
        Scenario {
            expected_of_secret: Some(record(&[0, 4, 6, 8], 3)),
            ..scenario(
                "deleted while the signer lags",
                60,
                &[(0, Trust(&[Old])), (4, Trust(&[New, Old])), (6, Delete)],
                10,
                record(&[0, 4], 3),
            )
        },
        scenario(
            "the CAs drop the issuer",
            60,
            &[(0, Trust(&[Old])), (4, SignWith(New)), (4, Trust(&[New]))],
            8,
            Record { issuer: New, ..record(&[0, 4], 3) },
        ),
        scenario("CAs that never trusted it", 20, &[(0, Trust(&[New]))], 6, record(&[0], 1)),
        scenario(
            "refusals until the last second",
            60,
            &[(2, Signer(Answer::Refuse)), (59, Signer(Answer::IssueAfter(0)))],
            62,
            record(&[0, 42, 44, 48, 54, 57, 58, 59], 2),
        ),
        scenario(
            "an outage until the last second",
            20,
            &[(2, Signer(Answer::Outage)), (19, Signer(Answer::IssueAfter(0)))],
            22,
            record(&[0, 14, 16, 18, 19], 2),
        ),
        scenario(
            "an outage past the expiry",
            10,
            &[(2, Signer(Answer::Outage)), (12, Signer(Answer::IssueAfter(0)))],
            20,
            Record { downtime: 8, ..record(&[0, 7, 8, 9, 10, 18], 2) },
        ),
        scenario("a certificate that is due at once", 1, &[], 15, Record { downtime: 11, ..record(&[0, 2, 6, 14], 4) }),
        scenario("a slow hook", 20, &[(0, HookTakes(25))], 30, record(&[0, 14, 28], 2)),
        scenario("a failing hook", 20, &[(0, HookFails)], 16, record(&[0, 14], 2)),
        Scenario {
            expected_of_secret: Some(record(&[0, 20], 2)),
            ..scenario("another writer renews", 20, &[(6, Overwrite)], 22, record(&[0, 20], 3))
        },
        Scenario {
            expected_of_secret: Some(record(&[0, 14, 16], 2)),
            ..scenario("another writer wins a race", 20, &[(14, LoseNextRace)], 18, record(&[0, 14], 2))
        },
    ]
}

#[tokio::test(start_paused = true)]
async fn the_folder_follows_every_scenario() {
    for scenario in scenarios() {
        assert_eq!(world::run(&scenario, &FolderBackend::new()).await, scenario.expected, "{}", scenario.name);
    }
}

#[tokio::test(start_paused = true)]
async fn the_secret_follows_every_scenario() {
    for scenario in scenarios() {
        let record = world::run(&scenario, &SecretBackend::new()).await;
        assert_eq!(record, scenario.expected_of_secret.unwrap_or(scenario.expected), "{}", scenario.name);
    }
}
