//! Runs of models: starting, following and cancelling them.

mod assessing;
mod live;
mod process;
mod progress;
mod task;
pub mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use stan_project::TableFormat;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::request::WorkDoneProgressCreate;
use tower_lsp_server::ls_types::{MessageType, ProgressToken, WorkDoneProgressCreateParams};

pub use self::live::{LiveRun, Repeat};
use self::process::Process;
use self::progress::Bar;
use self::wire::{RunEvent, RunKind, RunRequest, RunResult};
use crate::backend::{Reply, failure};
use crate::commands::{read, resolve};
use crate::data_commands::data_files;
use crate::results::Inputs;
use crate::server::Server;
use crate::settings::ProtocolOptions;
use crate::shown::Subject;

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
    argument: Value,
    /// The root, and the other models of a comparison.
    roots: Vec<PathBuf>,
    /// For each of those, as they were at the start.
    inputs: Vec<Inputs>,
    started: Instant,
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
    pub fn roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.running.values().flat_map(|run| &run.roots)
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
        let request = self.named_root(argument).and_then(|root| self.run_request(root, argument));
        let started =
            request.and_then(|request| Ok((Process::start(&request, on_event)?, request)));
        let (process, RunRequest { model: root, data, task, .. }) = match started {
            Ok(started) => started,
            Err(error) => return drop(reply.send(Err(error))),
        };
        self.cancel_runs(|running, _| *running == root);
        self.cancel_assessments(|assessed| assessed == root);
        self.postpone_live_run(&root);
        self.watch_data(&root, data);
        let others = task.against.into_iter().map(|(other, _)| other);
        let roots = Vec::from_iter([root.clone()].into_iter().chain(others));
        let run = Run {
            root,
            kind: task.kind,
            argument: argument.clone(),
            inputs: self.inputs_of(&roots),
            roots,
            started: Instant::now(),
            reply,
            bar: None,
            process,
        };
        self.runs.running.insert(id, run);
        match token {
            Some(token) => self.begin_progress(id, token),
            None if self.client.shows_progress => self.create_progress(id),
            None => {}
        }
    }

    fn watch_data(&mut self, root: &Path, files: Vec<PathBuf>) {
        let Some(root) = self.roots.get_mut(root) else { return };
        for file in files {
            if !root.data_paths.contains(&file) && !root.results.other_data.contains(&file) {
                self.workspace.watch(&file);
                root.results.other_data.push(file);
            }
        }
    }

    fn run_request(&mut self, model: PathBuf, argument: &Value) -> Result<RunRequest> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Files {
            report: Option<String>,
            html: Option<bool>,
        }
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
            is_live: false,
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
            RunEvent::Estimated(_) | RunEvent::Assessed(_) => {}
        }
    }

    fn finish_run(&mut self, id: u64, RunResult { mut reply, findings, posterior }: RunResult) {
        let run = &self.runs.running[&id];
        let (path, roots, inputs) = (run.root.clone(), run.roots.clone(), run.inputs.clone());
        reply["model"] = json!(self.uri(&path));
        let (kind, seconds) = (run.kind, run.started.elapsed().as_secs_f64());
        let has_results = ["summary", "comparison", "values"].iter().any(|it| !reply[it].is_null());
        let repeat = Repeat::of(run.argument.clone(), &reply, seconds).filter(|_| kind.has_draws());
        if let Some(root) = self.analyse(&path).filter(|_| kind != RunKind::Compare) {
            root.record_run(&inputs[0], findings, repeat.is_some().then_some(posterior), false);
            self.review_parts(&path);
            self.refresh_hints();
        }
        match repeat {
            Some(repeat) => self.show(Subject::Run(repeat), roots, inputs),
            None if has_results && !kind.has_draws() => self.show(Subject::Table, roots, inputs),
            None => {}
        }
        self.end_progress(id);
        if !self.client.shows_results {
            let table = reply["table"].as_str().unwrap_or_default().to_owned();
            match has_results {
                true => self.show_result(&path.with_extension("summary.txt"), table),
                false => self.outbox.show(MessageType::ERROR, table),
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
