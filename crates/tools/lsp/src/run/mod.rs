//! Runs of models: starting, following and cancelling them.

mod assessing;
mod process;
mod progress;
mod task;
pub mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use stan_project::TableFormat;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::request::WorkDoneProgressCreate;
use tower_lsp_server::ls_types::{MessageType, ProgressToken, WorkDoneProgressCreateParams};

use self::process::Process;
use self::progress::Bar;
use self::wire::{RunEvent, RunKind, RunRequest, RunResult};
use crate::backend::{Reply, failure};
use crate::commands::{read, resolve};
use crate::data_commands::data_files;
use crate::roots::LastRun;
use crate::server::Server;
use crate::settings::ProtocolOptions;

enum Print {}

impl Notification for Print {
    type Params = Value;
    const METHOD: &'static str = "stan/print";
}

#[derive(Default)]
pub struct Runs {
    running: BTreeMap<u64, Run>,
    started: u64,
    assessments: assessing::Assessments,
}

pub struct Run {
    root: PathBuf,
    kind: RunKind,
    data_paths: Vec<PathBuf>,
    /// The program's files.
    files: Vec<PathBuf>,
    /// Whether the program or its data has changed since it started.
    is_outdated: bool,
    reply: Reply<Value>,
    bar: Option<Bar>,
    process: Process,
}

impl Run {
    pub fn has_token(&self, token: &ProgressToken) -> bool {
        self.bar.as_ref().is_some_and(|bar| bar.token == *token)
    }

    pub fn is_abandoned(&self) -> bool {
        self.reply.is_closed()
    }
}

impl Runs {
    pub fn file_changed(&mut self, path: &Path) {
        for run in self.running.values_mut() {
            run.is_outdated |= run.files.iter().chain(&run.data_paths).any(|used| used == path);
        }
    }
}

impl Server {
    pub fn run_model(
        &mut self,
        argument: &Value,
        token: Option<ProgressToken>,
        reply: Reply<Value>,
    ) {
        self.look_at_disk();
        self.runs.started += 1;
        let (id, queue) = (self.runs.started, self.queue.clone());
        let on_event = move |event| queue.push(move |server| server.follow_run(id, event));
        let started = self.run_request(argument).and_then(|request| {
            let process = Process::start(&request, on_event);
            Ok((
                request,
                process.map_err(|error| failure(format!("Cannot start the run: {error}")))?,
            ))
        });
        let (RunRequest { model: root, data: data_paths, task, .. }, process) = match started {
            Ok(started) => started,
            Err(error) => return drop(reply.send(Err(error))),
        };
        self.cancel_runs(|running, _| *running == root);
        self.cancel_assessments(|assessed| assessed == root);
        let sources = self.roots[&root].analysis.sources.iter();
        let files = sources.map(|(_, source)| source.path.clone()).collect();
        let kind = task.kind;
        let run =
            Run { root, kind, data_paths, files, is_outdated: false, reply, bar: None, process };
        self.runs.running.insert(id, run);
        match token {
            Some(token) => self.begin_progress(id, token),
            None if self.client.shows_progress => self.create_progress(id),
            None => {}
        }
    }

