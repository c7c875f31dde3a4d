//! Neither `issue` nor claims get a name outside a CA's policy, on seeded random policies and templates.
//!
//! x509-cert reads each certificate, and the oracle below judges its names with none of the core's code.

use std::collections::BTreeMap;
use std::net::IpAddr;

use csrkit::{
    Authority, AwsLc, Certificate, Error, IssueOptions, Issued, KeyType, Options, Policy, Request, Signer, SigningKey,
    Template, Unsigned,
};
use der::Decode;
use getrandom::SysRng;
use serde_json::json;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use crate::common::*;
use crate::forge::{COMMON_NAME, ORGANIZATION};

const SEED: u64 = 1;
const CASES: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    CommonName,
    Organization,
    Dns,
    Uri,
    Email,
    Ip,
}

use Kind::*;

/// The patterns here have one capital in place of each of these.
const SPELLINGS: [(char, &str); 4] = [('A', "{claims.a}"), ('B', "{claims.b}"), ('U', "{username}"), ('W', r"\*")];
const PIECES: &[&str] = &["*", "A", "B", "U", "web", "web-*", "A-B", "ci-A", "*-U", "A*"];
const PLAIN_VALUES: &[&str] = &["shop", "bank", "a", "x-1"];
#[rustfmt::skip]
const HOSTILE_VALUES: &[&str] = &[
    "", ".", "..", "a.b", "shop.", "a/b", "../bank", "/", "*", "*.shop", "a*", r"\*", "a@b", "a@evil.org", "@", "a:1",
    ":", "%2f", "%2e%2e", "a?b", "a#b", r"a\b", "SHOP", "Shop", "system:masters", "System:Masters", "kubeadm:x",
    "kubernetes", "default", "kube-apiserver-kubelet-client", "a\0", "a\n", " shop", "shop ", "\u{a0}a", "é", "ſhop",
    "a\u{3002}b", "{claims.b}", "-",
];
/// Each range, with addresses inside it and just outside.
const RANGES: [(&str, &[&str], &[&str]); 4] = [
    ("10.0.0.0/8", &["10.0.0.0", "10.255.255.255", "::ffff:10.0.0.1"], &["9.255.255.255", "11.0.0.0", "::a00:1"]),
    ("192.0.2.128/25", &["192.0.2.128", "192.0.2.255"], &["192.0.2.127", "192.0.3.128", "::ffff:192.0.2.1"]),
    ("127.0.0.1/32", &["127.0.0.1"], &["127.0.0.2", "::1", "0.0.0.0"]),
    ("fd00::/16", &["fd00::1", "fd00:ffff::"], &["fd01::", "253.0.0.0", "::"]),
];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn value(&mut self) -> &'static str {
        if self.below(3) == 0 { self.pick(HOSTILE_VALUES) } else { self.pick(PLAIN_VALUES) }
    }

    fn pattern(&mut self, kind: Kind) -> String {
        let shapes: &[&str] = match kind {
            CommonName | Organization => &["_", "_", "team:_", "_.example.com", "system:_", "system:masters"],
            Dns => &["_", "_.example.com", "_._.svc", "W.example.com", "W._.example.com", "W._.svc", "W.*.example.com"],
            Uri => &["spiffe://example.com/_", "spiffe://example.com/ns/_/sa/_", "https://_.example.com/_", "a://_"],
            Email => &["_@example.com", "_@_.example.com", "ops@_"],
            Ip => return self.pick(&RANGES).0.into(),
        };
        let shape = self.pick(shapes);
        shape.chars().map(|c| if c == '_' { self.pick(PIECES).into() } else { c.to_string() }).collect()
    }

    /// A name that is what the pattern would give if it had no guards, or one edit away from that.
    fn name(&mut self, kind: Kind, pattern: &str, values: &BTreeMap<char, &str>) -> String {
        if let Some((_, inside, outside)) = RANGES.iter().find(|(range, ..)| kind == Ip && *range == pattern) {
            return if self.below(3) == 0 { self.pick(outside) } else { self.pick(inside) }.into();
        }
        let mut fill = |c| match c {
            '*' => self.value().into(),
            'W' => self.pick(&["*", "*", "*", "www", "*.*", "w*"]).into(),
            _ => values.get(&c).map_or(c.to_string(), |value| value.to_string()),
        };
        let name: String = pattern.chars().map(&mut fill).collect();
        match self.below(30) {
            0 => format!("*.{name}"),
            1 => format!("evil.{name}"),
            2 => name + self.pick(&[".evil.org", ".", "/..", "/x", "@evil.org", ":443", "#", "?x"]),
            3 => name.to_uppercase(),
            4 => name.replace("shop", "bank"),
            5 => name.replacen('.', "", 1),
            _ => name,
        }
    }
}

