//! Which data each program uses. The server alone decides that; a client shows what it is told, and
//! stores the user's choices from one session to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tower_lsp_server::ls_types::{MessageType, RenameFilesParams};

use crate::data_commands::data_files;
use crate::server::Server;
use crate::uris;

/// An editor says what it has renamed within this many of the server's ticks.
const TICKS_FOR_A_RENAME: u8 = 4;

/// By program.
pub type Choices = BTreeMap<PathBuf, Choice>;

pub struct Choice {
    /// The URI under which the client stores it.
    key: String,
    files: Vec<PathBuf>,
    ticks_without_program: u8,
}

fn is_gone(program: &Path) -> bool {
    !stan_project::host_path(program).exists()
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}

impl Server {
    /// `stored` has the files by each program's URI. One that is absent now stays chosen, and is
    /// reported, since other data in its place would give other results in silence.
    pub fn restore_choices(&mut self, stored: &Value) {
        for (key, data) in stored.as_object().into_iter().flatten() {
            let Some(root) = uris::parse(key).map(|uri| self.path(&uri)) else { continue };
            let files = data_files(&root, data).unwrap_or_default();
            self.put_choice(&root, key.clone(), files);
        }
    }

    /// With no files, goes back to the usual ones.
    pub fn choose_data(&mut self, root: &Path, files: Vec<PathBuf>) {
        let known = self.choices.get(root).map(|choice| choice.key.clone());
        let Some(key) = known.or_else(|| Some(self.uri(root)?.as_str().to_owned())) else { return };
        let stored = Some(&files).filter(|files| !files.is_empty());
        self.tell("stan/dataChosen", json!({"uri": key, "files": stored}));
        self.put_choice(root, key, files);
        self.file_changed(root);
        self.refresh_views();
    }

    fn put_choice(&mut self, root: &Path, key: String, files: Vec<PathBuf>) {
        let files: Vec<_> = files.into_iter().map(|file| self.in_workspace(file)).collect();
        self.workspace.set_data(root, files.clone());
        self.choices.remove(root);
        if !files.is_empty() {
            self.choices.insert(root.to_owned(), Choice { key, files, ticks_without_program: 0 });
        }
    }

    /// Says which program and data a document goes with, if that is news.
    pub fn tell_data(&mut self, path: &Path, root: &Path) {
        let (Some(open), Some(program)) = (self.documents.get(path), self.roots.get(root)) else {
            return;
        };
        let now = (root.to_owned(), program.data_paths.clone(), self.choices.contains_key(root));
        if open.told_data.as_ref() != Some(&now) {
            let (model, (_, files, is_chosen)) = (self.uri(root), &now);
            let files = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
            let data =
                json!({"uri": open.uri, "model": model, "files": files, "isChosen": is_chosen});
            self.tell("stan/data", data);
            self.documents.entry(path.to_owned()).and_modify(|open| open.told_data = Some(now));
        }
    }

    /// Choices follow their models and their files. What is still at its old place was copied.
    pub fn did_rename_files(&mut self, params: RenameFilesParams) {
        for rename in params.files {
            let path = |uri| uris::parse(uri).map(|uri| self.path(&uri));
            let (Some(old), Some(new)) = (path(&rename.old_uri), path(&rename.new_uri)) else {
                continue;
            };
            let moved = |path: &PathBuf| match path.strip_prefix(&old) {
                Ok(rest) => new.components().chain(rest.components()).collect(),
                Err(_) => match stan_project::split_program_path(path) {
                    Some((host, name)) if host == old => stan_project::program_path(&new, name),
                    _ => path.clone(),
                },
            };
            let changed = |(root, choice): (&PathBuf, &Choice)| {
                let place = |file: &PathBuf| if file.exists() { file.clone() } else { moved(file) };
                let files = Vec::from_iter(choice.files.iter().map(place));
                (moved(root) != *root || files != choice.files).then(|| (root.clone(), files))
            };
            for (root, files) in Vec::from_iter(self.choices.iter().filter_map(changed)) {
                if moved(&root) != root && is_gone(&root) {
                    self.choose_data(&root, Vec::new());
                }
                self.choose_data(&moved(&root), files);
            }
        }
        self.look_at_disk();
    }

    /// Nothing reports a rename outside the editor. Its sign is a choice whose model is gone, beside
    /// an open model that has no data.
    pub fn report_lost_choices(&mut self) {
        let mut lost = Vec::new();
        for (root, choice) in &mut self.choices {
            let lacks_data = |(other, program): (&PathBuf, &crate::roots::Root)| {
                other.parent() == root.parent() && program.data_paths.is_empty()
            };
            let is_open = self.documents.contains_key(root);
            let seems_lost = !is_open && self.roots.iter().any(lacks_data) && is_gone(root);
            let ticks = &mut choice.ticks_without_program;
            *ticks = if seems_lost { *ticks + 1 } else { 0 };
            if *ticks == TICKS_FOR_A_RENAME {
                lost.push((
                    root.clone(),
                    Vec::from_iter(choice.files.iter().map(|f| file_name(f))),
                ));
            }
        }
        for (root, files) in lost {
            let message = format!(
                "{} is gone, for which you chose {}. If it was renamed, choose its data again.",
                file_name(&root),
                files.join(", ")
            );
            self.outbox.show(MessageType::WARNING, message);
            self.choose_data(&root, Vec::new());
        }
    }
}
