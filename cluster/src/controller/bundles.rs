//! Reads the CAs to publish. This takes no key, so a process that only publishes needs none.

use std::rc::Rc;

use csrkit::{Bundler, InputError};
use csrkit_store::files;
use tracing::{error, info};

use super::config::{LoadedConfig, TrustBundle};
use super::settings::{CaFiles, Settings};
use super::trust::BUNDLE_NAME;
use super::watched::WatchedFiles;
use crate::runtime::Error;

/// These polls leave time to open the key that comes with a new file.
const POLLS_BEFORE_ERROR: u32 = 6;

pub(super) struct BundleSource {
    signer: String,
    /// The CA's file, and then the password if there is one.
    files: WatchedFiles,
    /// The file's CAs until they are published, and the number of polls that they have waited.
    candidate: Option<(Bundler, u32)>,
    /// Whether the file was rejected, and has not been published since.
    pub(super) is_stale: bool,
}

impl BundleSource {
    pub(super) fn new(signer: &str, ca_files: &CaFiles, settings: &Settings) -> Self {
        let mut files =
            WatchedFiles::new([&ca_files.certificate].into_iter().chain(&settings.password_file).cloned().collect());
        // The first contents count as a change, so that they too must be stable before they are published.
        files.contents = Err(String::new());
        Self { signer: signer.into(), files, candidate: None, is_stale: false }
    }

    /// Returns whether there is something new to publish.
    pub(super) fn reload(&mut self, config: &mut LoadedConfig) -> bool {
        let outcome = self.try_reload(config);
        let file = self.files.paths[0].display();
        match &outcome {
            Ok(true) => info!(signer = self.signer, %file, "publishing the CAs"),
            Ok(false) => {}
            Err(error) => error!(signer = self.signer, %file, %error, "cannot publish the CAs"),
        }
        self.is_stale = outcome.as_ref().map_or(true, |is_published| self.is_stale && !is_published);
        outcome.unwrap_or(false)
    }

    fn try_reload(&mut self, config: &mut LoadedConfig) -> Result<bool, Error> {
        if self.files.poll_change() {
            self.candidate = None;
            self.candidate = Some((self.read()?, 0));
        }
        let Some((bundler, polls)) = &mut self.candidate else { return Ok(false) };
        // The file may be truncated, or its key not there yet. Either way, peers would reject what we sign.
        if config.loaded().any(|(name, ca)| name == self.signer && !bundler.holds(&ca.authority)) {
            *polls = polls.saturating_add(1);
            if *polls == POLLS_BEFORE_ERROR {
                return Err("the file lacks the CA that signs".into());
            }
            return Ok(false);
        }
        let trust = encode(bundler, &self.signer);
        self.candidate = None;
        config.bundles.insert(self.signer.clone(), Rc::new(trust?));
        Ok(true)
    }

    fn read(&self) -> Result<Bundler, Error> {
        let contents = self.files.contents.clone()?;
        let password = contents.get(1).map(|file| files::first_line(file));
        // The PEM reader takes a truncated BEGIN line for a comment, so check for one here.
        let last_line = contents[0].trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        if !last_line.is_empty() && b"-----BEGIN CERTIFICATE-----".starts_with(last_line) {
            return Err("the file is cut short".into());
        }
        let mut bundler = Bundler::new().in_given_order();
        bundler.add(&files::open_pkcs12(contents[0].clone(), password.as_deref().map(String::as_str))?)?;
        Ok(bundler)
    }
}

fn encode(bundler: &Bundler, signer: &str) -> Result<TrustBundle, InputError> {
    let bundle = bundler.to_bundle()?;
    let object = serde_json::json!(bundler.to_cluster_trust_bundle(Some(BUNDLE_NAME), Some(signer))?);
    Ok(TrustBundle { cas: bundler.clone(), pem: bundle.pem, base64: bundle.base64, object })
}
