//! Running a kubeconfig's exec plugin. Its output holds credentials, so no error repeats it.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal};
use std::process::{Command, Stdio};
use std::time::Duration;

use csrkit::Timestamp;
use csrkit_store::process::{Children, Failure, Process};
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

const V1: &str = "client.authentication.k8s.io/v1";
const V1BETA1: &str = "client.authentication.k8s.io/v1beta1";
/// This leaves a person time to log in with a browser. Without a terminal, nobody could stop a plugin that hangs.
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExecCredential {
    api_version: Option<String>,
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub(crate) token: Option<String>,
    pub(crate) client_certificate_data: Option<String>,
    pub(crate) client_key_data: Option<String>,
    pub(crate) expiration_timestamp: Option<Timestamp>,
}

/// Checks a plugin's entry as kubectl does, even if the plugin will not be run.
pub(super) fn check(plugin: &ExecConfig) -> Result<(), &'static str> {
    match plugin.api_version.as_deref() {
        Some(V1) if plugin.interactive_mode.is_none() => Err("has an exec plugin with no interactiveMode"),
        Some(V1 | V1BETA1) => Ok(()),
        _ => Err("has an exec plugin whose apiVersion is not client.authentication.k8s.io/v1 or v1beta1"),
    }
}

pub(super) async fn run(plugin: &ExecConfig) -> Result<Status, String> {
    let program = plugin.command.as_deref().ok_or("the kubeconfig's exec plugin has no command")?;
    let is_interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && io::stdin().is_terminal();
    if plugin.interactive_mode == Some(ExecInteractiveMode::Always) && !is_interactive {
        return Err(format!("the exec plugin {program} needs a terminal, and standard input is none"));
    }
    let mut spec = json!({ "interactive": is_interactive });
    if let Some(cluster) = &plugin.cluster {
        spec["cluster"] = json!(cluster);
    }
    let info = json!({ "apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec });
    let variables = plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));

    let mut command = Command::new(program);
    command
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        // A person must see a prompt to log in, but a log must not get whatever else a plugin prints.
        .stderr(if io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::null() });
    let timeout = if is_interactive { Duration::MAX } else { TIMEOUT };
    // A plugin may prompt on /dev/tty even if stdin is a pipe. It may also leave a browser or an agent running.
    let has_terminal = is_interactive || File::open("/dev/tty").is_ok();
    let children = if has_terminal { Children::ShareTerminal } else { Children::KeepAfterExit };
    let output = Process { command, input: Vec::new(), timeout, children }.run().await;
    output.result.map_err(|failure| match (&failure, &plugin.install_hint) {
        (Failure::Start(error), Some(hint)) if error.kind() == ErrorKind::NotFound => {
            format!("there is no exec plugin {program}: {hint}")
        }
        (Failure::Status(_), _) => format!("the exec plugin {program} {failure}; run it in a terminal to see why"),
        _ => format!("the exec plugin {program} {failure}"),
    })?;
    let credential: ExecCredential = serde_saphyr::from_slice(&output.stdout)
        .map_err(|_| format!("the exec plugin {program} printed no ExecCredential with a status"))?;
    if credential.api_version != plugin.api_version {
        return Err(format!("the exec plugin {program} answers in another apiVersion than the kubeconfig names"));
    }
    Ok(credential.status)
}
