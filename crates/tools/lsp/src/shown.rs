//! The results that a client shows. A change to what one rests on marks it as out of date, and
//! after a pause in typing it is made again, if that is quick.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use stan_model_graph::Format;

use crate::results::Inputs;
use crate::run::{LiveRun, Repeat};
use crate::server::Server;

const PAUSE: Duration = Duration::from_millis(250);
const MOST_RUNS_FOLLOWED: usize = 16;

pub enum Subject {
    Run(Repeat),
    /// A comparison or a mode, which is only marked.
    Table,
    Graph(Format),
}

pub enum Update {
    Idle,
    /// Not before the pause has ended.
    Due(Instant),
    Drawing,
    Running(LiveRun),
    Failed(String),
}

pub struct Shown {
    pub subject: Subject,
    /// Its model, and the others of a comparison.
    pub roots: Vec<PathBuf>,
    /// For each root, as they were for what the client has.
    inputs: Vec<Inputs>,
    /// As they are now, and so for any update that is under way.
    pub latest: Vec<Inputs>,
    /// Replacing it cancels it.
    pub update: Update,
    /// Why it is out of date, as the client was last told.
    told: Option<String>,
}

impl Shown {
    fn is_replaced_by(&self, subject: &Subject, root: &Path) -> bool {
        match (&self.subject, subject) {
            (Subject::Run(_), Subject::Run(_)) => self.roots[0] == root,
            (Subject::Graph(own), Subject::Graph(other)) => own.name() == other.name(),
            (Subject::Table, Subject::Table) => true,
            _ => false,
        }
    }

    fn is_run(&self) -> bool {
        matches!(self.subject, Subject::Run(_))
    }
}

impl Server {
    pub fn inputs_of(&mut self, roots: &[PathBuf]) -> Vec<Inputs> {
        let inputs = |root: &PathBuf| self.analyse(root).map(|root| root.inputs());
        roots.iter().map(inputs).map(Option::unwrap_or_default).collect()
    }

    /// Starts to follow a result that was made from `inputs`.
    pub fn show(&mut self, subject: Subject, roots: Vec<PathBuf>, inputs: Vec<Inputs>) {
        self.shown.retain(|shown| !shown.is_replaced_by(&subject, &roots[0]));
        if self.shown.iter().filter(|shown| shown.is_run()).count() == MOST_RUNS_FOLLOWED {
            self.shown.extract_if(.., |shown| shown.is_run()).next();
        }
        let (latest, update) = (inputs.clone(), Update::Idle);
        self.shown.push(Shown { subject, roots, inputs, latest, update, told: None });
        self.tell_of(self.shown.len() - 1, Value::Null);
    }

    /// Gives the client what an update has made.
    pub fn finish_update(&mut self, index: usize, update: Value) {
        let shown = &mut self.shown[index];
        (shown.inputs, shown.update, shown.told) = (shown.latest.clone(), Update::Idle, None);
        self.tell_of(index, update);
    }

    fn tell_of(&self, index: usize, update: Value) {
        let shown = &self.shown[index];
        let subject = match shown.subject {
            Subject::Run(_) => "run",
            Subject::Table => "table",
            Subject::Graph(format) => format.name(),
        };
        let uri = self.uri(&shown.roots[0]);
        let mut news = json!({"uri": uri, "subject": subject, "outdated": shown.told});
        news["update"] = update;
        self.tell("stan/results", news);
    }

    /// When `follow_shown` next has something to do that no message brings.
    pub fn next_update(&self) -> Option<Instant> {
        let due = self.shown.iter().filter_map(|shown| match shown.update {
            Update::Due(time) => Some(time),
            _ => None,
        });
        due.filter(|time| *time > self.followed_at).min()
    }

    pub fn follow_shown(&mut self) {
        self.followed_at = Instant::now();
        for index in 0..self.shown.len() {
            self.notice_changes(index);
            let root = self.shown[index].roots[0].clone();
            let is_valid = self.roots.get(&root).is_some_and(|root| !root.model().has_mistakes());
            match &self.shown[index].update {
                Update::Due(time) if is_valid && *time <= self.followed_at => {
                    match self.shown[index].subject {
                        Subject::Run(_) => self.start_live_run(index),
                        Subject::Graph(format) => self.redraw_graph(index, format),
                        Subject::Table => self.shown[index].update = Update::Idle,
                    }
                }
                Update::Running(run) if run.is_overdue() => {
                    let reason = "the model now takes too long to run while you type";
                    self.shown[index].update = Update::Failed(reason.to_owned());
                }
                _ => {}
            }
            let shown = &mut self.shown[index];
            let reason = (shown.inputs != shown.latest).then(|| match &shown.update {
                Update::Failed(reason) => reason,
                _ if !is_valid => "the model has errors",
                _ if matches!(shown.subject, Subject::Graph(_)) => "the model has changed",
                _ => "the model or its data has changed",
            });
            if reason != shown.told.as_deref() {
                shown.told = reason.map(str::to_owned);
                self.tell_of(index, Value::Null);
            }
        }
    }

    /// Cancels the update of a result whose inputs have changed, and starts the pause again.
    pub fn notice_changes(&mut self, index: usize) {
        let mut now = self.inputs_of(&self.shown[index].roots.clone());
        let shown = &mut self.shown[index];
        if let Subject::Graph(_) = shown.subject {
            now = now.into_iter().map(Inputs::without_data).collect();
        }
        if now != shown.latest {
            (shown.latest, shown.update) = (now, Update::Due(Instant::now() + PAUSE));
        }
    }
}
