//! The key that is being asked for. While it is kept, each attempt finds the same request.

use std::cell::RefCell;
use std::io;

use csrkit::{AwsLc, SigningKey, Zeroizing};

pub(super) trait NextKey {
    fn next_key(&self) -> io::Result<Option<SigningKey>>;

    fn save_next_key(&self, key: &SigningKey) -> io::Result<()>;

    fn drop_next_key(&self) -> io::Result<()>;
}

/// For a Secret, in which a key with no certificate yet would reach every pod that mounts it.
#[derive(Default)]
pub(super) struct KeyInMemory(RefCell<Option<Zeroizing<String>>>);

impl NextKey for KeyInMemory {
    fn next_key(&self) -> io::Result<Option<SigningKey>> {
        Ok(self.0.borrow().as_ref().and_then(|pem| SigningKey::read(pem.as_bytes(), None, &AwsLc).ok()))
    }

    fn save_next_key(&self, key: &SigningKey) -> io::Result<()> {
        self.0.replace(Some(key.to_pem()));
        Ok(())
    }

    fn drop_next_key(&self) -> io::Result<()> {
        self.0.take();
        Ok(())
    }
}
