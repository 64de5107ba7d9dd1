//! An editor's side of the protocol, talking to the real binary.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Folder;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(45);

pub struct Editor {
    pub folder: Folder,
    pub server: Child,
    incoming: Receiver<Value>,
    /// Messages that have arrived and that no test has asked for yet.
    unread: Vec<Value>,
    last_id: u64,
}

/// An open document. Its columns are in UTF-16, as those of a client that negotiates nothing.
pub struct Buffer {
    pub uri: String,
    pub text: String,
    version: u64,
}

impl Buffer {
    /// The position of the `$` in `marked`, a piece of the text with a `$` added.
    pub fn position(&self, marked: &str) -> Value {
        let start = self.text.find(&marked.replace('$', "")).expect(marked);
        let before = &self.text[..start + marked.find('$').expect(marked)];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({"line": before.matches('\n').count(), "character": column})
    }

    pub fn id(&self) -> Value {
        json!({"textDocument": {"uri": self.uri}})
    }

    pub fn at(&self, marked: &str) -> Value {
        json!({"textDocument": {"uri": self.uri}, "position": self.position(marked)})
    }

    fn offset(&self, position: &Value) -> usize {
        let mut lines = self.text.split_inclusive('\n');
        let number = |key: &str| position[key].as_u64().unwrap() as usize;
        let start: usize = lines.by_ref().take(number("line")).map(str::len).sum();
        let units: Vec<u16> = self.text[start..].encode_utf16().take(number("character")).collect();
        start + String::from_utf16(&units).unwrap().len()
    }

    pub fn slice(&self, range: &Value) -> &str {
        &self.text[self.offset(&range["start"])..self.offset(&range["end"])]
    }

    /// The text of a position's line, up to it.
    pub fn before(&self, position: &Value) -> &str {
        self.text[..self.offset(position)].rsplit('\n').next().unwrap().trim_start()
    }

    pub fn edited(&self, edits: &Value) -> String {
        let mut edits: Vec<&Value> = items(edits).iter().collect();
        edits.sort_by_key(|edit| self.offset(&edit["range"]["start"]));
        edits.iter().rev().fold(self.text.clone(), |mut text, edit| {
            let range = self.offset(&edit["range"]["start"])..self.offset(&edit["range"]["end"]);
            text.replace_range(range, string(&edit["newText"]));
            text
        })
    }
}

