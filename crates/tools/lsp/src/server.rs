//! The server's state, and the messages that change it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;
use stan_project::{Analysis, Includers, Options, Workspace, read_source};
use tower_lsp_server::ls_types::request::{
    InlayHintRefreshRequest, SemanticTokensRefresh, WorkspaceConfiguration,
};
use tower_lsp_server::ls_types::*;

use crate::capabilities::{self, Client};
use crate::choices::Choices;
use crate::commands::Scratch;
use crate::data_checks::DataChecks;
use crate::documents::{Document, Documents, is_stan};
use crate::outbox::Outbox;
use crate::positions::Lines;
use crate::publish::Elsewhere;
use crate::queue::{Queue, Worker};
use crate::roots::Root;
use crate::run::Runs;
use crate::search::Search;
use crate::settings::{EditorSettings, SECTION};
use crate::shown::Shown;
use crate::uris::{self, file_path};

/// What is known of closed documents is dropped once they outweigh both this and the open ones.
const CLOSED_BYTES_KEPT: usize = 128 << 10;
/// What even an empty document counts for.
const DOCUMENT_BYTES: usize = 4 << 10;

pub struct Server {
    pub queue: Queue<Server>,
    pub outbox: Outbox,
    pub client: Client,
    pub settings: EditorSettings,
    pub folders: Vec<PathBuf>,
    pub workspace: Workspace,
    pub documents: Documents,
    /// The weight of the documents that were closed since the workspace last forgot them.
    closed_bytes: usize,
    /// What was last opened, edited or named in a command, the latest last.
    pub used: Vec<PathBuf>,
    pub choices: Choices,
    pub includers: Includers,
    pub search: Search,
    /// Whether what may be a fragment should wait to learn of the program that includes it.
    pub awaits_search: bool,
    pub roots: BTreeMap<PathBuf, Root>,
    /// The analysis that was last replaced. Freeing it can wait until its successor is published.
    pub retired: Option<Analysis>,
    /// The documents whose diagnostics are out of date, the most urgent last.
    pub unreviewed: Vec<PathBuf>,
    pub elsewhere: Elsewhere,
    pub data_checks: DataChecks,
    pub runs: Runs,
    pub shown: Vec<Shown>,
    pub followed_at: Instant,
    pub scratch: Scratch,
}

impl Worker for Server {
    fn catch_up(&mut self) -> bool {
        let must_wait = |path: &PathBuf| {
            let is_program = |open: &Document| open.lines.text.contains("model {");
            self.awaits_search && !self.documents.get(path).is_some_and(is_program)
        };
        let Some(next) = self.unreviewed.iter().rposition(|path| !must_wait(path)) else {
            self.follow_shown();
            return false;
        };
        let path = self.unreviewed.remove(next);
        self.review(&path);
        true
    }

    fn tidy(&mut self) {
        self.retired = None;
        self.workspace.free_replaced();
        // glibc merges what was freed only at the next large request, which no edit should pay for.
        std::hint::black_box(Vec::<u8>::with_capacity(1 << 16));
    }

    fn tick(&mut self) {
        self.awaits_search = false;
        if !self.documents.is_empty() || !self.shown.is_empty() {
            self.look_at_disk();
            self.report_lost_choices();
        }
    }

    fn alarm(&self) -> Option<Instant> {
        self.next_update()
    }
}

impl Server {
    pub fn new(queue: Queue<Server>, outbox: Outbox) -> Server {
        Server {
            queue,
            outbox,
            client: Client::default(),
            settings: EditorSettings::default(),
            folders: Vec::new(),
            workspace: Workspace::new(Options::default()),
            documents: Documents::new(),
            closed_bytes: 0,
            used: Vec::new(),
            choices: Choices::new(),
            includers: Includers::default(),
            search: Search::default(),
            awaits_search: false,
            roots: BTreeMap::new(),
            retired: None,
            unreviewed: Vec::new(),
            elsewhere: Elsewhere::new(),
            data_checks: DataChecks::default(),
            runs: Runs::default(),
            shown: Vec::new(),
            followed_at: Instant::now(),
            scratch: Scratch::default(),
        }
    }

