//! A pod's names. They come from the policy, the Pod and its Services, and never from the request.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::limits::{POD_NAME_BYTES, POD_SERVICES};
use crate::objects::{Pod, Service};
use crate::report::{Code, Finding};
use crate::rules::policy::{Kind, PodRules, Policy, Slot, Template};
use crate::text::quoted;
use crate::x509::{AltNames, Name};

/// The most that DER adds to a name.
const NAME_HEADER_BYTES: usize = 4;

#[derive(Default)]
pub(crate) struct PodNames {
    common_name: String,
    pub(crate) alt_names: AltNames,
    /// The names that depend on a Service, each with the name of that Service.
    pub(crate) by_service: BTreeMap<String, String>,
    /// Whether a Service that is made later would add a name.
    pub(super) lacks_service: bool,
    pub(super) warnings: Vec<Finding>,
}

impl PodNames {
    /// Fails if they do not fit into a certificate. Leaving some out would break their clients silently.
    pub(crate) fn derive(rules: &PodRules, pod: &Pod, related: &[&Service]) -> Result<Self, Box<Finding>> {
        let (mut services, mut others) = (Vec::new(), Vec::new());
        let names_each_service = rules.needs(&[Slot::Service]);
        for service in related {
            if !service.selects(pod) {
                others.push(service.name());
            } else if names_each_service && services.len() == POD_SERVICES {
                return Err(too_many(&format!("more than {POD_SERVICES} Services select the Pod")).into());
            } else {
                services.push(service);
            }
        }
        let has_domain = services.iter().any(|service| service.is_headless && service.name == pod.subdomain());
        let mut names = Self::default();
        let mut seen = BTreeSet::new();
        let mut bytes = 0;
        for template in &rules.templates {
            let each: Vec<&str> =
                if template.has(Slot::Service) { services.iter().map(|one| &*one.name).collect() } else { [""].into() };
            for service in each {
                let value_of = |slot| value(slot, pod, service, has_domain);
                if let Some(name) =
                    template.fill(value_of).filter(|name| seen.insert((template.kind as u8, name.clone())))
                {
                    let owner = name.as_deref().ok().and_then(|name| service_called(name, pod));
                    let is_taken = !template.is_literal()
                        && owner.is_some_and(|owner| owner != service && others.contains(&owner));
                    let name = if is_taken { Err("it is that of a Service that does not select it") } else { name };
                    if let Ok(name) = &name
                        && template.depends_on_services()
                    {
                        let service = if service.is_empty() { pod.subdomain() } else { service };
                        names.by_service.insert(name.clone(), service.into());
                    }
                    bytes += name.as_ref().map_or(0, |name| name.len() + NAME_HEADER_BYTES);
                    if bytes > POD_NAME_BYTES {
                        let (count, limit) = (services.len(), POD_NAME_BYTES >> 10);
                        let cause =
                            format!("{count} Services select the Pod, and its names take more than {limit} KiB");
                        return Err(too_many(&cause).into());
                    }
                    names.add(template, name);
                }
            }
        }

        let lacks_domain =
            !pod.subdomain().is_empty() && !has_domain && rules.needs(&[Slot::Hostname, Slot::Subdomain]);
        names.lacks_service = lacks_domain || services.is_empty() && names_each_service;
        if names.lacks_service {
            let which =
                if lacks_domain { format!("headless Service {}", quoted(pod.subdomain())) } else { "Service".into() };
            names.warnings.push(Code::ServiceMissing.warning(
                "subjectAltName.dnsNames",
                format!("no {which} selects the Pod yet, so its certificate lacks such a name until a renewal"),
                "create the Service, or give it beside the request",
            ));
        }
        Ok(names)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.common_name.is_empty() && self.alt_names.is_empty()
    }

    pub(super) fn subject(&self) -> Name {
        Name::new(&self.common_name, &[])
    }

    fn add(&mut self, template: &Template, name: Result<String, &str>) {
        match (name, template.kind) {
            (Ok(name), Kind::Dns) => self.alt_names.dns.push(name),
            (Ok(name), Kind::Uri) => self.alt_names.uris.push(name),
            (Ok(name), _) => self.common_name = name,
            (Err(why), kind) => self.warnings.push(Code::NameWithheld.warning(
                if kind == Kind::Subject { "subject.commonName" } else { "subjectAltName" },
                format!("the template {} gives this Pod no name, since {why}", quoted(&template.text)),
                "rename the Pod, its account or its Service, or change the template",
            )),
        }
    }
}

impl Policy {
    /// Returns the Services that a template such as `{pod}-admin.{namespace}.svc` names. A signer must be given those
    /// that exist, beside the ones that [concern](Service::concerns) the Pod, so that it can withhold their names.
    #[doc(hidden)]
    pub fn composed_service_names(&self, pod: &Pod, concerning: &[&Service]) -> Vec<String> {
        self.pod_rules().flat_map(|rules| composed_service_names(rules, pod, concerning)).collect()
    }
}

/// Returns the Services that the templates may name, beyond those that [concern](Service::concerns) the Pod.
pub(super) fn composed_service_names(rules: &PodRules, pod: &Pod, concerning: &[&Service]) -> Vec<String> {
    let mut found = Vec::new();
    for template in rules.templates.iter().filter(|template| template.composes_service_name()) {
        let count = if template.has(Slot::Service) { concerning.len() } else { 1 };
        for index in 0..count {
            let service = concerning.get(index).map_or("", |service| service.name());
            if let Some(Ok(name)) = template.fill(|slot| value(slot, pod, service, true))
                && let Some(owner) = service_called(&name, pod)
            {
                found.push(owner.into());
            }
        }
    }
    found
}

fn value<'a>(slot: Slot, pod: &'a Pod, service: &'a str, has_domain: bool) -> &'a str {
    match slot {
        Slot::Namespace => pod.namespace(),
        Slot::ServiceAccount => pod.service_account(),
        Slot::Pod => pod.name(),
        Slot::Node => pod.node(),
        Slot::Service => service,
        Slot::Hostname if has_domain => pod.hostname(),
        Slot::Subdomain if has_domain => pod.subdomain(),
        Slot::Hostname | Slot::Subdomain => "",
    }
}

/// The Service of the Pod's namespace that would have this DNS name.
fn service_called<'a>(name: &'a str, pod: &Pod) -> Option<&'a str> {
    let mut labels = name.split('.');
    let service = labels.next()?;
    (labels.next() == Some(pod.namespace()) && labels.next() == Some("svc")).then_some(service)
}

/// The remedy is in the message too, since an Event shows only that.
fn too_many(cause: &str) -> Finding {
    Code::PodNamesTooMany.error(
        "subjectAltName",
        format!("{cause}, which is too many for a certificate that TLS peers accept: delete Services, or narrow their selectors"),
        "have fewer Services select the Pod, or give the policy fewer templates with {service}",
    )
}
