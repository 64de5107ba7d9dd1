//! Documents that hold programs: chunks in Markdown, and strings in R and Python.
//!
//! This layer lies between the client and the server, which never sees such a host. It sees one
//! ordinary document for each program, at `post.qmd#name`. `sync` keeps those open, `requests` sends
//! a host's requests on to them, and `places` takes what the server says of them back to the host.

mod colours;
mod places;
mod requests;
mod sync;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use stan_embedded::{Host, Program};
use tower_lsp_server::ls_types::Uri;

pub use self::colours::SYNTAX_TYPES;
use self::places::Lifter;
use crate::documents::Document;
use crate::positions::{Encoding, Lines};
use crate::server::Server;
use crate::uris;

/// The `#` before a program's name, which only messages about programs or odd files hold.
const NAME_MARK: &str = "%23";
const PUBLISH: &str = "textDocument/publishDiagnostics";

#[derive(Clone, Default)]
pub struct Hosts(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    encoding: Encoding,
    /// Both are by URI.
    hosts: HashMap<String, Arc<HostDocument>>,
    programs: HashMap<String, OpenProgram>,
}

/// One version of a host.
struct HostDocument {
    uri: Uri,
    kind: Host,
    version: i32,
    lines: Arc<Lines>,
    parts: Vec<Arc<Part>>,
}

/// A program in one version of its host.
struct Part {
    uri: Uri,
    /// That of the host when the program last changed.
    version: i32,
    program: Program,
    lines: Arc<Lines>,
    host_uri: Uri,
    host_lines: Arc<Lines>,
}

struct OpenProgram {
    part: Arc<Part>,
    /// In its own lines. Nothing until the server has seen its present text.
    diagnostics: Option<Value>,
}

impl Hosts {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_encoding(&self, encoding: Encoding) {
        self.state().encoding = encoding;
    }

    fn part(&self, uri: &str) -> Option<Arc<Part>> {
        Some(self.state().programs.get(uri)?.part.clone())
    }

    pub fn may_concern(body: &[u8]) -> bool {
        str::from_utf8(body).is_ok_and(|body| body.contains(NAME_MARK))
    }

    /// A message of the server as the client is to get it, if at all.
    pub fn outgoing(&self, mut message: Value) -> Option<Value> {
        let uri = message["params"]["uri"].as_str().filter(|_| message["method"] == PUBLISH);
        if uri.is_some_and(|uri| self.part(uri).is_some() || names_program(uri)) {
            message["params"] = self.merged_with(message["params"].take())?;
            return Some(message);
        }
        let lifter = Lifter { hosts: self, asked: None };
        let key = if message.get("method").is_some() { "params" } else { "result" };
        if let Some(content) = message.get_mut(key)
            && lifter.lift(content, None).is_none()
        {
            // Half of an edit would be worse than none.
            *content = Value::Null;
        }
        Some(message)
    }

    /// Takes one program's diagnostics, and gives those of its whole host.
    fn merged_with(&self, mut published: Value) -> Option<Value> {
        let mut state = self.state();
        let open = state.programs.get_mut(published["uri"].as_str()?)?;
        if published["version"] != open.part.version {
            return None;
        }
        open.diagnostics = Some(published["diagnostics"].take());
        let host = open.part.host_uri.clone();
        drop(state);
        self.diagnostics(&host)
    }

    /// Nothing while some program waits for its own, which then bring the rest along.
    fn diagnostics(&self, uri: &Uri) -> Option<Value> {
        let state = self.state();
        let Some(host) = state.hosts.get(uri.as_str()).cloned() else {
            return Some(json!({"uri": uri, "diagnostics": []}));
        };
        let own = |part: &Arc<Part>| state.programs.get(part.uri.as_str())?.diagnostics.as_ref();
        let lists: Vec<&Value> = host.parts.iter().map(own).collect::<Option<_>>()?;
        let lists: Vec<Value> = lists.into_iter().cloned().collect();
        drop(state);
        let (lifter, mut all) = (Lifter { hosts: self, asked: Some(&host) }, Vec::new());
        for (part, mut list) in host.parts.iter().zip(lists) {
            lifter.lift(&mut list, Some(part))?;
            all.append(list.as_array_mut()?);
        }
        Some(json!({"uri": uri, "version": host.version, "diagnostics": all}))
    }
}

/// True of programs that have been closed, too.
fn names_program(uri: &str) -> bool {
    let Some(uri) = uris::parse(uri) else { return false };
    uris::file_path(&uri).is_none_or(|path| stan_project::host_path(&path) != path)
        && uri.as_str().contains(NAME_MARK)
}

impl Server {
    /// What a run gets for an open document. For a program that is its host, so that the run's
    /// messages have the lines that the user sees.
    pub fn buffer_for_run(&self, path: &Path, open: &Document) -> (PathBuf, String) {
        let (state, saved_in) = (self.outbox.hosts().state(), stan_project::host_path(path));
        let part = state.programs.get(open.uri.as_str()).map(|program| &program.part);
        let part = part.filter(|part| part.lines.text == open.lines.text);
        match part.and_then(|part| state.hosts.get(part.host_uri.as_str())) {
            // A notebook's cell is not the whole of its file.
            Some(host) if Host::of(&saved_in) == Some(host.kind) => {
                (saved_in, host.lines.text.to_string())
            }
            _ => (path.to_owned(), open.lines.text.to_string()),
        }
    }

    fn publish_host(&self, uri: &Uri) {
        if let Some(params) = self.outbox.hosts().diagnostics(uri) {
            self.outbox.notify_of(PUBLISH, &params);
        }
    }
}
