//! The calls that look over a whole cluster or folder. The table in [`calls`](super::calls) documents them.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem::take;
use core::time::Duration;

use serde::{Deserialize, Serialize};

use super::host::Host;
use crate::approval::NodeRules;
use crate::doctor::{self, ApiServer, Cluster, CommandFlags, StuckRequest};
use crate::error::InputError;
use crate::inventory::{self, Admins, Entry};
use crate::read::{File, inspect_certificate};
use crate::release::KubernetesVersion;
use crate::report::{Code, Finding};
use crate::rules::Policy;
use crate::time::Timestamp;

/// The options for diagnosing a cluster's requests.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct DiagnoseOptions {
    /// The policy of the cluster's custom signers, to judge their requests by.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::schema::PolicyFile>"))]
    pub policy: Option<File>,
    /// A request that has waited for less is not stuck. The default is one minute.
    #[serde(rename = "olderThanSeconds", deserialize_with = "crate::time::seconds")]
    pub older_than: Option<Duration>,
    /// The version that the API server reports, such as `v1.34.2`. Without it, some diagnoses are only guesses.
    pub kubernetes_version: Option<String>,
    /// The certificate that the API server presents. Without it, no rules are tried on kubelets' serving requests.
    pub api_server_certificate: Option<File>,
    /// The rules to try on kubelets' serving requests. Without a range, they are derived from the Nodes.
    #[serde(rename = "..")]
    pub node_rules: NodeRules,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// The stuck requests of a cluster.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Checkup {
    /// The stuck requests, ordered by cause and then from the oldest. Each is a line of `csrkit doctor -o json`.
    pub stuck: Vec<StuckRequest>,
    /// One message for each thing that could not be looked at. Requests may be stuck, or misjudged, because of it.
    pub unchecked: Vec<String>,
    /// A warning if the answers may be wrong for the cluster's release.
    pub findings: Vec<Finding>,
    /// How many requests have their certificate.
    pub issued: usize,
    /// How many have no certificate, but are too young to be stuck.
    pub young: usize,
    /// Whether no request is stuck, and nothing is unchecked.
    pub ok: bool,
}

/// The options for listing certificates.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", default)]
pub struct InventoryOptions {
    /// Warn of a certificate that ends within this time. The default is 30 days.
    #[serde(rename = "warnSeconds", deserialize_with = "crate::time::seconds")]
    pub warn: Option<Duration>,
    /// The time to use in place of the clock.
    pub now: Option<Timestamp>,
}

/// The argument of `inventory`, as a binding has sorted it by its language's types.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct InventoryInputs {
    /// The files. The field has the argument's name, which errors repeat.
    pub inputs: Vec<File>,
    /// The path of each file, if they came as a mapping.
    pub paths: Option<Vec<String>>,
    /// The Kubernetes objects, written as JSON.
    pub objects: Option<File>,
}

/// The certificates of some files and objects.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Inventory {
    /// Each certificate in each of its places, the soonest end first. Each is a line of `csrkit inventory -o json`.
    pub certificates: Vec<Entry>,
    /// What may hold a certificate and cannot be read, each with where it is.
    pub unreadable: Vec<String>,
    /// One message for each check that was left out, so that a warning may be missing.
    pub unchecked: Vec<String>,
    /// Whether every certificate is valid now, no key that was compared is another's, and nothing is unreadable.
    pub ok: bool,
}

pub fn diagnose<R>(objects: File, options: DiagnoseOptions, host: Host<R>) -> Result<Checkup, InputError> {
    let policy = options.policy.map(|file| file.parse(Policy::read).map_err(|error| error.with_option("policy")));
    let settings = doctor::DiagnoseOptions {
        now: host.now(options.now)?,
        older_than: options.older_than.unwrap_or(doctor::DEFAULT_OLDER_THAN),
        policy: policy.transpose()?,
        node_rules: options.node_rules,
    };
    // These two are used only for some requests, but a mistake in them should show at once.
    let mut server = ApiServer::default();
    if let Some(version) = &options.kubernetes_version {
        version.parse::<KubernetesVersion>()?;
        server.version = Some(version);
    }
    if let Some(file) = &options.api_server_certificate {
        file.parse(inspect_certificate).map_err(|error| error.with_option("apiServerCertificate"))?;
        server.certificate = Some(file.content()?);
    }
    let cluster = objects.parse(|file| Cluster::from_objects(file, server, &settings).map_err(unusable_objects))?;
    let doctor::Checkup { stuck, gaps, caveat, issued, young, .. } =
        doctor::diagnose(cluster, &settings, host.crypto, &|_, _| {});
    Ok(Checkup {
        ok: stuck.is_empty() && gaps.is_empty(),
        stuck: stuck.into_iter().map(|diagnosis| diagnosis.with_help(&CommandFlags::default())).collect(),
        unchecked: gaps,
        findings: caveat.into_iter().collect(),
        issued,
        young,
    })
}

pub fn inventory<R>(
    inputs: InventoryInputs,
    options: InventoryOptions,
    host: Host<R>,
) -> Result<Inventory, InputError> {
    let warn = options.warn.unwrap_or(inventory::DEFAULT_WARN);
    let mut found = inventory::Inventory::new(host.now(options.now)?, warn, Admins::default(), host.crypto);
    let mut unchecked = Vec::new();
    // The objects come first, since they say who the admins are.
    if let Some(objects) = &inputs.objects {
        unchecked = objects.parse(|file| found.add_given_objects(file).map_err(unusable_objects))?;
    }
    let is_folder = inputs.paths.is_some();
    let mut paths = inputs.paths.into_iter().flatten();
    let mut files = BTreeMap::new();
    for (number, file) in (1..).zip(inputs.inputs) {
        files.insert(paths.next().or_else(|| file.name.clone()).unwrap_or_else(|| format!("file {number}")), file);
    }
    // An empty list may come from a pattern that matched no file, which must not pass for healthy.
    if !found.add_given_files(&files, is_folder) && (is_folder || files.is_empty() && inputs.objects.is_none()) {
        found.note_empty("inputs", is_folder);
    }

    unchecked.extend(found.describe_uncompared_keys());
    let unreadable = take(&mut found.unreadable);
    let certificates = Vec::from_iter(found.into_entries());
    let stops_it_working = |finding: &Finding| {
        finding.is_error() || matches!(finding.kind, Code::CertificateNotYetValid | Code::KeyMismatch)
    };
    let ok = unreadable.is_empty() && !certificates.iter().flat_map(|entry| &entry.findings).any(stops_it_working);
    Ok(Inventory { certificates, unreadable, unchecked, ok })
}

fn unusable_objects(error: InputError) -> InputError {
    error.prefixed("the list of objects cannot be used: ")
}
