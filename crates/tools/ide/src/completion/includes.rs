//! File names after `#include`.

use std::path::PathBuf;

use super::{CompletionKind, Offers};

/// The path typed so far, where `line` is a directive up to the cursor.
pub(super) fn typed_path(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix("#include")?.strip_prefix([' ', '\t'])?;
    Some(rest.trim_start().trim_start_matches(['"', '<']))
}

/// Offers the Stan files and folders in `subfolder` of each of `folders`.
pub(super) fn offer(
    offers: &mut Offers,
    folders: &[PathBuf],
    subfolder: &str,
    own: &std::path::Path,
) {
    let listing = |folder: &PathBuf| folder.join(subfolder.trim_start_matches('/')).read_dir().ok();
    let mut names: Vec<String> = (folders.iter().filter_map(listing).flatten().flatten())
        .filter(|entry| entry.path() != own)
        .filter_map(|entry| {
            let name =
                entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
            let is_stan = name.ends_with(".stan") || name.ends_with(".stanfunctions");
            if entry.path().is_dir() { Some(name + "/") } else { is_stan.then_some(name) }
        })
        .collect();
    names.sort();
    names.dedup();
    for name in names {
        let kind = if name.ends_with('/') { CompletionKind::Folder } else { CompletionKind::File };
        offers.add(&name, kind, |_| {});
    }
}
