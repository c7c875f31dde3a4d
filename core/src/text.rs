//! Quoting and escaping users' text for messages and commands.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

const QUOTED_CHARS: usize = 80;
const LISTED_VALUES: usize = 5;
/// The shortest private key is Ed25519's in PKCS#8, whose base64 has this length.
pub(crate) const MIN_KEY_LEN: usize = 64;
/// A longer word makes a command too long to read before it is run.
const MAX_SHELL_WORD_BYTES: usize = 1000;

/// Replaces control, invisible and direction-changing characters with escapes such as `\u{202e}`.
///
/// Hosts pass a report's values through this before they reach a terminal, a log or a page.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.chars().all(is_printable) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_printable(c) { escaped.push(c) } else { escaped.extend(c.escape_debug()) }
    }
    Cow::Owned(escaped)
}

pub(crate) fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // After a letter, `escape_debug` leaves combining marks alone, which many scripts need.
    String::from_iter(['a', c]).escape_debug().count() == 2
}

/// Quotes, escapes and shortens a value. A private key that was given in place of a name is not shown.
pub(crate) fn quoted(value: &str) -> String {
    quoted_up_to(value, QUOTED_CHARS)
}

pub(crate) fn quoted_up_to(value: &str, max_chars: usize) -> String {
    if may_be_a_key(value) {
        return "(what may be a private key)".into();
    }
    let shown: String = value.chars().take(max_chars).collect();
    let more = if shown.len() < value.len() { "..." } else { "" };
    format!("\"{}{more}\"", printable(&shown.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// Guesses whether the value is a key in PEM, or in base64 of PEM or DER. A long user name may match too.
fn may_be_a_key(value: &str) -> bool {
    let is_encoded = |run: &str| run.len() >= MIN_KEY_LEN && (run.starts_with('M') || run.starts_with("LS0tLS1"));
    value.len() >= MIN_KEY_LEN
        && (value.contains("PRIVATE KEY")
            || value.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/').any(is_encoded))
}

/// Writes `"a", "b" and "c"`. The tail of a long list is only counted.
pub(crate) fn quoted_list<T: AsRef<str>>(values: impl IntoIterator<Item = T>) -> String {
    listed(values.into_iter().map(|value| quoted(value.as_ref())))
}

/// Writes `a, b and c`. The tail of a long list is only counted.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(LISTED_VALUES).collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("{more} more"));
    }
    match shown.split_last() {
        None => "none".into(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
    }
}

/// Quotes the text as one shell word. Returns None if it is not safe to paste into a terminal.
pub(crate) fn shell_word(text: &str) -> Option<String> {
    (text.len() <= MAX_SHELL_WORD_BYTES && text.chars().all(is_printable)).then(|| quote_for_shell(text))
}

/// Quotes the text as one word for a shell, after making it [`printable`].
pub fn quote_for_shell(text: &str) -> String {
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:/@+".contains(&byte)) {
        return text.into();
    }
    // A backslash goes outside the quotes too, because fish reads it as an escape inside them.
    let parts = Vec::from_iter(printable(text).split('\'').map(|part| part.replace('\\', "'\\\\'")));
    format!("'{}'", parts.join("'\\''"))
}

/// Quotes an object's name for kubectl. Returns None if no argument would mean exactly that object.
pub(crate) fn kubectl_operand(name: &str) -> Option<String> {
    // kubectl reads `a/b` as a kind and a name, and no object can have any of these names.
    if matches!(name, "" | "." | "..") || name.contains(['/', '%']) {
        return None;
    }
    shell_word(name)
}

/// Joins a kubectl command, its flags and its [operands](kubectl_operand), so that no operand is taken for a flag.
pub(crate) fn kubectl_command(command: &str, operands: &[&str], flags: &str) -> String {
    if operands.iter().any(|operand| operand.trim_start_matches('\'').starts_with('-')) {
        format!("{command}{flags} -- {}", operands.join(" "))
    } else {
        format!("{command} {}{flags}", operands.join(" "))
    }
}

/// Finds each offset of a short word. `memchr::memmem` would add 3 kB to the WebAssembly, and save little.
pub(crate) fn offsets_of<'a>(word: &'a [u8], bytes: &'a [u8]) -> impl DoubleEndedIterator<Item = usize> + 'a {
    memchr::memchr_iter(word[0], bytes).filter(|at| bytes[*at..].starts_with(word))
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() * 2);
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    text.extend(digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
    text
}

/// Finds the known word that differs from `typed` only in case, punctuation and at most one typo.
pub(crate) fn near_miss<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |word: &str| -> Vec<u8> {
        word.bytes().filter(u8::is_ascii_alphanumeric).map(|b| b.to_ascii_lowercase()).collect()
    };
    let typed = letters(typed);
    known.into_iter().find(|word| {
        let word = letters(word);
        let same_start = typed.iter().zip(&word).take_while(|(a, b)| a == b).count();
        let a = &typed[same_start..];
        let b = &word[same_start..];
        let same_end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
        match (&a[..a.len() - same_end], &b[..b.len() - same_end]) {
            ([], []) => true,
            ([] | [_], [] | [_]) => word.len() > 3,
            ([a, b], [c, d]) => (a, b) == (d, c),
            _ => false,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_overrides_are_made_visible_but_scripts_are_kept() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}\u{9b}"), "a\\u{1b}[2J\\n\\u{202e}\\u{9b}");
        assert_eq!(printable("büro 研究部 हिन्दी"), "büro 研究部 हिन्दी");
    }

    #[test]
    fn a_name_is_quoted_or_left_out_but_never_replaced() {
        assert_eq!(kubectl_operand("csr-1").unwrap(), "csr-1");
        assert_eq!(kubectl_operand(r"a\';b").unwrap(), r"'a'\\''\'';b'");
        for name in ["", "..", "csr/other", "a%2Fb", "a\nb", "a\u{202e}", &"a".repeat(1001)] {
            assert_eq!(kubectl_operand(name), None, "{name:?}");
        }
    }

    #[test]
    fn a_long_list_is_counted() {
        assert_eq!(quoted_list(["a", "b\""]), r#""a" and "b\"""#);
        assert_eq!(quoted_list(["x"; 7]), r#""x", "x", "x", "x", "x" and 2 more"#);
    }

    #[test]
    fn one_slip_is_a_near_miss_and_two_are_not() {
        for typed in ["clientAuth", "client_auth", "clinet auth", "client aut", "clientt auth"] {
            assert_eq!(near_miss(typed, ["any", "client auth"]), Some("client auth"), "{typed}");
        }
        assert_eq!(near_miss("clnt auth", ["client auth"]), None);
    }
}
