//! Any file, as a place of certificates and as the key beside one.
#![no_main]

use std::time::Duration;

use csrkit::Timestamp;
use csrkit::inventory::{Admins, Inventory};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let now = Timestamp::from_unix(1_798_200_000).unwrap();
    let mut inventory = Inventory::new(now, Duration::ZERO, Admins::default(), csrkit_fuzz::CRYPTO);
    inventory.add_file("a.crt", "a.crt", file, &|_| Ok(file.to_vec().into()));
    inventory.add_object("Secret", &String::from_utf8_lossy(file));
    let entries = Vec::from_iter(inventory.into_entries());
    assert!(entries.is_sorted_by_key(|entry| entry.seconds_left));
    assert!(entries.iter().all(|entry| entry.expired == entry.findings.iter().any(|finding| finding.is_error())));
});
