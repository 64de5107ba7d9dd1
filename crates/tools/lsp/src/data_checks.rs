//! Checks with data, which run behind the typing on a thread of their own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};

use stan_ide::DataFacts;
use stan_program::STACK_BYTES;
use stan_project::{DataCheck, DataFindings};
use tower_lsp_server::ls_types::MessageType;

use crate::queue::{Queue, isolated};
use crate::server::Server;

/// Dropping it cancels the check.
#[derive(Default)]
pub struct Ticket(Arc<()>);

struct Job {
    root: PathBuf,
    data_check: DataCheck,
    wanted: Weak<()>,
}

#[derive(Default)]
pub struct DataChecks {
    /// The thread starts with the first check.
    jobs: Option<Sender<Job>>,
    /// Why data files could not be read. Each reason is shown once, not at every keystroke.
    complaints: HashSet<String>,
}

fn spawn(queue: Queue<Server>) -> Sender<Job> {
    let (sender, jobs) = mpsc::channel::<Job>();
    let work = move || {
        for Job { root, data_check, wanted } in
            jobs.iter().filter(|job| job.wanted.strong_count() > 0)
        {
            let watched = wanted.clone();
            let is_cancelled = Arc::new(move || watched.strong_count() == 0);
            let Some(with_data) = isolated(|| data_check.run(is_cancelled)) else { continue };
            queue.push(move |server| match with_data {
                _ if wanted.strong_count() == 0 => {}
                Ok(with_data) => server.finish_data_check(&root, with_data),
                Err(error) => {
                    server.complain(format!("The model was not checked with its data: {error}"))
                }
            });
        }
    };
    // Without the thread, jobs are dropped and the static diagnostics stand.
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    sender
}

impl Server {
    /// Does nothing where the program's present analysis has had its check.
    pub fn start_data_check(&mut self, path: &Path) {
        let Some(root) = self.roots.get_mut(path).filter(|root| root.data_check.is_none()) else {
            return;
        };
        let wanted = Arc::downgrade(&root.data_check.insert(Ticket::default()).0);
        if root.data_path.is_none() || !self.settings.check_with_data.is_on() {
            root.facts = DataFacts::default();
        } else if let Some(data_check) = self.workspace.data_check(&root.analysis) {
            let jobs = self.data_checks.jobs.get_or_insert_with(|| spawn(self.queue.clone()));
            let _ = jobs.send(Job { root: path.to_owned(), data_check, wanted });
        } else {
            root.facts.forget_transformed();
        }
    }

    fn complain(&mut self, message: String) {
        if self.data_checks.complaints.insert(message.clone()) {
            self.outbox.show(MessageType::WARNING, message);
        }
    }

    fn finish_data_check(&mut self, path: &Path, mut with_data: DataFindings) {
        let Some(root) = self.roots.get_mut(path) else { return };
        let facts = DataFacts::new(root.analysis.program(), std::mem::take(&mut with_data.values));
        let has_new_facts = !facts.has_integers_of(&root.facts);
        (root.facts, root.with_data) = (facts, Some(with_data));
        self.review_parts(path);
        if has_new_facts {
            self.refresh_views();
        }
    }
}
