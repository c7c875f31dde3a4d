//! The certificate that the folder is to hold, and why it may need renewing.

use std::io;

use csrkit::{Options, Template, Timestamp, printable, renewal_time};
use getrandom::SysRng;
use tracing::{info, warn};

use super::ca_file;
use super::pair;
use super::store::{Held, Store};
use crate::runtime::Error;

pub(super) struct Current {
    pub(super) held: Held,
    pub(super) origin: Origin,
    pub(super) due: Timestamp,
    /// False until all the files have held it.
    pub(super) is_stored: bool,
    /// Whether a node's kubeconfig has been made to name it.
    pub(super) is_in_kubeconfig: bool,
    trust: Trust,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Found,
    Requested,
}

/// What `ca.crt` makes of the certificate.
enum Trust {
    /// It has never trusted it, and may hold only the peers' CAs.
    Never,
    Trusted,
    Lost(String),
}

/// Why to ask for a certificate.
pub(super) enum Reason {
    Needed(String),
    /// Nothing else is wrong, so only a certificate that `ca.crt` trusts is any better.
    Distrusted(String),
    /// Likewise, only one from the CA that has taken over from its issuer.
    Superseded,
}

impl Current {
    pub(super) fn new(held: Held, origin: Origin, store: &Store, options: &Options) -> Result<Self, Error> {
        let now = Timestamp::now()?;
        let credential = &held.credential;
        let received = (origin == Origin::Requested).then_some(now);
        let due = renewal_time(credential.chain_pem().as_bytes(), received, &mut SysRng)?;
        let published = ca_file::read(&store.folder.join(pair::CA));
        let was_trusted = published.is_ok_and(|cas| credential.check_trust(cas.as_bytes(), options, now).is_ok())
            || store.state.get().distrusted_serial == Some(credential.inspect().serial);
        let trust = if was_trusted { Trust::Trusted } else { Trust::Never };
        Ok(Self { held, origin, due, is_stored: false, is_in_kubeconfig: false, trust })
    }

    /// Once `ca.crt` has trusted a certificate of ours, it is known to hold more than the peers' CAs.
    pub(super) fn succeeding(mut self, earlier: Option<&Self>) -> Self {
        if earlier.is_some_and(|earlier| !matches!(earlier.trust, Trust::Never)) {
            self.trust = Trust::Trusted;
        }
        self
    }

    /// To be called before `cas` are published.
    pub(super) fn judge_trust(
        &mut self,
        cas: &str,
        store: &Store,
        options: &Options,
        now: Timestamp,
    ) -> io::Result<()> {
        let credential = &self.held.credential;
        match (credential.check_trust(cas.as_bytes(), options, now), &self.trust) {
            (Ok(()), _) => self.trust = Trust::Trusted,
            (Err(_), Trust::Never | Trust::Lost(_)) => {}
            (Err(why), Trust::Trusted) => {
                warn!(reason = &*printable(&why.to_string()), "no longer trusted");
                self.trust = Trust::Lost(why.to_string());
            }
        }
        let serial = matches!(self.trust, Trust::Lost(_)).then(|| credential.inspect().serial);
        store.state.update(|state| state.distrusted_serial = serial)
    }

    pub(super) fn reason_to_renew(&self, template: &Template, options: &Options, now: Timestamp) -> Option<Reason> {
        match (self.check_usable(template, options, now), &self.trust) {
            (Err(shortfall), _) => Some(Reason::Needed(shortfall.to_string())),
            _ if now >= self.due => Some(Reason::Needed("the certificate is due".into())),
            (_, Trust::Lost(why)) => Some(Reason::Distrusted(why.clone())),
            _ => None,
        }
    }

    pub(super) fn check_usable(&self, template: &Template, options: &Options, now: Timestamp) -> Result<(), Error> {
        self.held.credential.check_fit(template, options, now)?;
        Ok(self.held.credential.check_dates(now)?)
    }

    pub(super) fn log_stored(&self, has_cas: bool) {
        let certificate = self.held.credential.inspect();
        let event = if self.origin == Origin::Requested { "stored" } else { "found" };
        info!(
            serial = certificate.serial,
            subject = &*printable(&certificate.subject),
            not_after = %certificate.not_after,
            renew_at = %self.due,
            trusted = has_cas.then_some(matches!(self.trust, Trust::Trusted)),
            "{event}"
        );
    }
}
