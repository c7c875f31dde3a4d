//! `csrkit ca new` and `csrkit ca request`.

use std::path::PathBuf;

use csrkit::{Authority, AwsLc, InputError, KeySource, NewCa, Template, Timestamp, Zeroizing, read_subject_key};
use csrkit_store::KeyLocation;
use csrkit_store::files::{self, Readers, Staged};
use getrandom::SysRng;

use crate::args::{CaNewArgs, CaRequestArgs};
use crate::error::{CommandResult, Error};
use crate::output::Output;
use crate::view::Screen;

pub(crate) fn new(args: &CaNewArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let password = args.key_password_file.as_deref().map(files::read_secret).transpose()?;
    let password = password.as_deref().map(String::as_str);
    let given = args.key.as_deref().map(|key| KeyLocation::parse(key.as_os_str())).transpose()?;
    let parent = args.parent.load()?;
    let (source, key_file) = match &given {
        Some(key) => (key.source(password)?, None),
        None => {
            let key = args.new_key.generate()?;
            let encrypted = password.map(|password| key.to_encrypted_pem(password.as_bytes(), &mut SysRng));
            let encrypted = encrypted.transpose().map_err(of_own_key)?;
            (KeySource::File(key.to_pem().as_bytes().to_vec().into()), Some(encrypted.unwrap_or_else(|| key.to_pem())))
        }
    };
    let mut new_ca = NewCa::new(&args.cn, args.duration);
    new_ca.path_length = args.path_length;
    new_ca.permit.clone_from(&args.permit);
    new_ca.exclude.clone_from(&args.exclude);
    let ca = new_ca.create(&source, password.map(str::as_bytes), parent.as_ref(), now, &mut SysRng, &AwsLc);
    let ca = ca.map_err(of_own_key)?;
    let written = write(args, &ca, key_file)?;

    let parent = parent.map(|(parent, _)| parent);
    let is_cut_short = parent.as_ref().is_some_and(|parent| parent.not_after() == ca.not_after());
    let other_kinds = if args.permit.is_empty() { "" } else { ", and any name of another kind" };
    let facts = [
        ("subject", ca.subject()),
        ("issuer", parent.map(|parent| parent.subject()).unwrap_or_default()),
        ("key", given.map(|key| key.to_string()).unwrap_or_default()),
        ("permits", args.permit.join(", ") + other_kinds),
        ("excludes", args.exclude.join(", ")),
        ("ends", format!("{}{}", ca.not_after(), if is_cut_short { ", with its issuer" } else { "" })),
    ];
    output.note(&Screen::stderr().done(&format!("wrote {written}"), facts));
    Ok(())
}

pub(crate) fn request(args: &CaRequestArgs, output: &mut Output) -> CommandResult {
    let password = args.key_password_file.as_deref().map(files::read_secret).transpose()?;
    let password = password.as_deref().map(String::as_str);
    let key = KeyLocation::parse(args.key.as_os_str())?
        .source(password)?
        .newest(password.map(str::as_bytes), &AwsLc)
        .map_err(of_own_key)?;
    output.result(&key.sign(Template::new(&args.cn).prepare_request(key.public_key())?, &mut SysRng, &AwsLc)?);
    Ok(())
}

/// Converts an error about the new CA's key. By default, `password` would be spelled as the flag for the issuer's key.
pub(super) fn of_own_key(error: InputError) -> Error {
    let spell = |option: &str| match option {
        "password" => Some("--key-password-file".into()),
        _ => crate::spelling::flag(option),
    };
    error.describe(&spell).into()
}

/// Writes the CA's files, and returns their names.
fn write(args: &CaNewArgs, ca: &Authority, key_file: Option<Zeroizing<String>>) -> Result<String, Error> {
    files::create_folder(&args.out)?;
    let (certificate_path, key_path) = (args.out.join("ca.crt"), args.out.join("ca.key"));
    let _lock = files::lock_folder(&args.out)?;
    let stage = |path: &PathBuf, content: &str, readers| {
        files::check_apart(path, args.parent.files().chain(&args.key).chain(&args.key_password_file))?;
        Staged::new(path, content.as_bytes(), readers, args.force).map(|file| (path.clone(), file))
    };
    let Some(key_file) = key_file else {
        let belongs = |file: &[u8]| read_subject_key(file, None, &AwsLc).is_ok_and(|key| key == *ca.public_key());
        let is_given = args.key.as_deref().is_some_and(|given| files::is_same_file(given, &key_path));
        if !is_given && files::read_if_there(&key_path)?.is_some_and(|file| !belongs(&file)) {
            return Err(format!("{} would not belong to the new ca.crt: move it away", key_path.display()).into());
        }
        stage(&certificate_path, &ca.chain_pem(), Readers::Everyone)?.1.commit(args.force)?;
        return Ok(certificate_path.display().to_string());
    };
    let staged = vec![
        stage(&key_path, &key_file, Readers::Owner)?,
        stage(&certificate_path, &ca.chain_pem(), Readers::Everyone)?,
    ];
    if args.force && key_path.exists() && certificate_path.exists() {
        files::replace_together(staged)?;
    } else {
        staged.into_iter().try_for_each(|(_, file)| file.commit(args.force))?;
    }
    Ok(format!("{} and {}", certificate_path.display(), key_path.display()))
}
