//! Finding, reading and replacing files. Each error names its file.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_typecheck::absolute;

/// No file is read beyond this, which is past the limits on both programs and data.
const MOST_BYTES: u64 = (512 << 20) + 1;

#[derive(Clone, Debug, PartialEq)]
pub struct SourceText {
    pub text: Arc<str>,
    /// False where bytes that are not UTF-8 were replaced, so that writing would damage the file.
    pub is_intact: bool,
}

pub fn read_source(path: &Path) -> io::Result<SourceText> {
    let read = || {
        let file = fs::File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MOST_BYTES) as usize);
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error| failure("read", path, error))?;
    Ok(match std::str::from_utf8(&bytes) {
        Ok(text) => SourceText { text: text.into(), is_intact: true },
        Err(_) => SourceText { text: String::from_utf8_lossy(&bytes).into(), is_intact: false },
    })
}

/// Replaces the text of a file in one step, behind any symbolic link and with its permissions.
/// Refuses a file that is read-only or is not UTF-8.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let replace = || {
        let target = fs::canonicalize(path)?;
        let permissions = fs::metadata(&target)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
        }
        if std::str::from_utf8(&fs::read(&target)?).is_err() {
            let reason = "it is not UTF-8 text, so it was left alone; save it as UTF-8";
            return Err(io::Error::new(io::ErrorKind::InvalidData, reason));
        }
        let mut fresh = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        fresh.write_all(text.as_bytes())?;
        fresh.as_file().set_permissions(permissions)?;
        fresh.as_file().sync_all()?;
        fresh.persist(&target).map(drop).map_err(|failed| failed.error)
    };
    replace().map_err(|error| failure("rewrite", path, error))
}

/// The `.stan` and `.stanfunctions` files that are neither hidden nor ignored by `.gitignore` or
/// `.ignore`, and an error for each folder that cannot be read.
pub fn stan_files_under(folder: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    let is_stan = |path: &Path| {
        path.extension().is_some_and(|end| end == "stan" || end == "stanfunctions")
            && path.is_file()
    };
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.require_git(false).sort_by_file_name(Ord::cmp).build().filter_map(move |entry| match entry
    {
        Ok(found) if !is_stan(found.path()) => None,
        Ok(found) => Some(Ok(found.path().strip_prefix(".").unwrap_or(found.path()).to_owned())),
        Err(error) => Some(Err(io::Error::other(error))),
    })
}

/// The files among `paths`, and the Stan files under the folders. Each comes once.
pub fn stan_files(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !fs::metadata(path).map_err(|error| failure("read", path, error))?.is_dir() {
            files.push(path.clone());
            continue;
        }
        for found in stan_files_under(path) {
            files.push(found?);
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(absolute(file)));
    Ok(files)
}

pub fn failure(action: &str, path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {action} {}: {error}", path.display()))
}
