//! Accepting what clients really send, where the library's types are stricter than that.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Request;

use crate::uris;

/// For each URI that had to be encoded further, what the client wrote.
#[derive(Clone, Default)]
pub struct Spellings(Arc<Mutex<HashMap<String, String>>>);

impl Spellings {
    fn written(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn repair(&self, params: &mut Value) {
        match params {
            Value::Array(items) => items.iter_mut().for_each(|item| self.repair(item)),
            Value::Object(fields) => {
                for (key, value) in fields {
                    if let Value::String(text) = value
                        && (key == "uri" || key.ends_with("Uri"))
                        && let Some(uri) = uris::parse(text).filter(|uri| uri.as_str() != text)
                    {
                        let written = std::mem::replace(text, uri.as_str().to_owned());
                        self.written().insert(text.clone(), written);
                    }
                    self.repair(value);
                }
            }
            _ => {}
        }
    }

    /// A message with its URIs as the client wrote them. `None` where none was ever repaired.
    pub fn restored(&self, message: &impl Serialize) -> Option<Value> {
        let written = self.written();
        let message = (!written.is_empty()).then(|| serde_json::to_value(message))?.ok()?;
        Some(restore(message, &written))
    }
}

fn restore(value: Value, written: &HashMap<String, String>) -> Value {
    let spell = |text: String| written.get(&text).cloned().unwrap_or(text);
    match value {
        Value::String(text) => spell(text).into(),
        Value::Array(items) => items.into_iter().map(|item| restore(item, written)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (spell(key), restore(value, written))).collect()
        }
        other => other,
    }
}

pub fn acceptable(request: Request, spellings: &Spellings) -> Request {
    let (method, id, mut params) = request.into_parts();
    params.iter_mut().for_each(|params| spellings.repair(params));
    let params = match &*method {
        "shutdown" | "exit" => None,
        // The library refuses values of an enumeration that are newer than itself. So the
        // parameters pass through it unread, and `capabilities` takes what it needs from them.
        "initialize" => Some(json!({"capabilities": {}, "initializationOptions": params})),
        _ => params,
    };
    let request = id.into_iter().fold(Request::build(method), |request, id| request.id(id));
    params.into_iter().fold(request, |request, params| request.params(params)).finish()
}
