//! Email addresses as name constraints compare them: RFC 5321, section 4.1.2, with Go's tolerances.

use alloc::string::String;

/// Returns the unquoted local part and the domain, or `None` if Go cannot parse the address.
pub(crate) fn parse(address: &str) -> Option<(String, &str)> {
    let is_quoted = address.starts_with('"');
    let mut rest = address[usize::from(is_quoted)..].chars();
    let mut local = String::new();
    loop {
        match (rest.next()?, is_quoted) {
            ('"', true) if rest.next()? == '@' => break,
            ('@', false) if local.split('.').all(|atom| !atom.is_empty()) => break,
            ('\\', _) => local.push(rest.next()?),
            (c, true) if !matches!(c, '"' | '\0' | '\t' | '\n' | '\r') => local.push(c),
            (c, false) if c.is_ascii_alphanumeric() || "!#$%&'*+-/=?^_`{|}~.".contains(c) => local.push(c),
            _ => return None,
        }
    }
    let domain = rest.as_str();
    let is_label = |label: &str| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_graphic());
    (domain.is_empty() || domain.split('.').all(is_label)).then_some((local, domain))
}
