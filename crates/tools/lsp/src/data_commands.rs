//! The commands that choose a model's data, and that write a data file or a `data` block.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::ApplyWorkspaceEditParams;
use tower_lsp_server::ls_types::request::ApplyWorkspaceEdit;

use crate::backend::{Reply, failure};
use crate::commands::{read, resolve, write_new};
use crate::places::workspace_edit;
use crate::server::Server;

/// The files in a command's `data`, which is one path, a list, or `null`.
pub fn data_files(model: &Path, data: &Value) -> Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "`data` must be a path or a list of paths")]
    enum Written {
        One(Option<String>),
        Several(Vec<String>),
    }
    let written = match read(data)? {
        Written::One(path) => Vec::from_iter(path),
        Written::Several(paths) => paths,
    };
    Ok(written.iter().map(|written| resolve(model, written)).collect())
}

impl Server {
    pub fn set_data(&mut self, argument: &Value) -> Result<Value> {
        self.look_at_disk();
        let root = self.root_with_chosen_data(argument)?;
        let paths = self.analyse(&root).into_iter().flat_map(|root| &root.data_paths);
        let files: Vec<String> = paths.map(|path| path.display().to_string()).collect();
        Ok(json!({"data": files.first(), "files": files}))
    }

    /// The argument's program, after giving it the argument's `data` if there is any.
    fn root_with_chosen_data(&mut self, argument: &Value) -> Result<PathBuf> {
        let root = self.named_root(argument)?;
        if let Some(data) = argument.get("data") {
            let files = data_files(&root, data)?;
            let files = Vec::from_iter(files.into_iter().map(|file| self.in_workspace(file)));
            let is_absent =
                |path: &&PathBuf| !path.is_file() && !self.documents.contains_key(*path);
            if let Some(absent) = files.iter().find(is_absent) {
                return Err(failure(format!("There is no file {}.", absent.display())));
            }
            self.choose_data(&root, files);
        }
        Ok(root)
    }

    pub fn write_data_skeleton(&mut self, argument: &Value) -> Result<Value> {
        let root = self.named_stan(argument)?;
        if !stan_project::host_path(&root).exists() {
            return Err(failure("Save the model first, so that its data file can go beside it."));
        }
        let text = stan_project::data_skeleton(self.roots[&root].analysis.program());
        let path = stan_project::beside_model(&root, "data.json");
        write_new(&path, &text)?;
        self.look_at_disk();
        self.show_file(&path, format!("Wrote {}. Fill in its values.", path.display()));
        Ok(json!({"uri": self.uri(&path)}))
    }

    /// The table is read behind the typing, and the edit is made for the text as it is then.
    pub fn write_data_block(&mut self, argument: &Value, reply: Reply<Value>) {
        self.look_at_disk();
        let started = self.root_with_chosen_data(argument).and_then(|root| {
            let analysis = self.analyse(&root).map(|root| root.analysis.clone());
            let tables = analysis.and_then(|analysis| self.workspace.table_request(&analysis));
            Ok((root, tables.ok_or_else(|| failure("Choose a table as the model's data first."))?))
        });
        let (root, tables) = match started {
            Ok(started) => started,
            Err(error) => return drop(reply.send(Err(error))),
        };
        let queue = self.queue.clone();
        self.data_checks.push(move || match tables.data_block() {
            Ok(lines) => queue.push(move |server| server.apply_data_block(&root, &lines, reply)),
            Err(reason) => {
                let _ = reply.send(Err(failure(format!("Cannot write the data block: {reason}."))));
            }
        });
    }

    fn apply_data_block(&mut self, root: &Path, lines: &[String], reply: Reply<Value>) {
        self.analyse(root);
        let Some(view) = self.view_in(root, root).filter(|_| !reply.is_closed()) else {
            return drop(reply.send(Err(failure("The model is no longer open."))));
        };
        let edit = workspace_edit(view.places.edits(vec![view.model.write_data_block(lines)]));
        let params = ApplyWorkspaceEditParams { label: Some("Write the data block".into()), edit };
        self.outbox.request::<ApplyWorkspaceEdit>(params, move |answer| {
            let _ = reply.send(match answer.is_some_and(|answer| answer.applied) {
                true => Ok(Value::Null),
                false => Err(failure("The editor did not apply the edit.")),
            });
        });
    }
}
