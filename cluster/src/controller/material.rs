//! The CAs and the policy, and reloading them.
//!
//! Files are read again on a timer. Unlike a watch, that cannot lose track of a file, however it is replaced.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use csrkit::{
    Approver, Authority, AwsLc, InputError, KUBELET_CLIENT, KUBELET_SERVING, Policy, Signer, SigningKey, Timestamp,
    Zeroizing,
};
use tracing::{error, info, warn};

use super::settings::Settings;
use crate::runtime::Error;
use csrkit_store::files;

pub(crate) const POLL: Duration = Duration::from_millis(500);

pub(crate) type Ca = Rc<(Authority, SigningKey)>;
type Contents = Result<Vec<Zeroizing<Vec<u8>>>, String>;

/// The last good state of every file.
#[derive(Clone)]
pub(crate) struct Material {
    /// Only those of the signers that are served.
    pub(crate) cas: BTreeMap<String, Ca>,
    pub(crate) policy: Option<Policy>,
    pub(crate) approver: Approver,
}

pub(crate) struct Loader<'a> {
    settings: &'a Settings,
    sources: Vec<Source>,
    pub(crate) current: Material,
}

/// The policy file, or a CA's pair of files.
struct Source {
    paths: Vec<PathBuf>,
    /// Empty for the policy.
    signers: Vec<String>,
    tried: Contents,
    last_seen: Contents,
}

impl<'a> Loader<'a> {
    pub(crate) fn load(settings: &'a Settings) -> Result<Self, Error> {
        let mut sources: Vec<Source> = settings.policy.iter().map(|path| Source::new(vec![path.clone()])).collect();
        for (signer, files) in settings.cas.iter().filter(|_| settings.signs) {
            let paths = vec![files.certificate.clone(), files.key.clone()];
            let index = sources.iter().position(|source| source.paths == paths).unwrap_or_else(|| {
                sources.push(Source::new(paths));
                sources.len() - 1
            });
            sources[index].signers.push(signer.clone());
        }
        let mut current = Material { cas: BTreeMap::new(), policy: None, approver: approver(settings, None) };
        for source in &sources {
            source.apply(settings, &mut current)?;
        }
        if let Some(signer) = settings.cas.keys().find(|name| is_own(name) && !current.defines(name)) {
            return Err(format!("there is a CA for the signer {signer}, but no policy defines it (--policy)").into());
        }
        Ok(Self { settings, sources, current })
    }

    /// Whether anything changed.
    pub(crate) fn reload(&mut self) -> bool {
        let mut changed = false;
        for source in &mut self.sources {
            let contents = read(&source.paths);
            // Not until it has stayed the same for a while, since half a file may parse too.
            let is_steady = contents == source.last_seen;
            source.last_seen = contents;
            if !is_steady || source.last_seen == source.tried {
                continue;
            }
            source.tried = source.last_seen.clone();
            match source.apply(self.settings, &mut self.current) {
                Ok(()) => {
                    info!(files = source.describe(), "reloaded");
                    changed = true;
                }
                Err(error) => error!(error, "cannot reload"),
            }
        }
        changed
    }
}

impl Material {
    pub(crate) fn warn_of_shared_cas(&self, server_cas: &[Authority]) {
        let builtin = self.cas.iter().filter(|(name, _)| !is_own(name)).map(|(name, ca)| (name.as_str(), &ca.0));
        let trusted: Vec<_> = builtin.chain(server_cas.iter().map(|ca| ("the API server", ca))).collect();
        for name in self.cas.keys().filter(|name| is_own(name)) {
            if let Some(shared) = self.signer(name).and_then(|(signer, _)| signer.shared_ca(name, &trusted, &AwsLc)) {
                warn!(code = shared.code, "{}", shared.message);
            }
        }
    }

    pub(crate) fn needs_nodes(&self) -> bool {
        self.approver.signer_names().any(|name| name == KUBELET_SERVING)
    }

    /// Each signer has a CA of its own, and the policy binds only those of own signers.
    pub(crate) fn signer(&self, name: &str) -> Option<(Signer, &SigningKey)> {
        let (authority, key) = &**self.cas.get(name)?;
        let signer = Signer::new(authority.clone());
        match &self.policy {
            Some(policy) if is_own(name) => Some((signer.policy(policy.clone()), key)),
            _ => Some((signer, key)),
        }
    }

    /// Those that it signs or approves for, or that the policy defines.
    pub(crate) fn signers(&self) -> BTreeSet<String> {
        let defined = self.policy.iter().flat_map(Policy::signer_names);
        let named = self.cas.keys().map(String::as_str).chain(self.approver.signer_names()).chain(defined);
        named.map(String::from).collect()
    }

    /// Fails if a CA has expired.
    pub(crate) fn check_usable(&self, now: Timestamp) -> Result<(), InputError> {
        self.cas.values().try_for_each(|ca| ca.0.check_usable(now))
    }

    pub(crate) fn defines(&self, signer: &str) -> bool {
        self.policy.as_ref().is_some_and(|policy| policy.signer_names().any(|name| name == signer))
    }
}

impl Source {
    fn new(paths: Vec<PathBuf>) -> Self {
        let contents = read(&paths);
        Self { paths, signers: Vec::new(), tried: contents.clone(), last_seen: contents }
    }

    fn apply(&self, settings: &Settings, material: &mut Material) -> Result<(), String> {
        let named = |error: Error| format!("{}: {error}", self.describe());
        match &self.tried.as_ref().map_err(Clone::clone)?[..] {
            [certificate, key] => {
                let ca = load_ca(certificate, key, settings).map_err(named)?;
                material.cas.extend(self.signers.iter().map(|signer| (signer.clone(), ca.clone())));
            }
            files => {
                material.policy = Some(Policy::read(&files[0]).map_err(|error| named(error.into()))?);
                material.approver = approver(settings, material.policy.clone());
            }
        }
        Ok(())
    }

    fn describe(&self) -> String {
        self.paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and ")
    }
}

fn load_ca(certificate: &[u8], key: &[u8], settings: &Settings) -> Result<Ca, Error> {
    let (mut ca, key) = Authority::with_key(certificate, key, None, &AwsLc)?;
    if let Some(longest) = settings.max_duration {
        ca = ca.max_duration(longest);
    }
    ca.check_usable(Timestamp::now()?)?;
    Ok(Rc::new((ca, key)))
}

fn approver(settings: &Settings, policy: Option<Policy>) -> Approver {
    if !settings.approves {
        return Approver::new();
    }
    policy
        .into_iter()
        .fold(settings.approver.clone().kubelet_clients(settings.cas.contains_key(KUBELET_CLIENT)), Approver::policy)
}

fn is_own(signer: &str) -> bool {
    !signer.starts_with("kubernetes.io/")
}

fn read(paths: &[PathBuf]) -> Contents {
    paths.iter().map(|path| files::read(path).map_err(|error| error.to_string())).collect()
}
