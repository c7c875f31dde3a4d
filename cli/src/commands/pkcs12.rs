//! `-o pkcs12`, for the commands that have a certificate and its key.

use std::io::{self, IsTerminal};

use csrkit::enroll::Pkcs12Options;
use csrkit::{Credential, Zeroizing};
use csrkit_store::files;

use crate::args::Pkcs12Args;
use crate::error::Error;
use crate::output::Output;
use crate::spelling;

pub(super) struct Pkcs12Writer {
    password: Zeroizing<String>,
}

impl Pkcs12Writer {
    /// Reads the password, before there is a certificate to lose. Returns None if another format is chosen.
    pub(super) fn new(args: &Pkcs12Args, is_chosen: bool, output: &mut Output) -> Result<Option<Self>, Error> {
        let Some(path) = &args.password_file else { return Ok(None) };
        if !is_chosen {
            return Err("--password-file is for -o pkcs12, and encrypts nothing else".into());
        }
        if io::stdout().is_terminal() {
            return Err("PKCS#12 is binary, so it is not printed on a terminal: redirect it to a file".into());
        }
        let password = files::read_secret(path)?;
        if password.is_empty() {
            output.warning("the password is empty, so whoever reads the PKCS#12 file has the key");
        }
        Ok(Some(Self { password }))
    }

    pub(super) fn encode(
        &self,
        credential: &Credential,
        name: Option<&str>,
        ca: Option<&[u8]>,
    ) -> Result<Zeroizing<Vec<u8>>, Error> {
        // By default, `password` would be spelled as the flag for the CA's key.
        let spell = |option: &str| spelling::flag(if option == "password" { "passwordFile" } else { option });
        let options = Pkcs12Options { password: self.password.as_bytes(), name, ca };
        credential.to_pkcs12(options).map_err(|error| error.describe(&spell).into())
    }
}
