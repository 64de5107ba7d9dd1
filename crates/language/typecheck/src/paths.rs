//! One spelling for each path.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Drops each `.`, and each `..` that does not climb out of a symbolic link. A path from the
/// root keeps none, so that an editor knows the file by it.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    if path.is_absolute() {
        return absolute(path);
    }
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
