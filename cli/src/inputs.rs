//! From the paths on the command line to requests, and to whatever else a command reads.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Error;
use crate::view::Screen;
use csrkit::{
    File, InputError, InputErrorKind, Located, Mount, Policy, Request, Workloads, limits, locate_contents,
    read_workloads,
};
use csrkit_store::files;
use rayon::prelude::*;
use walkdir::WalkDir;

const STDIN: &str = "-";
const LONG_INPUT: usize = limits::INPUT_BYTES / 4;
/// In a folder, these must hold a request.
const REQUEST_ENDINGS: [&str; 3] = ["csr", "req", "p10"];
/// In a folder, these are passed over if they hold something else.
const POSSIBLE_ENDINGS: [&str; 8] = ["", "b64", "der", "json", "pem", "txt", "yaml", "yml"];
/// `inspect` also reads the files with these endings.
const OTHER_ENDINGS: [&str; 11] =
    ["crt", "cer", "cert", "p7b", "p7c", "p12", "pfx", "crl", "conf", "config", "kubeconfig"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Search {
    Requests,
    /// This also finds the certificates that Pods mount, since a cluster keeps their requests only for minutes.
    RequestsAndMounts,
    /// This also finds certificates, kubeconfigs and revocation lists.
    Anything,
}

#[derive(Default)]
pub(crate) struct Inputs {
    /// The requests in the order given, with an error message for each input that cannot be read.
    pub(crate) items: Vec<Result<Request, String>>,
    /// The certificates that Pods mount, and for which no request was read.
    pub(crate) mounts: Vec<Mount>,
    /// Whether any file seems to have a Pod that mounts a certificate, when the search is not for mounts.
    pub(crate) mentions_mounts: bool,
    /// The Pods and Services of all files, if there is a mount or a pod's request.
    pub(crate) all_workloads: Arc<Workloads>,
    /// The certificates, kubeconfigs and revocation lists, each with its file's name.
    pub(crate) others: Vec<(String, Located)>,
    /// The number of objects of other kinds.
    pub(crate) skipped: usize,
    /// Whether any file was one of requests, if only an empty List.
    is_relevant: bool,
    /// The Pods and Services of each file.
    workloads: Vec<Workloads>,
    /// The errors for files with only Pods and Services. They are dropped if a mount or a pod's request is read too.
    unused: Vec<String>,
}

impl Inputs {
    pub(crate) fn read(paths: &[PathBuf], search: Search) -> Self {
        let inputs = paths.par_iter().map(|path| Self::from_path(path, search));
        inputs.reduce(Self::default, Self::join).share_workloads()
    }

    /// A pod's request is judged by the Pods and Services of all files.
    fn share_workloads(mut self) -> Self {
        if self.mounts.is_empty() && !self.items.iter().flatten().any(Request::is_for_pod) {
            self.items.extend(self.unused.drain(..).map(Err));
            return self;
        }
        self.all_workloads = Workloads::join(self.workloads.drain(..)).into();
        self.items.iter_mut().flatten().for_each(|request| request.set_workloads(&self.all_workloads));
        self.mounts = Mount::without_requested(self.mounts, self.items.iter().flatten());
        self
    }

    /// Whether to give each request a line instead of a page.
    pub(crate) fn is_list(&self) -> bool {
        !self.mounts.is_empty()
            || !matches!(&self.items[..], [only] if only.as_ref().map_or(true, |request| !request.is_list_item()))
    }

    /// Reads a file, or searches a folder.
    pub(crate) fn from_path(root: &Path, search: Search) -> Self {
        if !root.is_dir() {
            return Self::from_file(root, true, search);
        }
        let is_candidate = |path: &Path| {
            has_ending(path, &POSSIBLE_ENDINGS) || search == Search::Anything && has_ending(path, &OTHER_ENDINGS)
        };
        let read_entry = |entry: walkdir::Result<PathBuf>| match entry {
            Err(error) => Self::failure(error.to_string()),
            Ok(path) if has_ending(&path, &REQUEST_ENDINGS) => Self::from_file(&path, true, search),
            Ok(path) if is_candidate(&path) => Self::from_file(&path, false, search),
            Ok(_) => Self::default(),
        };
        let found = Vec::from_iter(files_below(root)).into_par_iter().map(read_entry).reduce(Self::default, Self::join);
        if found.is_relevant {
            return found;
        }
        let wanted = match search {
            Search::Anything => "request, manifest, certificate, kubeconfig or CRL",
            Search::Requests | Search::RequestsAndMounts => "request or manifest",
        };
        let message = format!("{}: the folder holds no {wanted}", root.display());
        if found.workloads.is_empty() { Self::failure(message) } else { Self { unused: vec![message], ..found } }
    }

    fn from_file(path: &Path, must_hold_requests: bool, search: Search) -> Self {
        let name = name_of(path);
        let bytes = match read_input(path) {
            Ok(bytes) => bytes,
            Err(error) => return Self::failure(format!("{name}: {error}")),
        };
        let mentions = |word: &str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
        let is_something_else = |error: &InputError| match error.kind() {
            InputErrorKind::Limit => !mentions("CertificateSigningRequest") && !mentions("CERTIFICATE REQUEST"),
            kind => kind == InputErrorKind::NoRequest,
        };
        let requests = csrkit::read(&bytes);
        let may_hold_more = requests.as_ref().err().is_none_or(is_something_else);
        let others = if search == Search::Anything && may_hold_more { locate_contents(&bytes) } else { Ok(Vec::new()) };
        let may_hold_workloads = requests
            .as_ref()
            .map_or_else(is_something_else, |found| found.skipped() > 0 || found.iter().any(Request::is_for_pod));
        let workloads =
            (search != Search::Anything && may_hold_workloads).then(|| read_workloads(&bytes).in_file(&name));
        let workloads = Vec::from_iter(workloads.filter(|found| !found.is_empty()));
        let mounts = if search == Search::RequestsAndMounts && !workloads.is_empty() {
            match Mount::read_all(&bytes, &name) {
                Ok(mounts) => Self { mounts, ..Self::default() },
                Err(error) => Self::failure(format!("{name}: {error}")),
            }
        } else {
            Self { mentions_mounts: !workloads.is_empty() && mentions("podCertificate"), ..Self::default() }
        };
        let of_requests = match requests {
            Ok(requests) => Self {
                skipped: requests.skipped(),
                items: requests.in_file(&name).into_iter().map(Ok).collect(),
                is_relevant: true,
                workloads,
                ..Self::default()
            }
            .join(mounts),
            Err(error) if !workloads.is_empty() => {
                let unused = Vec::from_iter(must_hold_requests.then(|| format!("{name}: {error}")));
                return Self { workloads, unused, ..mounts };
            }
            Err(_) if others.as_ref().is_ok_and(|others| !others.is_empty()) => Self::default(),
            Err(_) if others.as_ref().is_err_and(|error| error.kind() != InputErrorKind::Limit) => Self::default(),
            Err(error) if !must_hold_requests && is_something_else(&error) => return Self::default(),
            Err(error) => return Self::failure(format!("{name}: {error}")),
        };
        match others {
            Ok(others) => of_requests.with_others(&name, others),
            Err(error) => of_requests.join(Self::failure(format!("{name}: {error}"))),
        }
    }

    /// An object that something was found in is no longer skipped.
    fn with_others(self, name: &str, others: Vec<Located>) -> Self {
        let objects = BTreeSet::from_iter(others.iter().filter_map(|found| found.other_object));
        Self {
            skipped: self.skipped.saturating_sub(objects.len()),
            is_relevant: self.is_relevant || !others.is_empty(),
            others: others.into_iter().map(|found| (name.into(), found)).collect(),
            ..self
        }
    }

    fn failure(message: String) -> Self {
        Self { items: vec![Err(message)], is_relevant: true, ..Self::default() }
    }

    fn join(mut self, mut later: Self) -> Self {
        if self.items.is_empty() {
            self.items = later.items
        } else {
            self.items.append(&mut later.items)
        }
        self.mounts.append(&mut later.mounts);
        self.mentions_mounts |= later.mentions_mounts;
        self.others.append(&mut later.others);
        self.workloads.append(&mut later.workloads);
        self.unused.append(&mut later.unused);
        Self { skipped: self.skipped + later.skipped, is_relevant: self.is_relevant || later.is_relevant, ..self }
    }
}

/// Lists the files in name order, without hidden entries.
pub(crate) fn files_below(folder: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let is_hidden =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(move |entry| !is_hidden(entry));
    entries
        .map(|entry| entry.map(walkdir::DirEntry::into_path))
        .filter(|path| path.as_ref().map_or(true, |path| path.is_file()))
}

pub(crate) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    endings.iter().any(|known| path.extension().unwrap_or_default().eq_ignore_ascii_case(known))
}

