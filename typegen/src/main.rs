//! Prints one file of the bindings' types, from the schemas of the core's. `make types` puts them in place.

mod model;
mod python;
mod typescript;

use std::process::ExitCode;

use csrkit::ffi;
use model::{Record, Types};

const HEADER: &str = "@generated from the core's types by `make types`. Change those instead.";

fn main() -> ExitCode {
    let types = results();
    let text = match std::env::args().nth(1).as_deref() {
        Some("typescript") => format!("// {HEADER}\n{}", typescript::file(&types, &options())),
        Some("python-results") => format!("# {HEADER}\n{}", python::results(&types)),
        Some("python-options") => format!("# {HEADER}\n{}", python::options(&options())),
        _ => {
            eprintln!("usage: csrkit-typegen typescript|python-results|python-options");
            return ExitCode::FAILURE;
        }
    };
    print!("{text}");
    ExitCode::SUCCESS
}

/// Whatever these hold comes with them.
fn results() -> Types {
    let mut generator = model::generator().for_serialize().into_generator();
    generator.subschema_for::<csrkit::ApprovalDecision>();
    generator.subschema_for::<csrkit::Bundle>();
    generator.subschema_for::<csrkit::Certificate>();
    generator.subschema_for::<csrkit::ErrorCode>();
    generator.subschema_for::<csrkit::KeyType>();
    generator.subschema_for::<csrkit::KubeconfigInfo>();
    generator.subschema_for::<csrkit::Unreadable>();
    generator.subschema_for::<csrkit::NewRequest>();
    generator.subschema_for::<csrkit::PkiAudit>();
    generator.subschema_for::<csrkit::PkiPlan>();
    generator.subschema_for::<csrkit::Purpose>();
    generator.subschema_for::<csrkit::RevocationList>();
    generator.subschema_for::<csrkit::SensitiveKind>();
    generator.subschema_for::<csrkit::Template>();
    generator.subschema_for::<csrkit::Verification>();
    Types::new(generator.definitions())
}

fn options() -> Vec<Record> {
    vec![
        Record::of_options::<ffi::ApprovalOptions>("ApprovalOptions"),
        Record::of_options::<ffi::AuthorityOptions>("AuthorityOptions"),
        Record::of_options::<ffi::BundleOptions>("BundleOptions"),
        Record::of_options::<csrkit::Options>("CheckOptions"),
        Record::of_options::<ffi::ClusterTrustBundleOptions>("ClusterTrustBundleOptions"),
        Record::of_options::<ffi::KubeconfigOptions>("KubeconfigOptions"),
        Record::of_options::<ffi::SignManyOptions>("SignManyOptions"),
        Record::of_options::<ffi::NewCaOptions>("NewCaOptions"),
        Record::of_options::<ffi::NodeServingOptions>("NodeServingOptions"),
        Record::of_options::<ffi::PkiCheckOptions>("PkiCheckOptions"),
        Record::of_options::<ffi::Issuing<csrkit::PkiInitOptions>>("PkiInitOptions"),
        Record::of_options::<ffi::Issuing<csrkit::PkiRenewOptions>>("PkiRenewOptions"),
        Record::of_options::<ffi::Issuing<csrkit::PkiSignOptions>>("PkiSignOptions"),
        Record::of_options::<ffi::RenewalTimeOptions>("RenewalTimeOptions"),
        Record::of_options::<ffi::RequestOptions>("RequestOptions"),
        Record::of_options::<ffi::RevokeOptions>("RevokeOptions"),
        Record::of_options::<ffi::Issuing<csrkit::RotateOptions>>("RotateOptions"),
        Record::of_options::<ffi::SecretOptions>("SecretOptions"),
        Record::of_options::<ffi::SignManifestOptions>("SignManifestOptions"),
        Record::of_options::<ffi::SignOptions>("SignOptions"),
        Record::of_options::<ffi::ThrowawayOptions>("ThrowawayOptions"),
        Record::of_options::<ffi::VerifyOptions>("VerifyOptions"),
    ]
}
