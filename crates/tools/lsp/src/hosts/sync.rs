//! Opening, changing and closing the programs of a host along with it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use stan_embedded::Host;
use tower_lsp_server::jsonrpc::Request;
use tower_lsp_server::ls_types::*;

use super::{HostDocument, Hosts, NAME_MARK, OpenProgram, Part, State};
use crate::positions::Lines;
use crate::queue::Queue;
use crate::server::Server;
use crate::uris;

const CELL_SCHEME: &str = "vscode-notebook-cell";

/// Quarto's extension copies a document's chunks into such files, for other servers to read.
fn is_copy(uri: &Uri) -> bool {
    uri.path().as_str().contains("/.vdoc.")
}

fn kind_of(uri: &Uri, language: &str) -> Option<Host> {
    if is_copy(uri) {
        return Some(Host::Markdown);
    }
    let path = uri.path().decode().to_string_lossy();
    let is_stan = path.ends_with(".stan") || path.ends_with(".stanfunctions");
    let by_ending = Host::of(Path::new(&*path)).filter(|_| uri.scheme().as_str() != CELL_SCHEME);
    Host::of_language(language).filter(|_| !is_stan).or(by_ending)
}

/// A cell's programs are named after its notebook.
fn program_uri(host: &Uri, name: &str) -> Option<Uri> {
    let path = host.path().as_str();
    let file = match host.scheme().as_str() {
        CELL_SCHEME if path.starts_with('/') => format!("file://{path}"),
        _ => host.as_str().split(['#', '?']).next()?.to_owned(),
    };
    const ENCODED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    uris::parse(&format!("{file}{NAME_MARK}{}", utf8_percent_encode(name, ENCODED)))
}

impl HostDocument {
    /// An R file without programs may be a model's data, so the server has it as it is.
    fn may_be_data(&self) -> bool {
        self.kind == Host::R && self.parts.is_empty()
    }
}

impl Hosts {
    /// Whether the message opens, changes or closes a host, and so has been dealt with.
    pub fn follow(&self, message: &Request, queue: &Queue<Server>) -> bool {
        let follow = || {
            let params = message.params()?;
            let document = params.get("textDocument")?;
            let uri = Uri::deserialize(document.get("uri")?).ok()?;
            match message.method() {
                "textDocument/didOpen" => {
                    let kind = kind_of(&uri, document["languageId"].as_str()?)?;
                    let item = TextDocumentItem::deserialize(document).ok()?;
                    let mut state = self.state();
                    let lines = Arc::new(Lines::new(item.text.into(), state.encoding));
                    // Versions start again, so nothing of an earlier opening may stay.
                    state.replace(&uri, None, queue);
                    let host = state.search(uri.clone(), kind, item.version, lines);
                    state.replace(&uri, Some(host), queue);
                }
                "textDocument/didChange" => {
                    self.change(&DidChangeTextDocumentParams::deserialize(params).ok()?, queue)
                        .then_some(())?;
                }
                "textDocument/didClose" if self.state().hosts.contains_key(uri.as_str()) => {
                    self.state().replace(&uri, None, queue);
                }
                _ => return None,
            }
            Some(())
        };
        follow().is_some()
    }

    /// Whether the document is a host.
    pub fn change(&self, params: &DidChangeTextDocumentParams, queue: &Queue<Server>) -> bool {
        let VersionedTextDocumentIdentifier { uri, version } = &params.text_document;
        let mut state = self.state();
        let Some(old) = state.hosts.get(uri.as_str()) else { return false };
        let host = state.search(
            uri.clone(),
            old.kind,
            *version,
            old.lines.edited(&params.content_changes),
        );
        state.replace(uri, Some(host), queue);
        true
    }
}

