//! Lists the narrower forms of some calls' options, by which a type checker tells their overloads apart.

pub(crate) struct Overload {
    pub(crate) name: &'static str,
    pub(crate) doc: &'static str,
    /// The options that this is a form of.
    pub(crate) options: &'static str,
    pub(crate) required: &'static [&'static str],
    pub(crate) omitted: &'static [&'static str],
}

pub(crate) const OVERLOADS: [Overload; 4] = [
    Overload {
        name: "NewKeyIssueOptions",
        doc: "`IssueOptions` without a `key`, so that a new one is made.",
        options: "IssueOptions",
        required: &[],
        omitted: &["key"],
    },
    Overload {
        name: "KeyFunctionNewCaOptions",
        doc: "`NewCaOptions` for a key function, which needs its `public_key`.",
        options: "NewCaOptions",
        required: &["publicKey"],
        omitted: &[],
    },
    Overload {
        name: "SignerRequestOptions",
        doc: "`RequestOptions` with a `signer`.",
        options: "RequestOptions",
        required: &["signer"],
        omitted: &[],
    },
    Overload {
        name: "KeyFunctionRequestOptions",
        doc: "`RequestOptions` with a `signer`, for a key function, which needs its `public_key`.",
        options: "RequestOptions",
        required: &["publicKey", "signer"],
        omitted: &[],
    },
];
