//! Any file, given to each call that must find out what it holds.
#![no_main]

use csrkit::{Authority, Bundler, Options};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for request in csrkit::read(file).into_iter().flatten() {
        csrkit_fuzz::judge(&request, &Options::new());
    }
    csrkit::contains_private_key(file);
    let _ = csrkit::inspect_contents(file);
    let _ = Authority::from_bundle(file);
    let _ = Bundler::new().add(file);
});
