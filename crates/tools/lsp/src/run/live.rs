//! Runs that nobody asks for: the last one again, after each pause in typing.

use std::time::Instant;

use serde_json::{Value, json};

use super::process::Process;
use super::wire::{RunEvent, RunKind, RunResult};
use crate::server::Server;
use crate::shown::{Shown, Subject, Update};

const USUAL_LIVE_SECONDS: f64 = 2.0;
/// A live run is given up after this many times the seconds that count as quick.
const PATIENCE: f64 = 3.0;

/// How to do a run again.
pub struct Repeat {
    argument: Value,
    seed: Option<u64>,
    seconds: f64,
}

impl Repeat {
    /// `None` where the run gave no results. `seconds` serves where the reply has no time.
    pub fn of(argument: Value, reply: &Value, seconds: f64) -> Option<Repeat> {
        let seconds = reply["seconds"]["total"].as_f64().unwrap_or(seconds);
        first_error(reply).is_none().then(|| Repeat {
            argument,
            seed: reply["seed"].as_u64(),
            seconds,
        })
    }
}

fn first_error(reply: &Value) -> Option<&str> {
    let mut diagnostics = reply["diagnostics"].as_array()?.iter();
    diagnostics.find(|found| found["severity"] == "error")?["message"].as_str()
}

pub struct LiveRun {
    id: u64,
    started: Instant,
    most_seconds: f64,
    _process: Process,
}

impl LiveRun {
    pub fn is_overdue(&self) -> bool {
        self.started.elapsed().as_secs_f64() > self.most_seconds
    }
}

impl Server {
    /// Leaves it due while the model is closed, is being run, or was not quick enough.
    pub fn start_live_run(&mut self, index: usize) {
        let Shown { subject: Subject::Run(repeat), roots, .. } = &self.shown[index] else {
            return;
        };
        let (root, quick) = (&roots[0], self.settings.live_seconds.unwrap_or(USUAL_LIVE_SECONDS));
        if repeat.seconds >= quick
            || self.documents.values().all(|open| open.root.as_ref() != Some(root))
            || self.runs.running.values().any(|run| run.root == *root)
        {
            return;
        }
        let (root, argument, seed) = (root.clone(), repeat.argument.clone(), repeat.seed);
        self.cancel_assessments(|assessed| assessed == root);
        self.runs.started += 1;
        let (id, queue) = (self.runs.started, self.queue.clone());
        let on_event = move |event| queue.push(move |server| server.follow_live_run(id, event));
        let started = self.run_request(root, &argument).and_then(|mut request| {
            if request.task.kind == RunKind::Assess {
                request.task.kind = RunKind::Sample;
            }
            request.task.assess_seconds = 0.0;
            // With the same seed, an edit that changes nothing moves nothing.
            request.usual.seed = request.usual.seed.or(seed);
            (request.report, request.is_live) = (None, true);
            Process::start(&request, on_event)
        });
        let most_seconds = PATIENCE * quick;
        self.shown[index].update = match started {
            Ok(_process) => {
                Update::Running(LiveRun { id, started: Instant::now(), most_seconds, _process })
            }
            Err(error) => Update::Failed(error.message.into()),
        };
    }

    /// Makes way for a run that the user has asked for.
    pub(super) fn postpone_live_run(&mut self, root: &std::path::Path) {
        for shown in self.shown.iter_mut().filter(|shown| shown.roots[0] == root) {
            if let Update::Running(_) = shown.update {
                shown.update = Update::Due(Instant::now());
            }
        }
    }

    fn follow_live_run(&mut self, id: u64, event: RunEvent) {
        let is_it = |shown: &Shown| matches!(&shown.update, Update::Running(run) if run.id == id);
        let Some(index) = self.shown.iter().position(is_it) else { return };
        // An edit may have come just before this event.
        self.notice_changes(index);
        let shown = &mut self.shown[index];
        let path = shown.roots[0].clone();
        let Some(root) = self.roots.get_mut(&path).filter(|_| is_it(shown)) else { return };
        match event {
            RunEvent::Estimated(posterior) => {
                root.record_run(&shown.latest[0], Vec::new(), Some(posterior), true);
                self.refresh_hints();
            }
            RunEvent::Finished(result) => {
                let RunResult { mut reply, findings, .. } = *result;
                root.record_run(&shown.latest[0], findings, None, true);
                if let Some(error) = first_error(&reply) {
                    shown.update = Update::Failed(format!("the model now fails: {error}"));
                } else {
                    reply["moved"] = json!(root.results.estimates().and_then(|it| it.moved()));
                    self.finish_update(index, reply);
                }
                self.review_parts(&path);
            }
            RunEvent::Failed(reason) => shown.update = Update::Failed(reason),
            RunEvent::Progress { .. } | RunEvent::Printed(_) | RunEvent::Assessed(_) => {}
        }
    }
}
