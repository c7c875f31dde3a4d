//! Tests of the source: what it makes public, and which way its imports point.

mod circles;
mod imports;
mod surface;

use std::path::{Path, PathBuf};

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn parse(path: &Path) -> syn::File {
    syn::parse_file(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn without_tests(code: &syn::File) -> impl Iterator<Item = &syn::Item> {
    code.items.iter().filter(|item| !matches!(item, syn::Item::Mod(module) if module.ident == "tests"))
}

fn files_below(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_below(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}
