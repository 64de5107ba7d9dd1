//! Finding, reading and replacing files. Each error names its file.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use stan_embedded::Host;
use stan_typecheck::absolute;

use crate::embedded::host_path;
use crate::workspace::Workspace;

/// No file is read beyond this, which is past the limits on both programs and data.
const MOST_BYTES: u64 = (512 << 20) + 1;

#[derive(Clone, Debug, PartialEq)]
pub struct SourceText {
    pub text: Arc<str>,
    /// False where bytes that are not UTF-8 were replaced, so that writing would damage the file.
    pub is_intact: bool,
}

/// A file's length and the time of its last change. Nothing where it is absent or is a folder.
pub type Stamp = Option<(u64, Option<SystemTime>)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok().filter(|metadata| !metadata.is_dir())?;
    Some((metadata.len(), metadata.modified().ok()))
}

pub fn read_source(path: &Path) -> io::Result<SourceText> {
    read_at_most(path, MOST_BYTES).map_err(|error| failure("read", path, error))
}

/// Reads no more than the parser needs in order to refuse a file. The caller names it in an error.
pub fn read_program(path: &Path) -> io::Result<Arc<str>> {
    Ok(read_at_most(path, stan_syntax::MAX_SOURCE_BYTES as u64 + 1)?.text)
}

pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    bytes_of(path, MOST_BYTES).map_err(|error| failure("read", path, error))
}

fn bytes_of(path: &Path, most_bytes: u64) -> io::Result<Vec<u8>> {
    let file = fs::File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most_bytes) as usize);
    file.take(most_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_at_most(path: &Path, most_bytes: u64) -> io::Result<SourceText> {
    let bytes = bytes_of(path, most_bytes)?;
    Ok(match std::str::from_utf8(&bytes) {
        Ok(text) => SourceText { text: text.into(), is_intact: true },
        Err(_) => SourceText { text: String::from_utf8_lossy(&bytes).into(), is_intact: false },
    })
}

/// Replaces a source file's text in one step. Refuses a file that is not UTF-8.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let replace = || {
        if std::str::from_utf8(&fs::read(path)?).is_err() {
            let reason = "it is not UTF-8 text, so it was left alone; save it as UTF-8";
            return Err(io::Error::new(io::ErrorKind::InvalidData, reason));
        }
        write_in_one_step(path, |file| file.write_all(text.as_bytes()))
    };
    replace().map_err(|error| failure("rewrite", path, error))
}

/// Creates a file and its folder, or replaces the file in one step.
pub fn write_file(path: &Path, text: &str) -> io::Result<()> {
    write_file_with(path, |file| file.write_all(text.as_bytes()))
}

/// As [`write_file`], for content that is too large to hold in memory.
pub fn write_file_with(
    path: &Path,
    write: impl FnOnce(&mut fs::File) -> io::Result<()>,
) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))
        .and_then(|()| write_in_one_step(path, write))
        .map_err(|error| failure("write", path, error))
}

/// A failure leaves the old file as it was. The new one takes its permissions and its place behind
/// any symbolic link.
fn write_in_one_step(
    path: &Path,
    write: impl FnOnce(&mut fs::File) -> io::Result<()>,
) -> io::Result<()> {
    let (target, old) = match fs::metadata(path) {
        Ok(old) => (fs::canonicalize(path)?, Some(old)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    // Created like any other file, since a temporary one would be readable by its owner alone.
    let mut fresh = tempfile::Builder::new()
        .make_in(target.parent().unwrap_or(&target), |path| fs::File::create_new(path))?;
    if let Some(old) = old {
        fresh.as_file().set_permissions(old.permissions())?;
    }
    write(fresh.as_file_mut())?;
    fresh.as_file().sync_all()?;
    fresh.persist(&target).map(drop).map_err(|failed| failed.error)
}

/// The `.stan` and `.stanfunctions` files that are neither hidden nor ignored by `.gitignore` or
/// `.ignore`, and an error for each folder that cannot be read.
pub fn stan_files_under(folder: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    files_within(folder, None, usize::MAX).filter(|found| found.as_deref().map_or(true, is_stan))
}

/// Stan files and documents with chunks, down to a depth and among the first entries only.
pub fn includers_within(
    folder: &Path,
    depth: Option<usize>,
    most_entries: usize,
) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    let may_include = |path: &Path| is_stan(path) || has_chunks(path);
    files_within(folder, depth, most_entries)
        .filter(move |found| found.as_deref().map_or(true, may_include))
}

/// Plain Markdown runs no chunks, and is often a copy that knitting has made.
fn has_chunks(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    Host::of(path) == Some(Host::Markdown) && ending != "md" && ending != "markdown"
}

fn is_stan(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "stan" || end == "stanfunctions")
}

/// Stan files, and the files that may hold programs.
fn files_within(
    folder: &Path,
    depth: Option<usize>,
    most_entries: usize,
) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    let is_wanted = |path: &Path| (is_stan(path) || Host::of(path).is_some()) && path.is_file();
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).max_depth(depth).sort_by_file_name(Ord::cmp);
    walk.build().take(most_entries).filter_map(move |entry| match entry {
        Ok(found) if !is_wanted(found.path()) => None,
        Ok(found) => Some(Ok(found.path().strip_prefix(".").unwrap_or(found.path()).to_owned())),
        Err(error) => Some(Err(io::Error::other(error))),
    })
}

/// The files among `paths`, and under the folders the Stan files and the documents with chunks,
/// and scripts and notebooks where their settings ask. Each comes once.
pub fn stan_files(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut workspace) = (Vec::new(), Workspace::default());
    for path in paths {
        if !fs::metadata(host_path(path)).map_err(|error| failure("read", path, error))?.is_dir() {
            files.push(path.clone());
            continue;
        }
        for found in files_within(path, None, usize::MAX) {
            let found = found?;
            let is_taken = match Host::of(&found) {
                None => true,
                Some(Host::Markdown) => has_chunks(&found),
                Some(_) => workspace.walks_strings(&found),
            };
            files.extend(is_taken.then_some(found));
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(absolute(file)));
    Ok(files)
}

pub fn failure(action: &str, path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {action} {}: {error}", path.display()))
}
