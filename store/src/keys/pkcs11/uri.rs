//! Which module, token and key a `pkcs11:` URI names (RFC 7512).
//!
//! Every attribute is matched or refused. No error repeats a value, which may be a PIN that was put there by mistake.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use cryptoki::context::Info;
use cryptoki::object::{Attribute, ObjectClass};
use cryptoki::slot::{Slot, SlotInfo, TokenInfo};
use percent_encoding::percent_decode_str;

/// Each may stand before or after the `?`, since step-ca puts `module-path` before it.
const ATTRIBUTES: [&str; 17] = [
    "library-manufacturer",
    "library-description",
    "library-version",
    "slot-manufacturer",
    "slot-description",
    "slot-id",
    "manufacturer",
    "model",
    "serial",
    "token",
    "object",
    "id",
    "type",
    "module-name",
    "module-path",
    "pin-source",
    "pin-value",
];
const NO_SECRETS: &str = "A secret goes into a file, never into a flag";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::keys) struct Uri {
    pub(super) module: PathBuf,
    /// None for a token that has a PIN pad, or needs no login.
    pub(super) pin_file: Option<PathBuf>,
    /// The right spelling of an `id` that looks like hex. Such an ID may also be meant as text.
    pub(super) hex_id_hint: Option<String>,
    object: Option<Vec<u8>>,
    id: Option<Vec<u8>>,
    /// What the library, the slot and the token must say of themselves. An empty value matches only an empty field.
    fields: BTreeMap<&'static str, String>,
}

impl Uri {
    /// `text` is what follows the scheme.
    pub(in crate::keys) fn parse(text: &str) -> Result<Self, String> {
        let mut given = split(text)?;
        if given.contains_key("module-name") {
            return Err("module-name is not supported: name the module's file with module-path=FILE".into());
        }
        let hex_id_hint = given.get("id").and_then(|id| respell_hex(id));
        let mut take = |name| given.remove(name).map(|value| Vec::from_iter(percent_decode_str(value)));
        if take("type").is_some_and(|kind| !kind.eq_ignore_ascii_case(b"private")) {
            return Err("a pkcs11: URI must name a private key, with type=private or no type".into());
        }
        let module = take("module-path").ok_or("a pkcs11: URI needs ?module-path=FILE")?;
        let module = path_text("module-path", module)?.into();
        let pin_file = take("pin-source").map(|source| pin_file(&path_text("pin-source", source)?)).transpose()?;
        let (object, id) = (take("object"), take("id"));
        let fields = given.into_iter().map(|(name, value)| Ok((name, field(name, value)?)));
        Ok(Self { module, pin_file, hex_id_hint, object, id, fields: fields.collect::<Result<_, String>>()? })
    }

    /// Returns the first attribute that the module does not match.
    pub(super) fn library_mismatch(&self, library: &Info) -> Option<&'static str> {
        self.mismatch(&[
            ("library-manufacturer", library.manufacturer_id()),
            ("library-description", library.library_description()),
            ("library-version", &library.library_version().to_string()),
        ])
    }

    pub(super) fn matches_token(&self, slot: Slot, slot_info: &SlotInfo, token: &TokenInfo) -> bool {
        let mismatch = self.mismatch(&[
            ("slot-manufacturer", slot_info.manufacturer_id()),
            ("slot-description", slot_info.slot_description()),
            ("slot-id", &slot.id().to_string()),
            ("manufacturer", token.manufacturer_id()),
            ("model", token.model()),
            ("serial", token.serial_number()),
            ("token", token.label()),
        ]);
        mismatch.is_none()
    }

    /// The attributes to search the token for.
    pub(super) fn template(&self) -> Vec<Attribute> {
        [Attribute::Class(ObjectClass::PRIVATE_KEY)]
            .into_iter()
            .chain(self.object.clone().map(Attribute::Label))
            .chain(self.id.clone().map(Attribute::Id))
            .collect()
    }

    fn mismatch(&self, actual: &[(&'static str, &str)]) -> Option<&'static str> {
        let differs = |name, value: &str| self.fields.get(name).is_some_and(|wanted| wanted != value);
        actual.iter().find(|(name, value)| differs(name, value)).map(|(name, _)| *name)
    }
}

impl fmt::Display for Uri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the PKCS#11 key")?;
        match (self.object.as_deref(), self.id.as_deref()) {
            (Some(label @ [_, ..]), _) => write!(f, " {}", shown(&String::from_utf8_lossy(label)))?,
            (_, Some(id @ [_, ..])) => {
                let start = id.split_inclusive(|byte| *byte == b'=').next().unwrap_or_default();
                let rest = if start.len() < id.len() { "..." } else { "" };
                write!(f, " {}{rest}", String::from_iter(start.iter().map(|byte| format!("{byte:02x}"))))?
            }
            _ => {}
        }
        match self.fields.get("token") {
            Some(token) if !token.is_empty() => write!(f, " of the token {}", shown(token)),
            _ => Ok(()),
        }
    }
}