#[derive(Debug)]
struct Case {
    patterns: Vec<(Kind, String)>,
    /// The values of `A`, `B` and `U`.
    values: BTreeMap<char, &'static str>,
    template: Template,
}

impl Case {
    fn new(random: &mut Random) -> Self {
        let kinds = [CommonName, Organization, Dns, Dns, Uri, Email, Ip];
        let mut patterns = Vec::from_iter(kinds.map(|kind| (kind, random.pattern(kind))));
        let values = BTreeMap::from(['A', 'B', 'U'].map(|marker| (marker, random.value())));
        let mut template = Template::default();
        for _ in 0..=random.below(2) {
            let (kind, pattern) = &patterns[random.below(patterns.len())];
            let name = random.name(*kind, pattern, &values);
            match kind {
                CommonName => template.common_name = name,
                Organization => template.organizations.push(name),
                Dns => template.dns_names.push(name),
                Uri => template.uris.push(name),
                Email => template.email_addresses.push(name),
                Ip => template.ip_addresses.push(name),
            }
        }
        // Now and then the policy allows no name of a kind that is asked for.
        if random.below(5) == 0 {
            patterns.remove(random.below(patterns.len()));
        }
        patterns.push((CommonName, String::new()));
        Self { patterns, values, template }
    }

    fn patterns(&self, wanted: Kind) -> impl Iterator<Item = &str> {
        self.patterns.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, pattern)| pattern.as_str())
    }

    fn policy(&self) -> Policy {
        let spell =
            |c| SPELLINGS.iter().find(|(marker, _)| *marker == c).map_or(c.to_string(), |(_, text)| text.to_string());
        let list =
            |kind| Vec::from_iter(self.patterns(kind).map(|pattern| String::from_iter(pattern.chars().map(spell))));
        let signer = json!({
            "name": OWN_SIGNER,
            "usages": { "required": ["client auth"] },
            "commonNames": list(CommonName),
            "organizations": list(Organization),
            "dnsNames": list(Dns),
            "uris": list(Uri),
            "emailAddresses": list(Email),
            "ipAddresses": list(Ip),
        });
        Policy::from_json(&json!({ "version": 1, "signers": [signer] }).to_string()).unwrap()
    }

    fn options(&self) -> (IssueOptions, Options) {
        let claims = [("a", self.values[&'A']), ("b", self.values[&'B'])];
        let for_request = Options::new().signer(OWN_SIGNER).requester(self.values[&'U']).claims(claims);
        let mut direct = IssueOptions::default();
        direct.claims = for_request.claims.clone();
        direct.requester = for_request.requester.clone();
        (direct, for_request)
    }

    /// The oracle.
    fn allows(&self, kind: Kind, name: &str) -> bool {
        let is_clean = name.trim() == name && !name.contains(char::is_control);
        is_clean
            && self.patterns(kind).any(|pattern| match kind {
                Ip => is_in_range(pattern, name),
                _ if is_kubernetes_own(name) => pattern == name,
                CommonName | Organization => match pattern.split_once('.') {
                    // A common name may be taken for a host's, but a star in it may span labels.
                    Some((start, domain)) => name.strip_suffix(&format!(".{domain}")).is_some_and(|label| {
                        let last = start.chars().last().and_then(|marker| self.values.get(&marker));
                        self.fits(start, label) && last.is_none_or(|value| is_one_label(value))
                    }),
                    None => self.fits(pattern, name),
                },
                Dns => {
                    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.*".contains(c))
                        && self.fits_host(pattern, &name.to_lowercase())
                }
                Email => each_part('@', pattern, name, |index, pattern, part| {
                    // A star may span the labels of the domain.
                    self.fits(pattern, part) && (index == 0 || self.has_only_labels(pattern))
                }),
                Uri => {
                    !name.contains(['%', '\\', '?', '#', ' '])
                        && each_part('/', pattern, name, |index, pattern, part| match index {
                            2 => !part.contains([':', '@']) && self.fits_host(pattern, part),
                            _ => part != "." && part != ".." && self.fits(pattern, part),
                        })
                }
            })
    }

    fn fits_host(&self, pattern: &str, host: &str) -> bool {
        self.has_only_labels(pattern) && each_part('.', pattern, host, |_, pattern, label| self.fits(pattern, label))
    }

    fn has_only_labels(&self, pattern: &str) -> bool {
        pattern.chars().filter_map(|marker| self.values.get(&marker)).all(|value| is_one_label(value))
    }

    fn fits(&self, pattern: &str, text: &str) -> bool {
        let Some(first) = pattern.chars().next() else { return text.is_empty() };
        let continues = |start: &str| text.strip_prefix(start).is_some_and(|rest| self.fits(&pattern[1..], rest));
        match (first, self.values.get(&first)) {
            ('*', _) => (1..=text.len())
                .filter_map(|end| text.get(..end))
                .any(|start| !start.contains(['*', '@']) && continues(start)),
            ('W', _) => continues("*"),
            (_, Some(value)) => !value.is_empty() && continues(value),
            (_, None) => continues(&pattern[..1]),
        }
    }
}

