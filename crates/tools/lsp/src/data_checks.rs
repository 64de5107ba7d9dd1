//! The work on data files, which runs behind the typing on a thread of its own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use stan_ide::DataFacts;
use stan_program::STACK_BYTES;
use stan_project::{DataCheck, DataFindings, TableColumns, is_data_file};
use tower_lsp_server::ls_types::MessageType;

use crate::positions::{Encoding, Lines};
use crate::queue::{Queue, isolated};
use crate::server::Server;

/// Dropping it cancels the check.
#[derive(Default)]
pub struct Ticket(Arc<()>);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct DataChecks {
    /// The thread starts with the first job.
    jobs: Option<Sender<Job>>,
    /// Why data files could not be read. Each reason is shown once, not at every keystroke.
    complaints: HashSet<String>,
}

/// What takes a pass over a model's data files, and so is kept from one edit to the next.
#[derive(Default)]
pub struct DataCache {
    pub columns: Latest<TableColumns>,
    /// Of the files that diagnostics point into.
    pub lines: Latest<Vec<Arc<Lines>>>,
}

/// A value that one thread replaces, and that another reads without waiting for that work.
#[derive(Default)]
pub struct Latest<T>(Mutex<Arc<T>>);

impl<T> Latest<T> {
    pub fn get(&self) -> Arc<T> {
        Arc::clone(&self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn set(&self, mut value: Arc<T>) {
        std::mem::swap(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner), &mut value);
    }
}

impl DataCache {
    fn index_lines(&self, found: &DataFindings, encoding: Encoding) {
        let related = found.diagnostics.iter().flat_map(|each| &each.related).map(|each| each.span);
        let places = found.diagnostics.iter().map(|each| each.span).chain(related);
        let files: HashSet<_> = places.map(|place| place.file).collect();
        let (known, mut lines) = (self.lines.get(), Vec::new());
        for (file, source) in found.sources.iter().filter(|(file, _)| is_data_file(*file)) {
            let earlier = known.iter().find(|lines| Arc::ptr_eq(&lines.text, &source.text));
            let new = || Arc::new(Lines::of_closed_file(source.text.clone(), encoding));
            lines.extend(earlier.cloned().or_else(|| files.contains(&file).then(new)));
        }
        self.lines.set(Arc::new(lines));
    }
}

impl DataChecks {
    pub fn push(&mut self, job: impl FnOnce() + Send + 'static) {
        let spawn = || {
            let (sender, jobs) = mpsc::channel::<Job>();
            let work = move || jobs.iter().for_each(|job| _ = isolated(job));
            // Without the thread, jobs are dropped and the static diagnostics stand.
            let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
            sender
        };
        let _ = self.jobs.get_or_insert_with(spawn).send(Box::new(job));
    }

    /// Freeing the numbers and labels of a large table would hold up a keystroke.
    fn free(&mut self, garbage: impl Send + 'static) {
        self.push(|| drop(garbage));
    }
}

struct Check {
    root: PathBuf,
    data_check: DataCheck,
    wanted: Weak<()>,
    cache: Arc<DataCache>,
    encoding: Encoding,
}

impl Check {
    fn run(self, queue: &Queue<Server>) {
        let Check { root, data_check, wanted, cache, encoding } = self;
        let watched = wanted.clone();
        let is_cancelled = Arc::new(move || watched.strong_count() == 0);
        if is_cancelled() {
            return;
        }
        let with_data = data_check.run(is_cancelled);
        with_data.iter().for_each(|found| cache.index_lines(found, encoding));
        queue.push(move |server| match with_data {
            _ if wanted.strong_count() == 0 => server.data_checks.free(with_data),
            Ok(with_data) => server.finish_data_check(&root, with_data),
            Err(error) => {
                server.complain(format!("The model was not checked with its data: {error}"))
            }
        });
    }
}

impl Server {
    /// Does nothing where the program's present analysis has had its check.
    pub fn start_data_check(&mut self, path: &Path) {
        let Some(root) = self.roots.get_mut(path).filter(|root| root.data_check.is_none()) else {
            return;
        };
        let wanted = Arc::downgrade(&root.data_check.insert(Ticket::default()).0);
        let is_on = self.settings.check_with_data.is_on();
        match is_on.then(|| self.workspace.data_check(&root.analysis)).flatten() {
            Some(data_check) => {
                let check = Check {
                    root: path.to_owned(),
                    data_check,
                    wanted: wanted.clone(),
                    cache: root.data_cache.clone(),
                    encoding: self.client.encoding,
                };
                let queue = self.queue.clone();
                self.data_checks.push(move || check.run(&queue));
            }
            None if is_on && !root.data_paths.is_empty() => root.facts.forget_transformed(),
            None => root.facts = DataFacts::default(),
        }
        // Completion needs the columns while the program is unfinished, too.
        if root.has_table()
            && let Some(tables) = self.workspace.table_request(&root.analysis)
        {
            let cache = root.data_cache.clone();
            self.data_checks.push(move || {
                let known = cache.columns.get();
                if wanted.strong_count() > 0 || known.variables.is_empty() {
                    cache.columns.set(tables.columns(known));
                }
            });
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
        let has_new_hints = !facts.has_hints_of(&root.facts);
        self.data_checks.free(std::mem::replace(&mut root.facts, facts));
        root.with_data = Some(with_data);
        root.review_results();
        self.review_parts(path);
        if has_new_hints {
            self.refresh_views();
        }
    }
}
