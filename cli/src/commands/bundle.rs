//! `csrkit bundle`.

use std::path::{Path, PathBuf};

use crate::error::Error;
use csrkit::{Bundler, Contents, Timestamp, inspect_contents};
use csrkit_store::files::{self, Readers};

use crate::args::{BundleArgs, BundleFormat};
use crate::error::CommandResult;
use crate::inputs::{files_below, has_ending, parse_file};
use crate::output::Output;
use crate::view::Screen;

const ENDINGS: [&str; 7] = ["crt", "cer", "cert", "der", "pem", "p7b", "p7c"];

/// Any error stops it, since a bundle that lacks a CA locks people out.
pub(crate) fn run(args: &BundleArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let describes_object = args.name.is_some() || args.signer.is_some() || args.kubernetes_version.is_some();
    if describes_object && args.output != BundleFormat::Clustertrustbundle {
        return Err("--name, --signer and --kubernetes-version are for -o clustertrustbundle".into());
    }
    let _lock = args.out.as_deref().map(files::lock_folder_of).transpose()?;
    let mut bundler = args.kubernetes_version.into_iter().fold(Bundler::new(), Bundler::kubernetes_version);
    let screen = Screen::stderr();
    let mut tell = |path: &Path, findings: Vec<csrkit::Finding>| {
        findings
            .iter()
            .for_each(|finding| output.note(&screen.warning(&format!("{}: {}", path.display(), finding.message))));
    };
    let mut passed_over = Vec::new();
    for given in &args.paths {
        for path in if given.is_dir() { certificates_below(given, &mut passed_over)? } else { vec![given.clone()] } {
            tell(&path, parse_file(&path, |file| bundler.add(file))?);
        }
    }
    for path in &args.without {
        tell(path, parse_file(path, |file| bundler.remove(file))?);
    }
    for path in passed_over {
        output.note(
            &screen.warning(&format!("{}: it is left out for its ending; name it to add its CAs", path.display())),
        );
    }
    if args.drop_expired {
        bundler.drop_expired(now);
    }

    let bundle = bundler.to_bundle()?;
    let text = match args.output {
        BundleFormat::Pem => bundle.pem,
        BundleFormat::Base64 => bundle.base64 + "\n",
        BundleFormat::Clustertrustbundle => {
            bundler.to_cluster_trust_bundle(args.name.as_deref(), args.signer.as_deref())?.to_yaml()
        }
    };
    let Some(path) = &args.out else {
        output.result(&text);
        return Ok(());
    };
    if files::read(path).is_ok_and(|old| csrkit::contains_private_key(&old)) {
        return Err(format!("{} holds a private key, which a bundle must not replace", path.display()).into());
    }
    files::write(path, text.as_bytes(), Readers::Everyone, args.force)?;
    let facts = bundle.certificates.iter().map(|ca| ("CA", format!("{}, until {}", ca.subject, ca.not_after)));
    output.note(&screen.done(&format!("wrote {}", path.display()), facts));
    Ok(())
}

/// `passed_over` gets the files that hold certificates, but are not called so.
fn certificates_below(folder: &Path, passed_over: &mut Vec<PathBuf>) -> Result<Vec<PathBuf>, Error> {
    let has_certificates = |path: &Path| -> Result<bool, Error> {
        let contents = parse_file(path, inspect_contents)?;
        Ok(contents.iter().any(|item| matches!(item, Contents::Certificate(_) | Contents::Unreadable(_))))
    };
    let mut found = Vec::new();
    for path in files_below(folder).collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())? {
        if !has_ending(&path, &ENDINGS) {
            passed_over.extend(has_certificates(&path).unwrap_or(false).then_some(path));
        } else if has_certificates(&path)? {
            found.push(path);
        }
    }
    if found.is_empty() {
        Err(format!("{}: the folder holds no certificate", folder.display()).into())
    } else {
        Ok(found)
    }
}
