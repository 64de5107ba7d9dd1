//! Reading source files and naming them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use stan_syntax::MAX_SOURCE_BYTES;

/// A file's text, or why there is none.
pub(crate) type Contents = Result<Arc<str>, (io::ErrorKind, String)>;

/// A file's length and the time of its last change. Nothing where it is absent or is a folder.
pub type Stamp = Option<(u64, Option<SystemTime>)>;

pub fn stamp(path: &Path) -> Stamp {
    let metadata = fs::metadata(path).ok().filter(|metadata| !metadata.is_dir())?;
    Some((metadata.len(), metadata.modified().ok()))
}

/// Reads no more than the parser needs in order to refuse a file.
pub(crate) fn read(path: &Path) -> Contents {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map(|_| String::from_utf8_lossy(&bytes).into())
        .map_err(|error| (error.kind(), error.to_string()))
}

/// Drops each `.`, and each `..` that does not climb out of a symbolic link.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() && !tidied.is_symlink() => {
                tidied.pop();
            }
            _ => tidied.push(component),
        }
    }
    tidied
}

/// A path from the root without `.` and `..`. The file need not exist.
pub fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if component != Component::ParentDir {
            plain.push(component);
            continue;
        }
        // The parent of a linked folder is that of its target.
        if plain.is_symlink()
            && let Ok(target) = fs::canonicalize(&plain)
        {
            plain = target;
        }
        plain.pop();
    }
    plain
}
