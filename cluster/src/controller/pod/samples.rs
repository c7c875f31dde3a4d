//! Objects for the unit tests.

use csrkit::objects::{Pod, Service};
use serde_json::{Value, from_value, json};

pub(super) fn pod(namespace: &str, name: &str, labels: Value) -> Pod {
    let metadata = json!({ "namespace": namespace, "name": name, "labels": labels });
    from_value(json!({ "metadata": metadata, "status": { "phase": "Running" } })).unwrap()
}

pub(super) fn service(namespace: &str, name: &str, selector: Value) -> Service {
    let metadata = json!({ "namespace": namespace, "name": name });
    from_value(json!({ "metadata": metadata, "spec": { "selector": selector } })).unwrap()
}

pub(super) fn labels(count: usize) -> Value {
    Value::from_iter((0..count).map(|number| (format!("l{number}"), "")))
}
