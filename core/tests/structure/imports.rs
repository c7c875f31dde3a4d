//! A module imports only from those below it, so the kernel imports neither `read` nor any tool.

use std::collections::BTreeMap;
use std::path::Path;

use quote::ToTokens;
use syn::{ImplItem, Item};

use crate::{files_below, parse, source_folder, without_tests};

/// The modules that Cargo features add, from the top down.
const ABOVE_KERNEL: [&str; 8] = ["ffi", "doctor", "inventory", "kubeadm", "enroll", "approval", "trust", "read"];

/// The kernel's modules, from the top down. Those after `crypto` are small helpers.
const KERNEL: [&str; 18] = [
    "signer", "issue", "rules", "request", "objects", "report", "x509", "crypto", "settings", "json", "release",
    "limits", "time", "error", "text", "words", "sort", "schema",
];

fn order() -> Vec<&'static str> {
    [&ABOVE_KERNEL[..], &KERNEL[..]].concat()
}

fn rank(file: &Path) -> usize {
    let module = Path::new(file.iter().next().unwrap()).file_stem().unwrap();
    order().iter().position(|known| *known == module).expect("the module has no place")
}

/// As tokens, so that macros count too. Doc links stay within their strings, where no spaces are added.
fn tokens(code: &syn::File) -> String {
    without_tests(code).map(|item| item.to_token_stream().to_string() + " ").collect()
}

/// What follows each way up to the crate's root, unless it is the file's own module or one below it.
fn imports_from_above(file: &Path, code: &syn::File) -> Vec<String> {
    let allowed = &order()[rank(file)..];
    let depth = file.iter().count() - usize::from(file.ends_with("mod.rs"));
    let tokens = tokens(code);
    let roots = ["crate :: ".into(), "super :: ".repeat(depth)];
    let paths = roots.iter().flat_map(|root| tokens.split(root.as_str()).skip(1));
    let first_segments = paths.map(|path| path.split([' ', ')', ';']).next().unwrap());
    first_segments.filter(|first| !allowed.contains(first)).map(String::from).collect()
}

/// A method needs no import, so an `impl` in a higher module can be called from below unseen.
fn calls_from_below(files: &[(&Path, syn::File)]) -> Vec<String> {
    let mut methods = Vec::new();
    for (path, code) in files {
        for item in without_tests(code) {
            let Item::Impl(block) = item else { continue };
            for member in &block.items {
                if let ImplItem::Fn(method) = member {
                    methods.push((method.sig.ident.to_string(), block, rank(path)));
                }
            }
        }
    }
    let sources = Vec::from_iter(files.iter().map(|(path, code)| (path, rank(path), tokens(code))));
    let (mut declarations, mut calls) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for (path, rank, text) in &sources {
        for words in Vec::from_iter(text.split(' ')).windows(3) {
            match *words {
                ["struct" | "enum", name, _] => declarations.entry(name).or_default().push(*rank),
                ["." | "::", name, next] if next.starts_with('(') => calls.entry(name).or_default().push((path, *rank)),
                _ => {}
            }
        }
    }
    let mut found = Vec::new();
    for (name, block, own_rank) in methods.iter().filter(|(_, block, _)| block.trait_.is_none()) {
        let owner = block.self_ty.to_token_stream().to_string();
        let owner_ranks = declarations.get(owner.as_str()).into_iter().flatten();
        let Some(owner_rank) = owner_ranks.min_by_key(|rank| rank.abs_diff(*own_rank)) else { continue };
        let callers = calls.get(name.as_str()).into_iter().flatten();
        for (path, caller_rank) in callers.filter(|(_, rank)| rank > own_rank && rank <= owner_rank) {
            // The crate `der` has a method of this name too.
            let has_namesake =
                name == "to_der" || methods.iter().any(|(other, _, rank)| other == name && rank >= caller_rank);
            if !has_namesake {
                found.push(format!("{} calls {owner}::{name}", path.display()));
            }
        }
    }
    found
}

#[test]
fn no_module_calls_a_method_from_above() {
    let root = source_folder();
    let paths = files_below(&root);
    let modules = paths.iter().filter(|path| !path.ends_with("lib.rs"));
    let mut files = Vec::from_iter(modules.map(|path| (path.strip_prefix(&root).unwrap(), parse(path))));
    assert_eq!(calls_from_below(&files), [""; 0]);

    files.push((
        Path::new("rules/new.rs"),
        syn::parse_quote!(
            fn f(report: Report) {
                report.into_checked();
            }
        ),
    ));
    assert_eq!(calls_from_below(&files), ["rules/new.rs calls Report::into_checked"]);
}

#[test]
fn each_module_imports_only_from_those_below_it() {
    let root = source_folder();
    for path in files_below(&root).iter().filter(|path| !path.ends_with("lib.rs")) {
        assert_eq!(imports_from_above(path.strip_prefix(&root).unwrap(), &parse(path)), [""; 0], "{}", path.display());
    }
}

#[test]
fn an_import_from_above_is_noticed_however_it_is_written() {
    for (code, noticed) in [
        ("use crate::issue::Authority;", true),
        ("use crate::read::Requests;", true),
        ("fn f() { crate::approval::is_due_for_deletion(); }", true),
        ("use crate::Authority;", true),
        ("use crate::{issue, x509};", true),
        ("use super::super::trust::Bundle;", true),
        ("fn f() { dbg!(crate::kubeadm::A); }", true),
        ("use crate::x509::Csr; use super::spec::Spec; pub(in crate::rules) struct A;", false),
    ] {
        let found = imports_from_above(Path::new("rules/check.rs"), &syn::parse_file(code).unwrap());
        assert_eq!(!found.is_empty(), noticed, "{code}");
    }
}