/// A value as a message may show it. What follows a `=` may be a PIN whose attribute has a mistyped separator.
pub(super) fn shown(value: &str) -> String {
    value.split_once('=').map_or_else(|| value.into(), |(start, _)| format!("{start}=..."))
}

/// The attributes by name, with their values still encoded.
fn split(text: &str) -> Result<BTreeMap<&'static str, &str>, String> {
    let (path, query) = text.split_once('?').unwrap_or((text, ""));
    let mut found = BTreeMap::new();
    let pairs = path.split(';').chain(query.split(['&', ';'])).flat_map(split_joined);
    // A URI may be broken across lines after a separator.
    for pair in pairs.map(str::trim_start).filter(|pair| !pair.is_empty()) {
        let (name, value) =
            pair.split_once('=').ok_or_else(|| format!("each part of a pkcs11: URI is NAME=VALUE. {NO_SECRETS}"))?;
        let name = known(name).ok_or_else(|| unsupported(name, value))?;
        if name == "pin-value" {
            return Err(format!("pin-value is not supported: use pin-source=FILE. {NO_SECRETS}"));
        }
        if found.insert(name, value).is_some() {
            return Err(format!("a pkcs11: URI may have {name} only once"));
        }
    }
    Ok(found)
}

/// A value may hold `&` and `?`, as in `R&D`. Before `NAME=` or nothing, each is a separator wherever it stands, so
/// that no value swallows an attribute, least of all a PIN.
fn split_joined(text: &str) -> Vec<&str> {
    let (mut pairs, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices(['&', '?']) {
        let next = text[at + 1..].split(['&', '?']).next().unwrap_or_default();
        if next.is_empty() || next.contains('=') {
            pairs.push(&text[start..at]);
            start = at + 1;
        }
    }
    pairs.push(&text[start..]);
    pairs
}

fn known(name: &str) -> Option<&'static str> {
    ATTRIBUTES.into_iter().find(|known| known.eq_ignore_ascii_case(name))
}

fn unsupported(name: &str, value: &str) -> String {
    // A secret in base64 also has a `=`, but only at its end.
    let is_name = !value.trim_matches('=').is_empty()
        && (1..=40).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'));
    let name = if is_name { format!("the attribute {name}") } else { "one attribute".into() };
    format!("{name} is not supported: a pkcs11: URI takes only those of RFC 7512. {NO_SECRETS}")
}

/// The value in the form in which cryptoki gives the field that it is compared with.
fn field(name: &str, value: &str) -> Result<String, String> {
    let text = percent_decode_str(value).decode_utf8_lossy().into_owned();
    let number = |digits: &str| if digits.starts_with('+') { None } else { digits.parse::<u64>().ok() };
    match name {
        "slot-id" => number(&text).map(|id| id.to_string()).ok_or_else(|| "slot-id must be a decimal number".into()),
        "library-version" => {
            let (major, minor) = text.split_once('.').unwrap_or((&text, "0"));
            let version = number(major).zip(number(minor)).ok_or("library-version must be MAJOR or MAJOR.MINOR")?;
            Ok(format!("{}.{}", version.0, version.1))
        }
        // PKCS#11 pads its fields with spaces.
        _ => Ok(text.trim_end_matches(' ').into()),
    }
}

