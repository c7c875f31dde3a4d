//! `csrkit issue`.

use csrkit::{AwsLc, Credential, Signer, Timestamp};
use getrandom::SysRng;

use super::pkcs12::Pkcs12Writer;
use super::sign::{issued_json, load_ca};
use crate::args::{IssueArgs, IssueFormat};
use crate::error::{CommandResult, Error};
use crate::output::{Output, json_line};
use crate::view::Screen;

pub(crate) fn run(args: &IssueArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    // Everything that can fail is checked first, since a certificate cannot be revoked once it is issued.
    check_names(args)?;
    let pkcs12 = Pkcs12Writer::new(&args.pkcs12, args.output == IssueFormat::Pkcs12, output)?;
    let (template, options) = (args.template.template()?, args.options()?);
    let (ca, ca_key) = load_ca(&args.signing, now, output)?;
    let ca_file = ca.chain_pem();
    let key = args.key.read_or_generate()?;
    let inputs = args.signing.ca.files().chain(&args.spec.policy).chain(&args.pkcs12.password_file);
    let key_file = args.key.stage(&key, inputs)?;

    let screen = Screen::stderr();
    let unsigned = match Signer::new(ca).issue(&template, key.public_key(), &options, now, &mut SysRng) {
        Ok(unsigned) => unsigned,
        Err(csrkit::Error::Input(error)) => return Err(error.into()),
        Err(csrkit::Error::Refused(refused)) => {
            let report = refused.report();
            if args.output == IssueFormat::Json {
                output.result(&json_line(report));
            }
            output.note(&screen.findings_alone(&report.findings));
            let why = if report.has_errors() { "" } else { "--strict allows no warning, so " };
            return Err(Error::NoCertificate(format!("{why}no certificate was issued, and nothing was written")));
        }
    };
    let issued = ca_key.sign(unsigned, &mut SysRng, &AwsLc)?;
    let credential = Credential::with_key(issued.certificate.chain_pem.as_bytes(), key)?;
    let result = match (pkcs12, args.output, args.name.as_deref()) {
        (Some(pkcs12), _, name) => pkcs12.encode(&credential, name, Some(ca_file.as_bytes()))?,
        (_, IssueFormat::Secret, Some(name)) => {
            let secret = credential.to_secret_with_ca(name, args.namespace.as_deref(), ca_file.as_bytes())?;
            secret.as_bytes().to_vec().into()
        }
        (_, IssueFormat::Json, _) => issued_json(&issued).into_bytes().into(),
        _ => credential.chain_pem().into_bytes().into(),
    };

    args.key.print_and_save(&result, key_file, output)?;
    output.note(&screen.findings_alone(&issued.certificate.findings));
    let action =
        args.key.key_out.as_ref().map_or("issued".into(), |path| format!("issued, and wrote {}", path.display()));
    output.note(&screen.credential(&action, &credential.inspect()));
    Ok(())
}

fn check_names(args: &IssueArgs) -> CommandResult {
    match (args.output, &args.name, &args.namespace) {
        (IssueFormat::Secret, Some(name), namespace) => Ok(Credential::check_secret_name(name, namespace.as_deref())?),
        (_, _, Some(_)) => Err("--namespace is for -o secret".into()),
        (IssueFormat::Pem | IssueFormat::Json, Some(_), _) => {
            Err("--name is for -o secret and -o pkcs12: name the certificate with --dns or --cn".into())
        }
        _ => Ok(()),
    }
}
