//! The assessment that follows a fit. The run's process goes on to it once the table is sent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::process::Process;
use super::wire::{RunEvent, RunResult};
use crate::backend::{Reply, failure};
use crate::server::Server;

/// By the path of the program.
pub type Assessments = BTreeMap<PathBuf, Assessment>;

pub enum Assessment {
    Running {
        run: u64,
        waiting: Vec<Reply<Value>>,
        _process: Process,
    },
    /// Kept until it is fetched.
    Done(Value),
}

impl Server {
    pub(super) fn begin_assessment(&mut self, root: PathBuf, run: u64, _process: Process) {
        let assessment = Assessment::Running { run, waiting: Vec::new(), _process };
        self.runs.assessments.insert(root, assessment);
    }

    pub(super) fn follow_assessment(&mut self, id: u64, event: RunEvent) {
        let is_of_run =
            |it: &Assessment| matches!(it, Assessment::Running { run, .. } if *run == id);
        let found = self.runs.assessments.iter().find(|(_, it)| is_of_run(it));
        let Some(path) = found.map(|(path, _)| path.clone()) else { return };
        let RunResult { reply, findings, .. } = match event {
            RunEvent::Assessed(result) => *result,
            RunEvent::Failed(reason) => {
                return self.end_assessment(&path, json!({"skipped": reason}));
            }
            _ => return,
        };
        if let Some(root) = self.roots.get_mut(&path) {
            root.add_findings(findings);
            self.review_parts(&path);
        }
        self.end_assessment(&path, reply);
    }

    fn end_assessment(&mut self, root: &Path, result: Value) {
        match self.runs.assessments.remove(root) {
            Some(Assessment::Running { waiting, .. }) if !waiting.is_empty() => {
                waiting.into_iter().for_each(|reply| drop(reply.send(Ok(result.clone()))));
            }
            _ if self.client.shows_results => {
                self.runs.assessments.insert(root.to_owned(), Assessment::Done(result));
            }
            _ => {}
        }
    }

    pub fn cancel_assessments(&mut self, is_cancelled: impl Fn(&Path) -> bool) {
        for (_, assessment) in self.runs.assessments.extract_if(.., |root, _| is_cancelled(root)) {
            let Assessment::Running { waiting, .. } = assessment else { continue };
            for reply in waiting {
                let _ = reply.send(Ok(json!({"skipped": "The assessment was cancelled."})));
            }
        }
    }

    pub fn await_assessment(&mut self, argument: &Value, reply: Reply<Value>) {
        let root = match self.named_root(argument) {
            Ok(root) => root,
            Err(error) => return drop(reply.send(Err(error))),
        };
        if let Some(Assessment::Running { waiting, .. }) = self.runs.assessments.get_mut(&root) {
            return waiting.push(reply);
        }
        let _ = reply.send(match self.runs.assessments.remove(&root) {
            Some(Assessment::Done(result)) => Ok(result),
            _ => Err(failure("No run of this model is being assessed.".to_owned())),
        });
    }
}