    fn run_request(&mut self, argument: &Value) -> Result<RunRequest> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Files {
            report: Option<String>,
            html: Option<bool>,
        }
        let model = self.named_root(argument)?;
        let (root, files) = (&self.roots[&model], read::<Files>(argument)?);
        let path = |written: Option<String>| written.map(|written| resolve(&model, &written));
        let options = |ProtocolOptions(mut options)| {
            options.resolve_paths(|written| resolve(&model, &written.to_string_lossy()));
            options
        };
        let mut data = data_files(&model, &argument["data"])?;
        if data.is_empty() {
            data.clone_from(&root.data_paths);
        }
        let task = self.task(argument, &model, &data)?;
        let root = &self.roots[&model];
        let used = self.documents.iter().filter(|(path, open)| match TableFormat::of(path) {
            Some(_) => data.contains(path) || task.against.iter().any(|it| it.1.contains(path)),
            None => task.kind == RunKind::Compare || !open.is_stan || root.contains(path),
        });
        Ok(RunRequest {
            buffers: used.map(|(path, open)| self.buffer_for_run(path, open)).collect(),
            include_paths: self.include_paths(),
            data,
            chosen: options(read(argument)?),
            usual: options(self.settings.run.clone()),
            report: path(files.report),
            html: files.html == Some(true),
            model,
            task,
        })
    }

    fn create_progress(&self, id: u64) {
        let (token, queue) = (ProgressToken::String(format!("stan-run-{id}")), self.queue.clone());
        let params = WorkDoneProgressCreateParams { token: token.clone() };
        self.outbox.request::<WorkDoneProgressCreate>(params, move |created| {
            if created.is_some() {
                queue.push(move |server| server.begin_progress(id, token));
            }
        });
    }

    fn begin_progress(&mut self, id: u64, token: ProgressToken) {
        let run = self.runs.running.get_mut(&id);
        let name = run.as_ref().and_then(|run| run.root.file_name()).unwrap_or("model".as_ref());
        // Where the run has already ended the bar ends at once, which frees the client's token.
        let bar = Bar::begin(self.outbox.clone(), token, format!("Running {}", name.display()));
        if let Some(run) = run {
            run.bar = Some(bar);
        }
    }

    /// Comes before a message, which the end of progress would wipe from a status line.
    fn end_progress(&mut self, id: u64) {
        self.runs.running.entry(id).and_modify(|run| run.bar = None);
    }

    fn follow_run(&mut self, id: u64, event: RunEvent) {
        let Some(run) = self.runs.running.get(&id) else {
            return self.follow_assessment(id, event);
        };
        match event {
            RunEvent::Progress { percentage, is_warming_up } => {
                run.bar.iter().for_each(|bar| bar.report(percentage, is_warming_up));
            }
            RunEvent::Printed(text) if self.client.shows_results => {
                self.outbox
                    .notify::<Print>(&json!({"uri": self.uri(&run.root), "text": text + "\n"}));
            }
            RunEvent::Printed(text) => self.outbox.log(text),
            RunEvent::Failed(message) => {
                self.end_progress(id);
                if !self.client.shows_results {
                    self.outbox.show(MessageType::ERROR, message.clone());
                }
                self.end_run(id, Err(failure(message)));
            }
            RunEvent::Finished(result) => self.finish_run(id, *result),
            RunEvent::Assessed(_) => {}
        }
    }

    fn finish_run(&mut self, id: u64, RunResult { reply, findings, posterior }: RunResult) {
        let run = &self.runs.running[&id];
        let (path, data_paths) = (run.root.clone(), run.data_paths.clone());
        if !run.is_outdated
            && run.kind != RunKind::Compare
            && let Some(root) = self.roots.get_mut(&path)
        {
            let diagnostics =
                findings.into_iter().filter_map(|found| found.diagnostic(root.sources()));
            root.last_run =
                Some(LastRun { data_paths, diagnostics: diagnostics.collect(), posterior });
            self.review_parts(&path);
            self.refresh_views();
        }
        self.end_progress(id);
        if !self.client.shows_results {
            let table = reply["table"].as_str().unwrap_or_default().to_owned();
            match reply.get("summary").or(reply.get("comparison")) {
                Some(_) => self.show_result(&path.with_extension("summary.txt"), table),
                None => self.outbox.show(MessageType::ERROR, table),
            }
        }
        self.end_run(id, Ok(reply));
    }

    fn end_run(&mut self, id: u64, result: Result<Value>) {
        if let Some(Run { root, reply, bar, process, .. }) = self.runs.running.remove(&id) {
            drop(bar);
            if result.as_ref().is_ok_and(wire::is_assessing) {
                self.begin_assessment(root, id, process);
            }
            let _ = reply.send(result);
        }
    }

    /// `is_cancelled` is given each run and its program's path.
    pub fn cancel_runs(&mut self, is_cancelled: impl Fn(&PathBuf, &Run) -> bool) {
        let chosen = self.runs.running.iter().filter(|(_, run)| is_cancelled(&run.root, run));
        for id in chosen.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.end_run(id, Err(Error::request_cancelled()));
        }
    }
}
