//! The public surface, against its snapshot. The lint `unreachable_pub` sees to it that `pub` means public.

use std::collections::BTreeSet;

use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::{Attribute, Field, ImplItem, Item, ItemImpl, Signature, TraitItem, Visibility};

use crate::{files_below, parse, source_folder};

/// These serve the bindings and the command alone, and their docs promise nothing.
const INTERNAL_MODULES: [&str; 3] = ["ffi", "doctor", "inventory"];

#[test]
fn the_public_surface_is_the_recorded_one() {
    let root = parse(&source_folder().join("lib.rs"));
    let exported = exports(&root);
    let mut lines = BTreeSet::new();
    let mut items = Vec::new();
    for path in files_below(&source_folder()) {
        let module = path.strip_prefix(source_folder()).unwrap().iter().next().unwrap().to_str().unwrap();
        let module = module.trim_end_matches(".rs");
        if INTERNAL_MODULES.contains(&module) {
            continue;
        }
        let is_reachable = |line: &String| {
            let name = line.split([':', '.', '(', '<']).next().unwrap();
            exported.contains(&format!("pub mod {module}")) || exported.contains(&format!("pub use {name}"))
        };
        let code = parse(&path);
        lines.extend(code.items.iter().flat_map(declaration).filter(is_reachable));
        items.extend(code.items);
    }
    let implementations = items.iter().filter_map(|item| if let Item::Impl(block) = item { Some(block) } else { None });
    lines.extend(implementations.flat_map(|block| members(block, &lines)).collect::<Vec<_>>());
    lines.extend(exported);

    let snapshot = source_folder().join("../../testdata/surface/rust.txt");
    if std::env::var_os("CSRKIT_RECORD_SURFACE").is_some() {
        std::fs::write(&snapshot, lines.iter().flat_map(|line| [line, "\n"]).collect::<String>()).unwrap();
    }
    let recorded: BTreeSet<String> = std::fs::read_to_string(snapshot).unwrap().lines().map(String::from).collect();
    let (gone, new) = (Vec::from_iter(recorded.difference(&lines)), Vec::from_iter(lines.difference(&recorded)));
    assert!(lines == recorded, "gone, which breaks programs: {gone:#?}\nnew, which is to be recorded: {new:#?}");
}