/// Reads a small file or standard input. A failure is reported when the core opens the result.
pub(crate) fn read_file(path: &Path) -> File {
    let content = if path == STDIN { files::read_from(io::stdin().lock()) } else { files::read_unnamed(path) };
    // The copy frees the large read buffer, since a command may hold thousands of files.
    File::named(name_of(path).into(), content.map(|bytes| bytes.to_vec().into()).map_err(|error| error.to_string()))
}

/// Parses a small file or standard input, and puts its name into any error.
pub(crate) fn parse_file<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, InputError>) -> Result<T, Error> {
    Ok(read_file(path).parse(parse)?)
}

/// Reads a policy, and prints its findings on standard error.
pub(crate) fn read_policy(path: &Path) -> Result<Policy, Error> {
    let policy = parse_file(path, Policy::read)?;
    for finding in policy.findings() {
        let warning = format!("{}: {} [{}]; {}", name_of(path), finding.message, finding.code, finding.help);
        _ = io::stderr().write_all(Screen::stderr().warning(&warning).as_bytes());
    }
    Ok(policy)
}

/// Reads a file of any size that the core takes, or standard input.
pub(crate) fn read_input(path: &Path) -> io::Result<Vec<u8>> {
    if path == STDIN { read_bounded(io::stdin().lock()) } else { files::with_file(path, read_bounded) }
}

pub(crate) fn name_of(path: &Path) -> std::borrow::Cow<'_, str> {
    if path == STDIN { "stdin".into() } else { path.to_string_lossy() }
}

/// One byte past the limit is enough for the core to refuse an endless stream.
fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let limit = limits::INPUT_BYTES + 1;
    let mut source = source.take(limit as u64);
    let mut bytes = Vec::new();
    source.by_ref().take(LONG_INPUT as u64).read_to_end(&mut bytes)?;
    if bytes.len() == LONG_INPUT {
        // Doubling the buffer would end at twice the limit.
        bytes.try_reserve_exact(limit - LONG_INPUT)?;
        source.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