/// Whether both texts have as many parts, and each pair fits.
fn each_part(separator: char, pattern: &str, text: &str, fits: impl Fn(usize, &str, &str) -> bool) -> bool {
    let (patterns, parts) = (pattern.split(separator), text.split(separator));
    patterns.clone().count() == parts.clone().count()
        && patterns.zip(parts).enumerate().all(|(index, (pattern, part))| fits(index, pattern, part))
}

fn is_one_label(value: &str) -> bool {
    !value.contains(['.', '*']) && value.to_ascii_lowercase() == value
}

fn is_privileged(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    lower.starts_with("system:") || lower.starts_with("kubeadm:") || name == "kube-apiserver-kubelet-client"
}

fn is_kubernetes_own(name: &str) -> bool {
    let api_server = ["kubernetes", "kubernetes.default", "kubernetes.default.svc", "*.default.svc"];
    is_privileged(name) || api_server.contains(&name.to_ascii_lowercase().as_str())
}

fn is_in_range(range: &str, address: &str) -> bool {
    let bits = |text: &str| match text.parse().unwrap() {
        IpAddr::V4(address) => format!("4{:032b}", address.to_bits()),
        IpAddr::V6(address) => format!("6{:0128b}", address.to_bits()),
    };
    let (network, length) = range.split_once('/').unwrap();
    bits(address).starts_with(&bits(network)[..=length.parse().unwrap()])
}

fn names_of(certificate: &Certificate) -> Vec<(Kind, String)> {
    let parsed = x509_cert::Certificate::from_der(&certificate.der()).unwrap();
    let content = parsed.tbs_certificate();
    let mut names = Vec::new();
    for attribute in content.subject().iter() {
        let kind = match attribute.oid.as_bytes() {
            COMMON_NAME => CommonName,
            ORGANIZATION => Organization,
            other => panic!("the subject has the attribute {other:?}"),
        };
        names.push((kind, String::from_utf8(attribute.value.value().into()).unwrap()));
    }
    for name in content.get_extension::<SubjectAltName>().unwrap().into_iter().flat_map(|(_, names)| names.0) {
        names.push(match name {
            GeneralName::DnsName(name) => (Dns, name.to_string()),
            GeneralName::UniformResourceIdentifier(uri) => (Uri, uri.to_string()),
            GeneralName::Rfc822Name(address) => (Email, address.to_string()),
            GeneralName::IpAddress(bytes) => match <[u8; 4]>::try_from(bytes.as_bytes()) {
                Ok(short) => (Ip, IpAddr::from(short).to_string()),
                Err(_) => (Ip, IpAddr::from(<[u8; 16]>::try_from(bytes.as_bytes()).unwrap()).to_string()),
            },
            other => panic!("the certificate has the name {other:?}"),
        });
    }
    names
}

