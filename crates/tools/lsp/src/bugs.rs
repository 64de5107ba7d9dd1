//! What is offered on a BUGS model: running it, and converting it to Stan.

use serde_json::{Value, json};
use stan_project::{Import, Imported};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Command, Range, Uri};

use crate::backend::failure;
use crate::commands::{command, write_new};
use crate::server::Server;

impl Server {
    /// The word `model`, and its commands. Nothing for Stan, or for a model with mistakes.
    pub fn bugs_commands(&mut self, uri: &Uri) -> Option<(Range, [Command; 2])> {
        let root = self.root_of(&self.path(uri))?;
        let keyword = self.roots[&root].analysis.bugs.as_ref()?.keyword;
        let commands = [
            command(stan_ide::Command::RunModel, stan_ide::RUN_MODEL.to_owned(), uri),
            command(stan_ide::Command::ConvertToStan, "Convert to Stan".to_owned(), uri),
        ];
        Some((self.view_in(&root, &root)?.lines.range(keyword.range), commands))
    }

    pub fn convert_to_stan(&mut self, argument: &Value) -> Result<Value> {
        self.look_at_disk();
        let root = self.named_root(argument)?;
        if !stan_project::is_bugs(&root) || !root.exists() {
            return Err(failure(
                "Save the model as a .bug file first, so that Stan can go beside it.",
            ));
        }
        let Import { stan, diagnostics, .. } = self.workspace.import(&root).map_err(failure)?;
        let Some(Imported { program, data, .. }) = stan else {
            let error = diagnostics.iter().find(|found| found.is_error());
            let reason = error.map_or("it has errors", |error| &error.message);
            return Err(failure(format!("The model was not converted: {reason}")));
        };
        let path =
            root.with_file_name(format!("{}_converted.stan", stan_project::model_name(&root)));
        let data_path = stan_project::beside_model(&path, "data.json");
        if let Some(taken) = [&path, &data_path].into_iter().find(|path| path.exists()) {
            return Err(failure(format!("{} exists, and is left alone.", taken.display())));
        }
        write_new(&data_path, &data)?;
        write_new(&path, &program)?;
        self.show_file(&path, format!("Wrote {}.", path.display()));
        Ok(json!({"uri": self.uri(&path)}))
    }
}
