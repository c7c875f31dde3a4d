//! Translates the core's option names into this command's flags.

use std::ffi::OsStr;
use std::sync::OnceLock;

/// The flags whose field is not named after their option.
const OTHER_NAMES: [(&str, &str); 9] = [
    ("caDurationSeconds", "ca-duration"),
    ("cas", "ca-dir"),
    ("dnsNames", "dns"),
    ("durationSeconds", "duration"),
    ("expirationSeconds", "duration"),
    ("maxDurationSeconds", "max-duration"),
    ("maxDurationSeconds", "cluster-signing-duration"),
    ("password", "ca-key-password-file"),
    ("replace", "force"),
];

/// The arguments of the command that is running.
static FLAGS: OnceLock<Vec<clap::Arg>> = OnceLock::new();

pub(crate) fn learn_flags(mut command: &clap::Command, mut matches: &clap::ArgMatches) {
    while let Some((name, inner)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        command = subcommand;
        matches = inner;
    }
    FLAGS.get_or_init(|| command.get_arguments().cloned().collect());
}

/// Returns the name of the argument's field in camel case, which is how the core names an option.
pub(crate) fn option_name(arg: &clap::Arg) -> String {
    let mut words = arg.get_id().as_str().split('_');
    let first = words.next().unwrap_or_default().to_string();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

/// Returns None if the running command has no such flag, so that no message asks for one that would be rejected.
pub(crate) fn flag(option: &str) -> Option<String> {
    let is_for_option = |arg: &&clap::Arg| {
        option_name(arg) == option || arg.get_long().is_some_and(|long| OTHER_NAMES.contains(&(option, long)))
    };
    FLAGS.get()?.iter().filter(is_for_option).find_map(clap::Arg::get_long).map(|long| format!("--{long}"))
}

/// Writes a flag and its value for a suggested command, after a space. Returns nothing if there is no value.
pub(crate) fn argument(flag: &str, value: Option<impl AsRef<OsStr>>) -> String {
    value.map(|value| csrkit::doctor::argument(flag, &value.as_ref().to_string_lossy())).unwrap_or_default()
}