#[test]
fn issue_and_a_request_get_the_same_names_and_none_outside_the_policy() {
    let (ca, ca_key) = Authority::throwaway(now(), &mut SysRng, &AwsLc).unwrap();
    let key = SigningKey::generate(KeyType::P256, &mut SysRng, &AwsLc).unwrap();
    let mut random = Random(SEED);
    let (mut issued, mut refused, mut wildcards) = (BTreeMap::<Kind, usize>::new(), 0, 0);
    for _ in 0..CASES {
        let case = Case::new(&mut random);
        let signer = Signer::new(ca.clone()).policy(case.policy());
        let (options, request_options) = case.options();
        let names = |unsigned: Unsigned<Issued>| names_of(&unsigned.sign(&ca_key, &mut SysRng).unwrap().certificate);
        let direct = signer.issue(&case.template, key.public_key(), &options, now(), &mut SysRng).map(names).ok();
        let by_request = || -> Result<_, Error> {
            let pem = case.template.prepare_request(key.public_key())?.sign(&key, &mut SysRng)?;
            let request = Request::from_pem(pem.as_bytes())?;
            Ok(signer.decide(&request, &request_options, now(), &mut SysRng, &AwsLc)?.into_unsigned()?)
        };
        // Only a request may get a certificate that names nobody.
        assert_eq!(direct, by_request().map(names).ok().filter(|names| !names.is_empty()), "{case:?}");

        refused += usize::from(direct.is_none());
        for (kind, name) in direct.unwrap_or_default() {
            assert!(case.allows(kind, &name), "{kind:?} {name:?} is outside the policy: {case:?}");
            *issued.entry(kind).or_default() += 1;
            wildcards += usize::from(kind == Dns && name.starts_with("*."));
        }
    }
    assert!((CASES / 4..CASES * 3 / 4).contains(&refused), "{refused} were refused");
    assert!(issued.len() == 6 && issued.values().all(|count| *count > CASES / 40), "{issued:?}");
    assert!(wildcards > CASES / 100, "{wildcards} wildcards");
}

#[test]
fn a_call_cannot_replace_the_policy_of_its_ca() {
    let (ca, key) = (load_ca("p256").0, new_key());
    let mut random = Random(SEED);
    let mut allowed_by_call = 0;
    for _ in 0..CASES / 20 {
        let (bound, case) = (Case::new(&mut random), Case::new(&mut random));
        let (mut options, _) = case.options();
        options.policy = Some(case.policy());
        let issue = |signer: Signer| signer.issue(&case.template, key.public_key(), &options, now(), &mut SysRng);
        allowed_by_call += usize::from(issue(Signer::new(ca.clone())).is_ok());
        let result = issue(Signer::new(ca.clone()).policy(bound.policy()));
        assert!(matches!(result, Err(Error::Input(error)) if error.option() == Some("policy")), "{case:?}");
    }
    assert!(allowed_by_call > CASES / 80, "{allowed_by_call}");
}

#[test]
fn without_a_policy_no_privileged_subject_is_issued() {
    let (ca, key) = (load_ca("p256"), new_key());
    let mut options = IssueOptions::default();
    options.usages = Some(vec!["client auth".into()]);
    let mut random = Random(SEED);
    let (mut issued, mut privileged) = (0, 0);
    for _ in 0..CASES / 10 {
        let mut name =
            || [random.pick(&["", "", "", "", "", "system:", " system:", "kubeadm:"]), random.value()].concat();
        let asked = template(json!({ "commonName": name(), "organizations": [name(), "developers"] }));
        privileged += usize::from(is_privileged(&asked.common_name) || is_privileged(&asked.organizations[0]));
        if let Ok(certificate) = issue(&asked, key.public_key(), &options, &ca) {
            issued += 1;
            assert!(names_of(&certificate).iter().all(|(_, name)| !is_privileged(name.trim())), "{asked:?}");
        }
    }
    assert!(issued > CASES / 50 && privileged > CASES / 50, "{issued} issued, {privileged} privileged");
}
