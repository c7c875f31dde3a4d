//! Translates the core's option names into this command's flags.

use std::sync::OnceLock;

/// The flags that are not simply their option's name with dashes.
const OTHER_NAMES: [(&str, &str); 16] = [
    ("allowedCommonNames", "allowed-cn"),
    ("allowedHostnames", "allowed-hostname"),
    ("caDurationSeconds", "ca-duration"),
    ("cas", "ca-dir"),
    ("dnsNames", "dns"),
    ("durationSeconds", "duration"),
    ("expirationSeconds", "duration"),
    ("maxDurationSeconds", "max-duration"),
    ("maxDurationSeconds", "cluster-signing-duration"),
    ("nodeDnsNames", "node-dns-name"),
    ("nodeIpExcludes", "node-ip-exclude"),
    ("nodeIpRanges", "node-ip-range"),
    ("password", "ca-key-password-file"),
    ("replace", "force"),
    ("serials", "serial"),
    ("usages", "usage"),
];

/// The long flags of the command that is running.
static FLAGS: OnceLock<Vec<String>> = OnceLock::new();

pub(crate) fn learn_flags(mut command: &clap::Command, mut matches: &clap::ArgMatches) {
    while let Some((name, inner)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        command = subcommand;
        matches = inner;
    }
    FLAGS.get_or_init(|| command.get_arguments().filter_map(clap::Arg::get_long).map(String::from).collect());
}

/// Returns None if the running command has no such flag, so that no message asks for one that would be rejected.
pub(crate) fn flag(option: &str) -> Option<String> {
    let dashed: String =
        option.chars().flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase())).collect();
    let others = OTHER_NAMES.iter().filter(|(name, _)| *name == option).map(|(_, flag)| *flag);
    let known = FLAGS.get()?;
    others.chain([dashed.as_str()]).find(|flag| known.iter().any(|long| long == flag)).map(|flag| format!("--{flag}"))
}
