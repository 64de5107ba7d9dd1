//! `workspace/executeCommand`

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::request::ShowDocument;
use tower_lsp_server::ls_types::{
    Command, ExecuteCommandParams, MessageType, ShowDocumentParams, Uri,
};

use crate::backend::{Reply, failure};
use crate::server::Server;
use crate::uris;

const RUN_MODEL: &str = "stan.runModel";
const AWAIT_ASSESSMENT: &str = "stan.awaitAssessment";
const CANCEL_RUN: &str = "stan.cancelRun";
const SET_DATA: &str = "stan.setData";
const WRITE_DATA_SKELETON: &str = "stan.writeDataSkeleton";
const WRITE_DATA_BLOCK: &str = "stan.writeDataBlock";
const CONVERT_TO_STAN: &str = "stan.convertToStan";
const SHOW_GRAPH: &str = "stan.showGraph";
const EXPLAIN_REFUSAL: &str = "stan.explainRefusal";
pub const ALL: &[&str] = &[
    RUN_MODEL,
    AWAIT_ASSESSMENT,
    CANCEL_RUN,
    SET_DATA,
    WRITE_DATA_SKELETON,
    WRITE_DATA_BLOCK,
    CONVERT_TO_STAN,
    SHOW_GRAPH,
    EXPLAIN_REFUSAL,
];

pub fn command(command: stan_ide::Command, title: String, uri: &Uri) -> Command {
    let mut argument = json!({"uri": uri});
    let name = match command {
        stan_ide::Command::RunModel => RUN_MODEL,
        stan_ide::Command::ConvertToStan => CONVERT_TO_STAN,
        stan_ide::Command::ShowGraph => SHOW_GRAPH,
        stan_ide::Command::ExplainRefusal(reason) => {
            argument["reason"] = reason.into();
            EXPLAIN_REFUSAL
        }
        stan_ide::Command::WriteDataSkeleton => WRITE_DATA_SKELETON,
        stan_ide::Command::WriteDataBlock(table) => {
            if let Some(table) = table {
                argument["data"] = table.to_string_lossy().into();
            }
            WRITE_DATA_BLOCK
        }
    };
    Command::new(title, name.to_owned(), Some(vec![argument]))
}

pub fn read<T: DeserializeOwned>(argument: &Value) -> Result<T> {
    T::deserialize(argument)
        .map_err(|error| Error::invalid_params(format!("The command's argument is wrong: {error}")))
}

/// A `file:` URI, or a path from the model's folder.
pub fn resolve(model: &Path, written: &str) -> PathBuf {
    let as_uri = uris::parse(written).and_then(|uri| uris::file_path(&uri));
    as_uri.unwrap_or_else(|| stan_project::absolute(&model.with_file_name("").join(written)))
}

/// Fails rather than replace a file.
pub fn write_new(path: &Path, text: &str) -> Result<()> {
    let written =
        std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| failure(format!("Cannot write {}: {error}", path.display())))
}

/// A private folder for results that are shown as files. It is made when it is first needed, and
/// left for the system to clear, since the editor may still show them when the server ends.
#[derive(Default)]
pub struct Scratch(Option<PathBuf>);

impl Scratch {
    fn write(&mut self, name: &Path, text: &str) -> std::io::Result<PathBuf> {
        let folder = match self.0.take().filter(|folder| folder.exists()) {
            Some(folder) => folder,
            None => tempfile::Builder::new().prefix("stan-ls-").tempdir()?.keep(),
        };
        let path = self.0.insert(folder).join(name.file_name().unwrap_or_default());
        std::fs::write(&path, text).map(|()| path)
    }
}

impl Server {
    pub fn execute_command(&mut self, params: ExecuteCommandParams, reply: Reply<Value>) {
        let argument = params.arguments.first().unwrap_or(&Value::Null);
        let token = params.work_done_progress_params.work_done_token;
        let result = match params.command.as_str() {
            RUN_MODEL => return self.run_model(argument, token, reply),
            AWAIT_ASSESSMENT => return self.await_assessment(argument, reply),
            WRITE_DATA_BLOCK => return self.write_data_block(argument, reply),
            CANCEL_RUN => self.cancel_run(argument),
            SET_DATA => self.set_data(argument),
            WRITE_DATA_SKELETON => self.write_data_skeleton(argument),
            CONVERT_TO_STAN => self.convert_to_stan(argument),
            SHOW_GRAPH => self.show_graph(argument),
            EXPLAIN_REFUSAL => read(&argument["reason"]).map(|reason| {
                self.outbox.show(MessageType::WARNING, reason);
                Value::Null
            }),
            unknown => Err(Error::invalid_params(format!("There is no command `{unknown}`."))),
        };
        let _ = reply.send(result);
    }

    /// The program that the argument's `uri` is a part of.
    pub fn named_root(&mut self, argument: &Value) -> Result<PathBuf> {
        #[derive(Deserialize)]
        struct Named {
            uri: Uri,
        }
        let Named { uri } = read(argument)?;
        // Results name their program, which may be open only through one of its includes.
        let path = self.path(&uri);
        let is_known = self.roots.contains_key(&path);
        let root = self
            .root_of(&path)
            .or_else(|| (is_known && self.analyse(&path).is_some()).then_some(path));
        root.iter().for_each(|root| self.note_use(root));
        root.ok_or_else(|| failure(format!("{} is not an open Stan file.", uri.as_str())))
    }

    /// The same, for a command that a BUGS model does not have.
    pub fn named_stan(&mut self, argument: &Value) -> Result<PathBuf> {
        Some(self.named_root(argument)?)
            .filter(|root| !stan_project::is_bugs(root))
            .ok_or_else(|| failure("This works on Stan alone. Use \"Convert to Stan\" first."))
    }

    fn cancel_run(&mut self, argument: &Value) -> Result<Value> {
        let root = argument.get("uri").map(|_| self.named_root(argument)).transpose()?;
        self.cancel_runs(|running, _| root.as_ref().is_none_or(|root| root == running));
        self.cancel_assessments(|assessed| root.as_ref().is_none_or(|root| root == assessed));
        Ok(Value::Null)
    }

    /// Shows a result to a client that does not show replies. `name` is its temporary file's.
    pub fn show_result(&mut self, name: &Path, text: String) {
        match self.client.shows_documents.then(|| self.scratch.write(name, &text)) {
            Some(Ok(path)) => self.show_file(&path, text),
            _ => self.outbox.show(MessageType::INFO, text),
        }
    }

    pub fn show_file(&self, path: &Path, otherwise: String) {
        let Some(uri) = self.uri(path).filter(|_| self.client.shows_documents) else {
            return self.outbox.show(MessageType::INFO, otherwise);
        };
        let params =
            ShowDocumentParams { uri, external: None, take_focus: Some(true), selection: None };
        let outbox = self.outbox.clone();
        self.outbox.request::<ShowDocument>(params, move |shown| {
            if !shown.is_some_and(|shown| shown.success) {
                outbox.show(MessageType::INFO, otherwise);
            }
        });
    }
}
