//! Running a kubeconfig's exec plugin. Its output holds credentials, so no error repeats it.

use std::io::{self, ErrorKind, IsTerminal};
use std::process::Stdio;

use csrkit::Zeroizing;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

#[derive(Deserialize)]
struct ExecCredential {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub(crate) token: Option<String>,
    pub(crate) client_certificate_data: Option<String>,
    pub(crate) client_key_data: Option<String>,
    pub(crate) expiration_timestamp: Option<Time>,
}

pub(crate) async fn run(plugin: &ExecConfig) -> Result<Status, String> {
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

    let child = Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        // A person must see a prompt to log in, but a log must not get whatever else a plugin prints.
        .stderr(if io::stderr().is_terminal() { Stdio::inherit() } else { Stdio::null() })
        .kill_on_drop(true)
        .spawn();
    let output = async { child?.wait_with_output().await }.await.map_err(|error| match &plugin.install_hint {
        Some(hint) if error.kind() == ErrorKind::NotFound => format!("there is no exec plugin {program}: {hint}"),
        _ => format!("the exec plugin {program} cannot be run: {error}"),
    })?;
    let printed = Zeroizing::new(output.stdout);
    if !output.status.success() {
        return Err(format!(
            "the exec plugin {program} failed with {}; run it in a terminal to see why",
            output.status
        ));
    }
    let credential: ExecCredential = serde_saphyr::from_slice(&printed)
        .map_err(|_| format!("the exec plugin {program} printed no ExecCredential with a status"))?;
    Ok(credential.status)
}
