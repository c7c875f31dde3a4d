//! What comes along when text is copied from a terminal or a web page.

use alloc::format;
use alloc::string::String;

pub(super) const NO_BREAK_SPACE: char = '\u{a0}';
pub(super) const NO_BREAK_SPACE_FAULT: &str =
    "it has a no-break space (U+00A0), as web pages do, where YAML needs a plain one: replace them all";

/// Returns the line and the cause, if YAML that looks right to a person has a fault from being pasted.
pub(super) fn hidden_fault(yaml: &str) -> Option<(usize, &'static str)> {
    let lines = || (1..).zip(yaml.lines()).filter(|(_, line)| !line.trim().is_empty());
    if let Some((number, _)) = lines().next().into_iter().chain(lines().last()).find(|(_, line)| is_prompt(line)) {
        return Some((number, "it is a shell's prompt, which was copied along: remove it"));
    }
    let (number, _) = lines().find(|(_, line)| has_misplaced_space(line))?;
    Some((number, NO_BREAK_SPACE_FAULT))
}

/// Returns advice if the text is kubectl's output for people, which has no request in it.
pub(super) fn kubectl_view(text: &str) -> Option<String> {
    let is_heading = |line: &str| line.starts_with("NAME ") && line.contains(" REQUESTOR ");
    let view = if text.contains("Requesting User:") {
        "the output of kubectl describe"
    } else if text.lines().take(3).any(is_heading) {
        "kubectl's table"
    } else {
        return None;
    };
    Some(format!("this is {view}, which leaves the request itself out: give the output of kubectl get csr -o yaml"))
}

/// Whether the line is like `$ kubectl get csr`, `me@host:~$` or `PS C:\> kubectl get csr`.
fn is_prompt(line: &str) -> bool {
    let Some((prompt, command)) = line.split_once(['$', '#', '%', '>', '❯']) else { return false };
    let is_comment = line.starts_with('#');
    let is_yaml = prompt.starts_with([' ', '-']) || prompt.contains(": ");
    !is_comment && !is_yaml && (command.is_empty() || command.starts_with(' '))
}

/// Whether there is a no-break space in the indentation, or after a dash or a key.
fn has_misplaced_space(line: &str) -> bool {
    let content = line.trim_start_matches([' ', '-']);
    let after_key = content.split_once(':').map_or("", |(_, value)| value);
    content.starts_with(NO_BREAK_SPACE) || after_key.starts_with(NO_BREAK_SPACE)
}
