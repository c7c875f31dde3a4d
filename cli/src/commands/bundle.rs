//! `csrkit bundle`.

use std::path::Path;

use csrkit::{AwsLc, BundleInput, BundleOptions, ClusterTrustBundleOptions, Finding, Timestamp};
use csrkit_store::files::{self, Readers};

use crate::args::{BundleArgs, BundleFormat};
use crate::error::{CommandResult, Error};
use crate::inputs::{files_below, read_file};
use crate::output::Output;
use crate::view::Screen;

pub(crate) fn run(args: &BundleArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let describes_object = args.name.is_some() || args.signer.is_some() || args.kubernetes_version.is_some();
    if describes_object && args.output != BundleFormat::Clustertrustbundle {
        return Err("--name, --signer and --kubernetes-version are for -o clustertrustbundle".into());
    }
    let (name, signer) = (args.name.clone(), args.signer.clone());
    let manifest = ClusterTrustBundleOptions { name, signer, kubernetes_version: args.kubernetes_version };
    let _lock = args.out.as_deref().map(files::lock_folder_of).transpose()?;
    let inputs = args.paths.iter().map(|path| open(path)).collect::<Result<Vec<_>, _>>()?;
    let without = args.without.iter().map(|path| read_file(path)).collect();
    let options = BundleOptions { without, drop_expired: args.drop_expired, now: None };
    let mut warn = |file: &str, finding: &Finding| output.warning(&format!("{file}: {}", finding.message));
    let bundler = csrkit::bundle(inputs, &options, &mut warn, now, &AwsLc)?;

    let bundle = bundler.to_bundle()?;
    let text = match args.output {
        BundleFormat::Pem => bundle.pem,
        BundleFormat::Base64 => bundle.base64 + "\n",
        BundleFormat::Clustertrustbundle => bundler.into_manifest(&manifest)?.to_yaml(),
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
    output.note(&Screen::stderr().done(&format!("wrote {}", path.display()), facts));
    Ok(())
}

fn open(path: &Path) -> Result<BundleInput<'static>, Error> {
    if !path.is_dir() {
        return Ok(BundleInput::File(read_file(path)));
    }
    let paths = files_below(path).collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
    Ok(BundleInput::Folder(path.display().to_string(), Box::new(paths.into_iter().map(|path| read_file(&path)))))
}