impl State {
    fn search(&self, uri: Uri, kind: Host, version: i32, lines: Arc<Lines>) -> Arc<HostDocument> {
        let mut parts = HashMap::new();
        let programs = if is_copy(&uri) { Vec::new() } else { kind.programs(&lines.text) };
        for (order, mut program) in programs.into_iter().enumerate() {
            // Another cell of the notebook may have the name.
            let repeats = (2..).map(|count| format!("{}-{count}", program.name));
            let is_free = |own: &Uri| {
                let known = self.programs.get(own.as_str());
                known.is_none_or(|known| known.part.host_uri == uri)
                    && !parts.contains_key(own.as_str())
            };
            let mut names = [program.name.clone()]
                .into_iter()
                .chain(repeats)
                .map_while(|name| Some((program_uri(&uri, &name)?, name)));
            let Some((own, name)) = names.find(|(own, _)| is_free(own)) else { continue };
            drop(names);
            program.name = name;
            let (version, own_lines) =
                match self.programs.get(own.as_str()).map(|known| &known.part) {
                    Some(old) if old.lines.text == *program.text() => {
                        (old.version, old.lines.clone())
                    }
                    _ => (version, Arc::new(Lines::new(program.text().clone(), self.encoding))),
                };
            let (host_uri, host_lines) = (uri.clone(), lines.clone());
            let part = Part { uri: own, version, program, lines: own_lines, host_uri, host_lines };
            parts.insert(part.uri.as_str().to_owned(), (order, Arc::new(part)));
        }
        let mut parts = Vec::from_iter(parts.into_values());
        parts.sort_by_key(|(order, _)| *order);
        let parts = parts.into_iter().map(|(_, part)| part).collect();
        Arc::new(HostDocument { uri, kind, version, lines, parts })
    }

    /// Tells the server what differs. A program whose text is the same keeps its results.
    fn replace(&mut self, uri: &Uri, new: Option<Arc<HostDocument>>, queue: &Queue<Server>) {
        let old = self.hosts.remove(uri.as_str());
        let was_data = old.as_ref().is_some_and(|old| old.may_be_data());
        let data = new.as_ref().filter(|new| new.may_be_data());
        if was_data && data.is_none() {
            close(uri, queue);
        }
        let old_uris = old.iter().flat_map(|old| &old.parts).map(|part| part.uri.as_str());
        let mut before: HashMap<_, _> =
            old_uris.filter_map(|uri| self.programs.remove_entry(uri)).collect();
        let parts = new.as_ref().map_or(&[][..], |new| &new.parts);
        let concerns_programs = !before.is_empty() || !parts.is_empty();
        for part in parts {
            let diagnostics = match before.remove(part.uri.as_str()) {
                Some(known) if Arc::ptr_eq(&known.part.lines, &part.lines) => known.diagnostics,
                known => {
                    send(&part.uri, "stan", part.version, &part.lines, known.is_some(), queue);
                    None
                }
            };
            self.programs.insert(
                part.uri.as_str().to_owned(),
                OpenProgram { part: part.clone(), diagnostics },
            );
        }
        before.values().for_each(|gone| close(&gone.part.uri, queue));
        if concerns_programs {
            let listed = parts.iter().map(|part| {
                let range = part.host_lines.range(part.program.extent());
                json!({"model": part.uri, "name": part.program.name, "range": range})
            });
            let (uri, listed) = (uri.clone(), Vec::from_iter(listed));
            queue.push(move |server| {
                server.tell("stan/programs", json!({"uri": uri, "programs": listed}));
                server.publish_host(&uri);
            });
        }
        if let Some(data) = data {
            send(uri, "r", data.version, &data.lines, was_data, queue);
        }
        self.hosts.extend(new.map(|new| (new.uri.as_str().to_owned(), new)));
    }
}

fn send(
    uri: &Uri,
    language: &str,
    version: i32,
    lines: &Lines,
    is_open: bool,
    queue: &Queue<Server>,
) {
    let (uri, text) = (uri.clone(), lines.text.to_string());
    if is_open {
        let text_document = VersionedTextDocumentIdentifier { uri, version };
        let content_changes =
            vec![TextDocumentContentChangeEvent { range: None, range_length: None, text }];
        queue.push(|server| {
            server.did_change(DidChangeTextDocumentParams { text_document, content_changes })
        });
    } else {
        let text_document =
            TextDocumentItem { uri, language_id: language.to_owned(), version, text };
        queue.push(|server| server.did_open(DidOpenTextDocumentParams { text_document }));
    }
}

fn close(uri: &Uri, queue: &Queue<Server>) {
    let text_document = TextDocumentIdentifier { uri: uri.clone() };
    queue.push(|server| server.did_close(DidCloseTextDocumentParams { text_document }));
}
