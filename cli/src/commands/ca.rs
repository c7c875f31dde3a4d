//! `csrkit ca new`.

use std::path::PathBuf;

use csrkit::{Authority, Timestamp};
use csrkit_store::files::{self, Readers, Staged};
use getrandom::SysRng;

use crate::args::CaNewArgs;
use crate::error::CommandResult;
use crate::output::Output;
use crate::view::Screen;

pub(crate) fn run(args: &CaNewArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let parent = args.parent.load()?;
    let key = args.key.generate()?;
    let ca = match &parent {
        Some((parent, own_key)) => {
            parent.create_intermediate(own_key, &args.cn, args.duration, key.public_key(), now, &mut SysRng)?
        }
        None => Authority::create(&args.cn, args.duration, &key, now, &mut SysRng)?,
    };

    files::create_folder(&args.out)?;
    let certificate_path = args.out.join("ca.crt");
    let key_path = args.out.join("ca.key");
    let _lock = files::lock_folder(&args.out)?;
    let stage = |path: &PathBuf, content: &str, readers| {
        files::check_apart(path, args.parent.files())?;
        Staged::new(path, content.as_bytes(), readers, args.force).map(|file| (path.clone(), file))
    };
    let staged = vec![
        stage(&key_path, &key.to_pem(), Readers::Owner)?,
        stage(&certificate_path, &ca.chain_pem(), Readers::Everyone)?,
    ];
    if args.force && key_path.exists() && certificate_path.exists() {
        files::replace_together(staged)?;
    } else {
        staged.into_iter().try_for_each(|(_, file)| file.commit(args.force))?;
    }

    let parent = parent.map(|(parent, _)| parent);
    let with_parent = if parent.as_ref().is_some_and(|parent| parent.not_after() == ca.not_after()) {
        ", with its issuer"
    } else {
        ""
    };
    let facts = [
        ("subject", ca.subject()),
        ("issuer", parent.map(|parent| parent.subject()).unwrap_or_default()),
        ("ends", format!("{}{with_parent}", ca.not_after())),
    ];
    output.note(
        &Screen::stderr().done(&format!("wrote {} and {}", certificate_path.display(), key_path.display()), facts),
    );
    Ok(())
}