fn declaration(item: &Item) -> Vec<String> {
    match item {
        Item::Fn(item) if is_public(&item.vis, &item.attrs) => vec![function("", &item.sig, &item.attrs)],
        Item::Const(item) if is_public(&item.vis, &item.attrs) => vec![format!("{}: {}", item.ident, text(&item.ty))],
        Item::Struct(item) if is_public(&item.vis, &item.attrs) => {
            let fields = item.fields.iter().filter(|field| is_public(&field.vis, &field.attrs));
            let field = |field: &Field| format!("{}.{}: {}", item.ident, text(&field.ident), text(&field.ty));
            let head = format!("{}: struct{}{}", item.ident, text(&item.generics), promises(&item.attrs));
            fields.map(|one| field(one) + &promises(&one.attrs)).chain([head]).collect()
        }
        Item::Enum(item) if is_public(&item.vis, &item.attrs) => {
            let variant = |variant: &syn::Variant| {
                let fields = variant.fields.iter().map(|field| format!(" {}({})", text(&field.ident), text(&field.ty)));
                format!("{}::{}{}{}", item.ident, variant.ident, String::from_iter(fields), promises(&variant.attrs))
            };
            item.variants
                .iter()
                .map(variant)
                .chain([format!("{}: enum{}", item.ident, promises(&item.attrs))])
                .collect()
        }
        Item::Trait(item) if is_public(&item.vis, &item.attrs) => {
            let method = |member: &TraitItem| match member {
                TraitItem::Fn(method) => {
                    let owner = format!("{}::", item.ident);
                    function(&owner, &method.sig, &method.attrs) + if method.default.is_some() { " {}" } else { "" }
                }
                other => text(other),
            };
            item.items
                .iter()
                .map(method)
                .chain([format!("{}: trait {}", item.ident, text(&item.supertraits))])
                .collect()
        }
        Item::Macro(item) if item.mac.path.is_ident("words") => {
            // Its body reads as an enum whose values are the words.
            let as_enum = |body: ParseStream<'_>| {
                body.call(Attribute::parse_outer)?;
                let rest: proc_macro2::TokenStream = body.parse()?;
                syn::parse2::<syn::ItemEnum>(quote!(enum #rest))
            };
            let words = item.mac.parse_body_with(as_enum).unwrap();
            let word =
                |one: syn::Variant| format!("{}::{} = {}", words.ident, one.ident, text(&one.discriminant.unwrap().1));
            words.variants.into_iter().map(word).collect()
        }
        _ => Vec::new(),
    }
}

fn members(block: &ItemImpl, declarations: &BTreeSet<String>) -> Vec<String> {
    let owner = text(&block.self_ty).split('<').next().unwrap().to_string();
    let is_declared = |name: &str| declarations.iter().any(|line| line.split([':', ' ']).next() == Some(name));
    if let Some((_, name, _)) = &block.trait_ {
        let (name, mut types) = (text(name), String::new());
        for member in &block.items {
            if let ImplItem::Type(item) = member {
                types += &format!(" {} = {};", item.ident, text(&item.ty));
            }
        }
        let is_internal = ["Input", "PodInput"].contains(&name.as_str());
        let is_public = !is_internal && is_declared(&owner) && name.split(['<', '>']).nth(1).is_none_or(is_declared);
        return Vec::from_iter(is_public.then(|| format!("{owner}: impl {name}{types}")));
    }
    if !is_declared(&owner) {
        return Vec::new();
    }
    let member = |member: &ImplItem| match member {
        ImplItem::Fn(item) if is_public(&item.vis, &item.attrs) => {
            Some(function(&format!("{owner}::"), &item.sig, &item.attrs))
        }
        ImplItem::Const(item) if is_public(&item.vis, &item.attrs) => {
            Some(format!("{owner}::{}: {}", item.ident, text(&item.ty)))
        }
        _ => None,
    };
    block.items.iter().filter_map(member).collect()
}

fn exports(root: &syn::File) -> Vec<String> {
    let names = |item: &Item| match item {
        Item::Use(item) if is_public(&item.vis, &item.attrs) => {
            let list = text(&item.tree).rsplit("::").next().unwrap().replace(['{', '}', ','], " ");
            list.split_whitespace().map(|name| format!("pub use {name}")).collect()
        }
        Item::Mod(item) if is_public(&item.vis, &item.attrs) => vec![format!("pub mod {}", item.ident)],
        _ => Vec::new(),
    };
    root.items.iter().flat_map(names).collect()
}

/// Without the parameters' names, which no caller depends on.
fn function(owner: &str, signature: &Signature, attributes: &[Attribute]) -> String {
    let parameter = |input: &syn::FnArg| match input {
        syn::FnArg::Receiver(receiver) => text(&receiver.ty),
        syn::FnArg::Typed(typed) => text(&typed.ty),
    };
    let parameters = Vec::from_iter(signature.inputs.iter().map(parameter)).join(", ");
    let (generics, output) = (text(&signature.generics), text(&signature.output));
    format!("{owner}{}{generics}({parameters}) {output}", signature.ident).trim_end().to_string()
        + &promises(attributes)
}

fn is_public(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_)) && attributes.iter().all(|one| text(&one.meta) != "doc(hidden)")
}

fn promises(attributes: &[Attribute]) -> String {
    let counts =
        |one: &&Attribute| ["cfg", "derive", "non_exhaustive", "serde"].iter().any(|name| one.path().is_ident(name));
    attributes.iter().filter(counts).map(|one| format!(" #[{}]", text(&one.meta))).collect()
}

/// Spaced as in the source, near enough.
fn text(tokens: &impl ToTokens) -> String {
    let spaced = tokens.to_token_stream().to_string();
    let tight = ["< ", "& ", ":: ", "? "].iter().fold(spaced, |text, mark| text.replace(mark, mark.trim()));
    [" <", " >", " ,", " ::", " :", " ("].iter().fold(tight, |text, mark| text.replace(mark, mark.trim()))
}
