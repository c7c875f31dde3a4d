//! Prints one generated file of the bindings, from the core's table of calls and the schemas of its types.
//! `make types` formats the files and puts them in place.

mod model;
mod python;
mod python_calls;
mod python_overloads;
mod python_types;
mod typescript;

use std::process::ExitCode;

use csrkit::ffi;
use csrkit::ffi::calls::*;
use model::{Api, Call, Collector};

const HEADER: &str = "@generated from the core by `make types`. Change the core instead.";

fn main() -> ExitCode {
    let api = describe_api();
    let file = std::env::args().nth(1).unwrap_or_default();
    let text = match file.as_str() {
        "generated.ts" => typescript::types(&api),
        "calls.generated.ts" => typescript::calls(&api),
        "_results.py" => python::results(&api),
        "_options.py" => python::options(&api),
        "_option_converters.py" => python::option_converters(&api),
        "_irregular_names.py" => python::irregular_names(&api),
        "_calls.py" => python_calls::wrappers(&api),
        "_native_calls.pyi" => python_calls::stubs(&api),
        "__init__.py" => python_calls::exports(&api),
        _ => {
            eprintln!("usage: csrkit-typegen NAME, where NAME is that of a file in make/types.mk");
            return ExitCode::FAILURE;
        }
    };
    print!("{} {HEADER}\n{text}", if file.ends_with(".ts") { "//" } else { "#" });
    ExitCode::SUCCESS
}

fn describe_api() -> Api {
    let mut types = Collector::new();
    macro_rules! describe {
        ($($(#[doc = $doc:literal])* fn $call:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
            vec![$(Call {
                name: stringify!($call),
                doc: model::paragraphs(&[$($doc),*]),
                arguments: vec![$(types.field::<$type>(stringify!($argument), stringify!($type))),*],
                result: types.field::<$result>("result", stringify!($result)),
            }),*]
        };
    }
    let calls = csrkit::with_plain_calls!(describe);

    // The calls on requests and keys are wrapped by hand. Their types bring along every type that they hold.
    types.add::<csrkit::ApprovalDecision>();
    types.add::<csrkit::Certificate>();
    types.add::<csrkit::ErrorCode>();
    types.add::<csrkit::NewRequest>();
    types.add::<csrkit::PlainRequest>();
    types.add::<csrkit::RevocationList>();
    types.add_options::<ffi::ApprovalOptions>("ApprovalOptions");
    types.add_options::<ffi::AuthorityOptions>("AuthorityOptions");
    types.add_options::<csrkit::Options>("CheckOptions");
    types.add_options::<ffi::IssueOptions>("IssueOptions");
    types.add_options::<ffi::NewCaOptions>("NewCaOptions");
    types.add_options::<ffi::RequestOptions>("RequestOptions");
    types.add_options::<ffi::RevokeOptions>("RevokeOptions");
    types.add_options::<ffi::SignManifestOptions>("SignManifestOptions");
    types.add_options::<ffi::SignManyOptions>("SignManyOptions");
    types.add_options::<csrkit::Options>("SignOptions");
    types.add_options::<ffi::ThrowawayOptions>("ThrowawayOptions");
    types.finish(calls)
}