    pub fn initialize(&mut self, params: &Value) -> InitializeResult {
        self.client = Client::new(params);
        self.outbox.hosts().set_encoding(self.client.encoding);
        if let Ok(process) = u32::deserialize(&params["processId"]) {
            crate::parent::exit_with(process);
        }
        let folders = match params["workspaceFolders"].as_array() {
            Some(folders) => folders.iter().map(|folder| &folder["uri"]).collect(),
            None => vec![&params["rootUri"]],
        };
        let path = |uri: &Value| file_path(&uris::parse(uri.as_str()?)?);
        self.folders = folders.into_iter().filter_map(path).collect();
        self.configure(&params["initializationOptions"]);
        self.restore_choices(&params["initializationOptions"]["chosenData"]);
        self.search_at_once();
        let version = Some(env!("CARGO_PKG_VERSION").to_owned());
        InitializeResult {
            capabilities: capabilities::offered(self.client.encoding),
            server_info: Some(ServerInfo { name: "stan-ls".to_owned(), version }),
            ..Default::default()
        }
    }

    fn search_at_once(&mut self) {
        self.awaits_search = true;
        self.search_workspace(true);
    }

    pub fn initialized(&mut self) {
        self.ask_for_settings();
    }

    fn ask_for_settings(&self) {
        if self.client.gives_configuration {
            let item = ConfigurationItem { scope_uri: None, section: Some(SECTION.to_owned()) };
            let (params, queue) = (ConfigurationParams { items: vec![item] }, self.queue.clone());
            self.outbox.request::<WorkspaceConfiguration>(params, move |sections| {
                queue.push(move |server| {
                    sections.iter().flatten().for_each(|own| server.configure(own))
                });
            });
        }
    }

    pub fn did_change_configuration(&mut self, params: DidChangeConfigurationParams) {
        match params.settings.get(SECTION) {
            Some(section) => self.configure(section),
            None => self.ask_for_settings(),
        }
    }

    fn configure(&mut self, section: &Value) {
        if section.as_object().is_none_or(|settings| settings.is_empty()) {
            return;
        }
        match EditorSettings::deserialize(section) {
            Ok(settings) if settings == self.settings => {}
            Ok(settings) => {
                self.settings = settings;
                self.apply_settings();
            }
            Err(error) => {
                let message = format!("The `{SECTION}` settings were ignored: {error}");
                self.outbox.show(MessageType::WARNING, message);
            }
        }
    }

    fn apply_settings(&mut self) {
        let include_paths = self.include_paths();
        self.workspace.set_options(Options { include_paths, ..Options::default() });
        self.outdate_all();
        self.refresh_views();
    }

    pub fn did_change_workspace_folders(&mut self, params: DidChangeWorkspaceFoldersParams) {
        let path = |folder: &WorkspaceFolder| file_path(&folder.uri);
        let removed: Vec<PathBuf> = params.event.removed.iter().filter_map(path).collect();
        self.folders.retain(|folder| !removed.contains(folder));
        self.folders.extend(params.event.added.iter().filter_map(path));
        self.apply_settings();
        self.search_at_once();
    }

    pub fn first_folder(&self) -> PathBuf {
        self.folders.first().cloned().unwrap_or_else(|| stan_project::absolute(Path::new(".")))
    }

    /// Those in the editor's settings.
    pub fn include_paths(&self) -> Vec<PathBuf> {
        self.settings.include_paths.iter().map(|path| self.first_folder().join(path)).collect()
    }