pub fn file_uri(path: &std::path::Path) -> String {
    let path = path.display().to_string();
    match cfg!(windows) {
        true => format!("file:///{}", path.replace(':', "%3A").replace('\\', "/")),
        false => format!("file://{path}"),
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

fn read_messages(output: ChildStdout, messages: Sender<Value>) -> Option<()> {
    let mut output = BufReader::new(output);
    loop {
        let mut header = String::new();
        output.read_line(&mut header).ok()?;
        let mut body = vec![0; header.strip_prefix("Content-Length:")?.trim().parse().ok()?];
        output.read_line(&mut header).ok()?;
        output.read_exact(&mut body).ok()?;
        messages.send(serde_json::from_slice(&body).unwrap()).ok()?;
    }
}

impl Editor {
    pub fn start(files: &[(&str, &str)]) -> Editor {
        Editor::with_options(files, json!({"showsResults": true}))
    }

    pub fn with_options(files: &[(&str, &str)], options: Value) -> Editor {
        let mut editor = Editor::launch(Folder::with(files), &["--stdio"]);
        editor.initialize(json!({"initializationOptions": options}));
        editor
    }

    pub fn launch(folder: Folder, arguments: &[&str]) -> Editor {
        let mut command = folder.command(arguments);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, incoming) = channel();
        let output = server.stdout.take().unwrap();
        std::thread::spawn(|| read_messages(output, sender));
        Editor { folder, server, incoming, unread: Vec::new(), last_id: 0 }
    }

    /// `own` replaces some of the usual parameters.
    pub fn initialize(&mut self, own: Value) {
        let offsets = json!({"parameterInformation": {"labelOffsetSupport": true}, "documentationFormat": ["markdown"]});
        let kinds = json!({"codeActionKind": {"valueSet": [""]}});
        let capabilities = json!({
            "window": {"workDoneProgress": true, "showDocument": {"support": true}},
            "workspace": {"inlayHint": {"refreshSupport": true}},
            "textDocument": {
                "hover": {"contentFormat": ["markdown"]},
                "signatureHelp": {"signatureInformation": offsets},
                "completion": {"completionItem": {"snippetSupport": true, "documentationFormat": ["markdown"]}},
                "codeAction": {"codeActionLiteralSupport": kinds, "disabledSupport": true},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
            },
        });
        let mut params = json!({
            "workspaceFolders": [{"uri": self.uri(""), "name": "models"}],
            "capabilities": capabilities,
        });
        params.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        self.request("initialize", params);
        self.notify("initialized", json!({}));
    }

    pub fn uri(&self, name: &str) -> String {
        file_uri(&self.folder.path(name))
    }

    fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        self.write_body(&message.to_string());
    }

    pub fn write_body(&mut self, body: &str) {
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"method": method, "params": params}));
    }

    /// Runs one of the server's commands on a buffer, with more fields in `argument`.
    pub fn execute(&mut self, command: &str, buffer: &Buffer, mut argument: Value) -> Value {
        argument["uri"] = buffer.uri.clone().into();
        self.request(
            "workspace/executeCommand",
            json!({"command": command, "arguments": [argument]}),
        )
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// Takes the first message that fits, waiting for it if need be.
    pub fn message(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&fits) {
            return self.unread.remove(index);
        }
        loop {
            let Ok(message) = self.incoming.recv_timeout(PATIENCE) else {
                panic!("no such message came; only {:#}", Value::from(self.unread.clone()))
            };
            if message.get("method").is_some() && message.get("id").is_some() {
                let result = match string(&message["method"]) {
                    "window/showDocument" => json!({"success": true}),
                    "workspace/applyEdit" => json!({"applied": true}),
                    _ => Value::Null,
                };
                self.write(json!({"id": message["id"], "result": result}));
            }
            if fits(&message) {
                return message;
            }
            self.unread.push(message);
        }
    }

    /// The parameters of the next notification or request with this method.
    pub fn received(&mut self, method: &str) -> Value {
        self.message(|message| message["method"] == method)["params"].take()
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.message(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut response = self.response(id);
        assert!(response.get("error").is_none(), "{method}: {response}");
        response["result"].take()
    }

    /// The message of a request that must fail.
    pub fn refusal(&mut self, method: &str, params: Value) -> String {
        let id = self.send(method, params);
        string(&self.response(id)["error"]["message"]).to_owned()
    }

    /// Opens a buffer that need not be on disk.
    pub fn open_text(&mut self, name: &str, text: &str) -> Buffer {
        let buffer = Buffer { uri: self.uri(name), text: text.to_owned(), version: 1 };
        let item = json!({"uri": buffer.uri, "languageId": "stan", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
        buffer
    }

    pub fn open(&mut self, name: &str) -> Buffer {
        let text = std::fs::read_to_string(self.folder.path(name)).unwrap();
        self.open_text(name, &text)
    }

    pub fn replace(&mut self, buffer: &mut Buffer, old: &str, new: &str) {
        let (start, end) =
            (buffer.position(&format!("${old}")), buffer.position(&format!("{old}$")));
        buffer.text = buffer.text.replacen(old, new, 1);
        buffer.version += 1;
        let params = json!({
            "textDocument": {"uri": buffer.uri, "version": buffer.version},
            "contentChanges": [{"range": {"start": start, "end": end}, "text": new}],
        });
        self.notify("textDocument/didChange", params);
    }

    /// Waits for diagnostics of the buffer's present text that fit.
    pub fn diagnostics(&mut self, buffer: &Buffer, fit: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let is_about = |message: &Value| {
            message["method"] == "textDocument/publishDiagnostics"
                && message["params"]["uri"] == buffer.uri
        };
        loop {
            let params = self.message(is_about)["params"].take();
            if params["version"] == buffer.version && fit(items(&params["diagnostics"])) {
                return items(&params["diagnostics"]).to_vec();
            }
            eprintln!("passed over {params}");
        }
    }

    /// Waits until the errors are on exactly these lines, counted from 0.
    pub fn errors_on(&mut self, buffer: &Buffer, lines: &[u64]) -> Vec<Value> {
        let is_error = |found: &&Value| found["severity"] == 1;
        let found = self.diagnostics(buffer, |found| {
            found.iter().filter(is_error).map(|error| &error["range"]["start"]["line"]).eq(lines)
        });
        found.iter().filter(is_error).cloned().collect()
    }

    pub fn hover(&mut self, buffer: &Buffer, marked: &str) -> String {
        let hover = self.request("textDocument/hover", buffer.at(marked));
        hover["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// Each hint as `line up to it«label»`.
    pub fn hints(&mut self, buffer: &Buffer) -> Vec<String> {
        let mut params = buffer.id();
        let end = json!({"line": buffer.text.lines().count(), "character": 0});
        params["range"] = json!({"start": {"line": 0, "character": 0}, "end": end});
        let show = |hint: &Value| {
            format!("{}«{}»", buffer.before(&hint["position"]), string(&hint["label"]))
        };
        items(&self.request("textDocument/inlayHint", params)).iter().map(show).collect()
    }

    pub fn actions(&mut self, buffer: &Buffer, marked: &str) -> Vec<Value> {
        let mut params = buffer.id();
        params["range"] = json!({"start": buffer.position(marked), "end": buffer.position(marked)});
        params["context"] = json!({"diagnostics": []});
        items(&self.request("textDocument/codeAction", params)).to_vec()
    }

    pub fn action(&mut self, buffer: &Buffer, marked: &str, title: &str) -> Value {
        let actions = self.actions(buffer, marked);
        let found = actions.iter().find(|action| string(&action["title"]).contains(title));
        found.unwrap_or_else(|| panic!("no {title:?} in {actions:?}")).clone()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
