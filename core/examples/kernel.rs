//! Signs a kubelet's serving request with the kernel and a provider, and nothing else.
//!
//! The kernel has no forgiving reader, so the files must be exact: the CA and the request in PEM, and the key in DER.
//!
//! ```sh
//! cargo run --example kernel --no-default-features --features portable,std -- ca.crt ca-key.der node.csr
//! ```

use std::error::Error;
use std::{env, fs};

use csrkit::{Authority, KUBELET_SERVING, Options, Portable, Request, Signer, SigningKey, Timestamp};
use getrandom::SysRng;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, ca, key, request] = &Vec::from_iter(env::args())[..] else {
        return Err("give the CA's certificate, its key and a request".into());
    };
    let key = SigningKey::from_der(&fs::read(key)?, &Portable)?;
    let signer = Signer::new(Authority::from_pem(&fs::read_to_string(ca)?, Some(key.public_key()))?);

    let request = Request::from_pem(&fs::read(request)?)?;
    let options = Options::new().signer(KUBELET_SERVING);
    let unsigned = signer.decide(&request, &options, Timestamp::now()?, &mut SysRng, &Portable)?.into_unsigned()?;
    print!("{}", unsigned.sign(&key, &mut SysRng)?.certificate.pem);
    Ok(())
}