    pub fn did_open(&mut self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, language_id, version, text } = params.text_document;
        let mut path = self.path(&uri);
        if self.documents.get(&path).is_some_and(|other| other.uri != uri) {
            path = file_path(&uri).unwrap_or(path);
        }
        let lines = Arc::new(Lines::new(text.into(), self.client.encoding));
        let is_stan = is_stan(&path, &language_id);
        let (root, published, told_data) = Default::default();
        self.open(path, Document { uri, version, lines, is_stan, root, published, told_data });
        if self.folders.is_empty() {
            self.search_at_once();
        }
    }

    fn open(&mut self, path: PathBuf, document: Document) {
        let (is_new, uri) = (differs_from_disk(&path, &document.lines.text), document.uri.clone());
        let earlier = self.documents.insert(path.clone(), document);
        self.buffer_changed(&path, is_new || earlier.is_some());
        self.note_use(&path);
        // Of two buffers for one file, through a link and not, one keeps to its own spelling.
        if let Some(earlier) = earlier.filter(|earlier| earlier.uri != uri)
            && let Some(own) = file_path(&earlier.uri).filter(|own| *own != path)
        {
            self.open(own, earlier);
        }
    }

    pub fn did_change(&mut self, params: DidChangeTextDocumentParams) {
        let path = self.path(&params.text_document.uri);
        let Some(document) = self.documents.get_mut(&path) else { return };
        document.lines = document.lines.edited(&params.content_changes);
        (document.version, document.published) = (params.text_document.version, None);
        self.buffer_changed(&path, true);
        self.note_use(&path);
    }

    pub fn did_close(&mut self, params: DidCloseTextDocumentParams) {
        let path = self.path(&params.text_document.uri);
        let Some(document) = self.documents.remove(&path) else { return };
        self.buffer_changed(&path, differs_from_disk(&path, &document.lines.text));
        // The next new buffer gets the same name.
        if file_path(&document.uri).is_none() && self.choices.contains_key(&path) {
            self.choose_data(&path, Vec::new());
        }
        self.closed_bytes += weight(&document);
        self.withdraw(&path, document.uri);
        self.forget_unused_roots();
        self.forget_closed_documents();
    }

    fn forget_closed_documents(&mut self) {
        let open_bytes: usize = self.documents.values().map(weight).sum();
        if self.closed_bytes > open_bytes.max(CLOSED_BYTES_KEPT) {
            self.closed_bytes = 0;
            self.look_at_disk();
            self.workspace.forget();
            self.outdate_all();
        }
    }

    fn buffer_changed(&mut self, path: &Path, has_new_text: bool) {
        let document = self.documents.get(path);
        let text = document.map(|open| Arc::clone(&open.lines.text));
        if document.is_none_or(|open| open.is_stan) && self.includers.note(path, text.as_deref()) {
            self.review_all();
        }
        self.workspace.set_buffer(path, text);
        if has_new_text {
            self.file_changed(path);
        }
        self.review_first(path);
    }

    pub fn look_at_disk(&mut self) {
        let mut changed = self.workspace.refresh();
        changed.retain(|path| !self.documents.contains_key(path));
        if !changed.is_empty() {
            changed.iter().for_each(|path| self.file_changed(path));
            // A new file may be an include, a data file or settings that a program lacked.
            self.outdate_all();
            self.refresh_views();
        }
        self.search_workspace(false);
    }

    /// Sends one of our own notifications, which only a plugin expects.
    pub fn tell(&self, method: &'static str, params: Value) {
        if self.client.shows_results {
            self.outbox.notify_of(method, &params);
        }
    }

    /// Tells the client that hints and colours may have changed though their text has not.
    pub fn refresh_views(&self) {
        if self.documents.is_empty() {
            return;
        }
        self.refresh_hints();
        if self.client.refreshes_tokens {
            self.outbox.request::<SemanticTokensRefresh>((), drop);
        }
    }

    pub fn refresh_hints(&self) {
        if self.client.refreshes_hints {
            self.outbox.request::<InlayHintRefreshRequest>((), drop);
        }
    }
}

fn weight(document: &Document) -> usize {
    document.lines.text.len() + DOCUMENT_BYTES
}

fn differs_from_disk(path: &Path, text: &str) -> bool {
    read_source(path).map_or(true, |saved| *saved.text != *text)
}
