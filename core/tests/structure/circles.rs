//! No file imports from another that leads back to it, in any crate.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::{Item, UseTree, Visibility};

use crate::{files_below, parse, source_folder, without_tests};

const CRATES: [&str; 7] = ["bindings-python", "bindings-wasm", "cli", "cluster", "core", "store", "typegen"];

/// A module's path below its crate's root.
type Module = Vec<String>;

/// The paths that a module imports, each with whether it is exported again.
type Imports = Vec<(Vec<String>, bool)>;

fn module_of(file: &Path) -> Module {
    let parts = file.with_extension("");
    let parts = parts.iter().map(|part| part.to_str().unwrap().to_string());
    parts.filter(|part| !["lib", "main", "mod"].contains(&part.as_str())).collect()
}

fn leaves(tree: &UseTree, prefix: Vec<String>) -> Vec<Vec<String>> {
    let with = |name: &syn::Ident| [&prefix[..], &[name.to_string()]].concat();
    match tree {
        UseTree::Path(path) => leaves(&path.tree, with(&path.ident)),
        UseTree::Name(name) => vec![with(&name.ident)],
        UseTree::Rename(name) => vec![with(&name.ident)],
        UseTree::Glob(_) => vec![prefix],
        UseTree::Group(group) => group.items.iter().flat_map(|tree| leaves(tree, prefix.clone())).collect(),
    }
}

fn imports(code: &syn::File) -> Imports {
    let of_item = |item: &Item| match item {
        Item::Use(import) => {
            let is_exported = !matches!(import.vis, Visibility::Inherited);
            leaves(&import.tree, Vec::new()).into_iter().map(|path| (path, is_exported)).collect()
        }
        _ => Vec::new(),
    };
    without_tests(code).flat_map(of_item).collect()
}

/// The module that defines what `path` names, through any exports. None for another crate's.
fn resolve(modules: &BTreeMap<Module, Imports>, from: &Module, path: &[String]) -> Option<Module> {
    let mut module = from.clone();
    for (index, part) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(part)].concat();
        match part.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => module = child,
            _ if index == 0 => return None,
            _ => {
                let export = modules[&module].iter().find(|(import, _)| import.last() == Some(part));
                return export.map_or(Some(module.clone()), |(import, _)| resolve(modules, &module, import));
            }
        }
    }
    Some(module)
}

/// The modules that lie on a circle. Exporting a name again is no use of it.
fn on_circles(files: &[(PathBuf, syn::File)]) -> Vec<String> {
    let modules = BTreeMap::from_iter(files.iter().map(|(path, code)| (module_of(path), imports(code))));
    let used_by = |module: &Module| -> BTreeSet<Module> {
        let used = modules[module].iter().filter(|(_, is_exported)| !is_exported);
        used.filter_map(|(path, _)| resolve(&modules, module, path)).filter(|other| other != module).collect()
    };
    let leads_back = |start: &&Module| {
        let mut seen = BTreeSet::new();
        let mut waiting = Vec::from_iter(used_by(start));
        while let Some(module) = waiting.pop() {
            if seen.insert(module.clone()) {
                waiting.extend(used_by(&module));
            }
        }
        seen.contains(*start)
    };
    modules.keys().filter(leads_back).map(|module| module.join("::")).collect()
}

#[test]
fn there_is_no_import_circle() {
    let in_crate = |name: &str| {
        let root = source_folder().join(format!("../../{name}/src"));
        let files = files_below(&root).into_iter().map(|path| (path.strip_prefix(&root).unwrap().into(), parse(&path)));
        on_circles(&Vec::from_iter(files)).into_iter().map(|module| format!("{name}: {module}")).collect::<Vec<_>>()
    };
    assert_eq!(CRATES.map(in_crate).concat(), [""; 0]);
}

#[test]
fn a_circle_is_noticed_through_an_export() {
    let files = [
        ("lib.rs", "pub use a::A;"),
        ("a.rs", "use crate::b::B;"),
        ("b.rs", "use crate::A;"),
        ("c.rs", "use super::A;"),
    ];
    assert_eq!(on_circles(&files.map(|(path, code)| (path.into(), syn::parse_file(code).unwrap()))), ["a", "b"]);
}
