//! The schemas of the types that derive none.
//!
//! Each has only a `format`, which the generator of the bindings' types spells for each language.

/// Gives a type such a schema.
macro_rules! format_of {
    ($type:ty, $format:literal) => {
        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> alloc::borrow::Cow<'static, str> {
                $format.into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "format": $format })
            }
        }
    };
}

pub(crate) use format_of;

/// These stand for text or bytes that have a type of their own in the bindings.
pub(crate) struct Bytes;
pub(crate) struct CaChain;
pub(crate) struct OptionName;
pub(crate) struct PolicyFile;
pub(crate) struct SignerName;
pub(crate) struct Usage;

format_of!(Bytes, "bytes");
format_of!(CaChain, "caChain");
format_of!(OptionName, "option");
format_of!(PolicyFile, "policyFile");
format_of!(SignerName, "signer");
format_of!(Usage, "usage");