fn path_text(name: &str, value: Vec<u8>) -> Result<String, String> {
    String::from_utf8(value).ok().filter(|text| !text.is_empty()).ok_or_else(|| format!("{name} must name a file"))
}

fn pin_file(source: &str) -> Result<PathBuf, String> {
    // One letter is a drive on Windows.
    let is_scheme = |scheme: &str| scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let path = match source.split_once(':') {
        _ if source.starts_with('|') => return Err("a program as pin-source is not supported: name a file".into()),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => match rest.strip_prefix("//") {
            Some(rest) => {
                let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                if host.is_empty() || host.eq_ignore_ascii_case("localhost") {
                    path
                } else if Path::new(rest).exists() {
                    rest
                } else {
                    return Err("a host in pin-source is not supported: write file:///PATH, or only the path".into());
                }
            }
            None => rest,
        },
        Some((scheme, _)) if is_scheme(scheme) && !Path::new(source).exists() => {
            return Err("the scheme of pin-source is not supported: give a path or a file: URI".into());
        }
        _ => source,
    };
    if path.is_empty() { Err("pin-source must name a file".into()) } else { Ok(path.into()) }
}

/// Tools print an ID as `0a10`, `0x0a10`, `0a:10`, or with one percent sign as `%0a10`.
fn respell_hex(id: &str) -> Option<String> {
    let digits = id.strip_prefix("0x").unwrap_or(id).replace([':', '%'], "");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let digits = if digits.len().is_multiple_of(2) { digits } else { format!("0{digits}") };
    let spelling = String::from_iter((0..digits.len()).step_by(2).map(|at| format!("%{}", &digits[at..at + 2])));
    (spelling != id).then_some(spelling)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_path(path: &str) -> Uri {
        Uri::parse(&format!("{path}?module-path=/m.so")).unwrap()
    }

    #[test]
    fn every_attribute_of_a_library_a_slot_or_a_token_is_kept_for_matching() {
        for name in ATTRIBUTES.into_iter().take_while(|name| *name != "object") {
            let uri = with_path(&format!("{name}=7"));
            assert_eq!(uri.mismatch(&[(name, if name == "library-version" { "7.0" } else { "7" })]), None);
            assert_eq!(uri.mismatch(&[(name, "8")]), Some(name));
        }
    }

    #[test]
    fn values_are_compared_as_the_rfc_says() {
        for (path, name, value) in [
            ("token=My%20token%3b%25", "token", "My token;%"),
            ("token=R&D%3Da+b", "token", "R&D=a+b"),
            ("token=CN=100%", "token", "CN=100%"),
            ("token=Caf%C3%A9%20%20", "token", "Café"),
            ("object=a;\n  TOKEN=My token;", "token", "My token"),
            ("serial=", "serial", ""),
            ("slot-id=007", "slot-id", "7"),
            ("library-version=02.06", "library-version", "2.6"),
        ] {
            assert_eq!(with_path(path).fields, [(name, value.to_owned())].into(), "{path}");
        }
        assert_eq!(with_path("serial=").mismatch(&[("serial", "1")]), Some("serial"));
        let uri = with_path("object=;id=%00%fFa;type=Private");
        assert_eq!((uri.object, uri.id), (Some(vec![]), Some(vec![0, 0xff, b'a'])));
        assert_eq!(with_path("").template().len(), 1);
    }

    #[test]
    fn the_forms_of_p11tool_and_step_ca_are_read() {
        let token = "model=PKCS%2315%20emulated;manufacturer=piv_II;serial=00000000;token=PIV_II";
        let uri = with_path(&format!("{token};id=%02;object=SIGN%20key;type=private"));
        assert_eq!(uri.to_string(), "the PKCS#11 key SIGN key of the token PIV_II");
        assert_eq!(uri.fields["model"], "PKCS#15 emulated");
        assert_eq!(Uri::parse("module-path=/m.so;token=t;object=a"), Ok(with_path("token=t;object=a")));
    }

    #[test]
    fn a_pin_source_is_a_path_or_a_file_uri() {
        for (source, path) in [
            ("pin", "pin"),
            ("/a/b:c?d", "/a/b:c?d"),
            ("C:/pin", "C:/pin"),
            ("file:pin", "pin"),
            ("file:/a/my%20pin", "/a/my pin"),
            ("FILE:///a/pin", "/a/pin"),
            ("file://localhost/a/pin", "/a/pin"),
        ] {
            let uri = Uri::parse(&format!("?module-path=m&pin-source={source}")).unwrap();
            assert_eq!(uri.pin_file, Some(path.into()));
        }
    }

    #[test]
    fn what_is_wrong_or_unsupported_is_named_without_its_value() {
        for (text, cause) in [
            ("object=secret", "needs ?module-path"),
            ("?module-path=", "module-path must name a file"),
            ("?module-name=secret", "module-name is not supported"),
            ("?module-name=secret&module-path=m", "module-name is not supported"),
            ("?pin-value=secret", "pin-value is not supported"),
            ("object=a&pin-value=secret?module-path=m", "pin-value is not supported"),
            ("token=a&pin=secret;object=b?module-path=m", "pin is not supported"),
            ("?module-path=m?password=secret", "password is not supported"),
            ("token=a& my pin=secret?module-path=m", "one attribute is not supported"),
            ("?pin-value=a&secret=b", "pin-value is not supported"),
            ("x-vendor=secret?module-path=m", "x-vendor is not supported"),
            ("?module-path=m&max-sessions=secret", "max-sessions is not supported"),
            ("secret==", "one attribute is not supported"),
            ("secret", "NAME=VALUE"),
            ("id=secret;ID=secret", "id only once"),
            ("token=?token=", "token only once"),
            ("type=cert?module-path=m", "a private key"),
            ("type=?module-path=m", "a private key"),
            ("slot-id=0x1?module-path=m", "decimal"),
            ("slot-id=?module-path=m", "decimal"),
            ("library-version=1.2.3?module-path=m", "MAJOR.MINOR"),
            ("library-version=1.?module-path=m", "MAJOR.MINOR"),
            ("?module-path=m&pin-source=", "must name a file"),
            ("?module-path=m&pin-source=file://", "must name a file"),
            ("?module-path=m&pin-source=|/bin/secret", "a program as pin-source"),
            ("?module-path=m&pin-source=env:secret", "the scheme of pin-source"),
            ("?module-path=m&pin-source=file://secret/pin", "a host in pin-source"),
        ] {
            let error = Uri::parse(text).unwrap_err();
            assert!(error.contains(cause) && !error.replace(NO_SECRETS, "").contains("secret"), "{text}: {error}");
        }
    }

    #[test]
    fn an_id_in_hex_gets_its_right_spelling() {
        for id in ["0a10", "a10", "0x0a10", "0a:10", "%0a10"] {
            assert_eq!(with_path(&format!("id={id}")).hex_id_hint.as_deref(), Some("%0a%10"), "{id}");
        }
        for id in ["%0a%10", "root", ""] {
            assert_eq!(with_path(&format!("id={id}")).hex_id_hint, None, "{id}");
        }
    }

    #[test]
    fn any_separator_joins_attributes() {
        for text in ["token=R&D&object=a&module-path=/m.so", "token=R&D?object=a?module-path=/m.so?"] {
            assert_eq!(Uri::parse(text), Ok(with_path("token=R&D;object=a")), "{text}");
        }
    }

    #[test]
    fn a_pin_that_is_part_of_a_value_is_not_shown() {
        for (path, name) in [
            ("object=a,pin-value=secret", "a,pin-value=..."),
            ("object=a;token=b%26pin%3Dsecret", "a of the token b&pin=..."),
            ("id=%01 p=secret", "0120703d..."),
        ] {
            assert_eq!(with_path(path).to_string(), format!("the PKCS#11 key {name}"));
        }
    }
}
