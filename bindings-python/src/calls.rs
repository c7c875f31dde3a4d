//! The core's calls that take and give plain values.

use csrkit::ffi;
use pyo3::prelude::*;

use crate::outcome::{HOST, detached};
use crate::value::{read, read_options};

/// Exports each under its name in the core. The arguments have the names that Python's errors use.
macro_rules! export {
    ($($call:ident($($argument:ident),*);)*) => {
        $(
            #[pyfunction]
            fn $call<'py>(py: Python<'py>, $($argument: &Bound<'py, PyAny>),*) -> PyResult<Bound<'py, PyAny>> {
                $(let $argument = read($argument, stringify!($argument))?;)*
                detached(py, || Ok(ffi::$call($($argument,)* HOST)?))
            }
        )*

        pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($call, module)?)?;)*
            module.add_function(wrap_pyfunction!(create_request, module)?)
        }
    };
}

export! {
    bundle(files, options);
    ca_rotate(folder, options);
    contains_private_key(data);
    create_ca(common_name, key, options);
    describe_duration(duration);
    generate_key(key_type);
    inspect_certificate(data);
    inspect_contents(data);
    inspect_kubeconfig(data);
    inspect_revocation_list(data);
    key_types();
    missing_from(template, cert);
    node_serving_template(name, addresses, options);
    node_template(name);
    parse_duration(text);
    pki_check(folder, options);
    pki_init(folder, options);
    pki_renew(folder, options);
    pki_rotate(folder, options);
    pki_sign(folder, cas, options);
    printable(text);
    renewal_time(cert, options);
    revoke(ca_cert, ca_key, options);
    rewrite_policy(data);
    rewrite_requests(data);
    sensitive_kind(data);
    to_cluster_trust_bundle(pem, options);
    to_kubeconfig(cert, key, server, options);
    to_secret(cert, key, name, options);
    usage_names();
    verify(cert, ca_bundle, options);
}

#[pyfunction]
fn create_request<'py>(
    template: &Bound<'py, PyAny>,
    key: &Bound<'py, PyAny>,
    options: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = template.py();
    let template = read(template, "template")?;
    let key = read(key, "key")?;
    let options = read_options(options)?;
    detached(py, || Ok(ffi::create_request(template, key, options, HOST)?))
}
