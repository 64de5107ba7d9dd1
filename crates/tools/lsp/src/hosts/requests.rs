//! A request about a host goes to the program at its position, or else to each that it concerns.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{join_all, ready};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Id, Request, Response};
use tower_lsp_server::ls_types::{Position, Range};

use super::places::Lifter;
use super::{HostDocument, Hosts, Part, colours};
use crate::backend::failure;
use crate::transport::Answer;

const COMMAND: &str = "workspace/executeCommand";

impl HostDocument {
    fn concerned(&self, params: &Value) -> Vec<Arc<Part>> {
        let offset = |place: &Value| Some(self.lines.offset(Position::deserialize(place).ok()?));
        let positions = params["positions"].as_array().into_iter().flatten();
        let offsets = Vec::from_iter(positions.chain([&params["position"]]).filter_map(offset));
        let range =
            Range::deserialize(&params["range"]).ok().map(|range| self.lines.offsets(range));
        let is_concerned = |part: &&Arc<Part>| {
            let overlaps =
                |range| part.program.extent().intersect(range).is_some_and(|both| !both.is_empty());
            offsets.iter().all(|&offset| part.program.holds(offset))
                && range.is_none_or(|range| part.program.holds(range.start()) || overlaps(range))
        };
        self.parts.iter().filter(is_concerned).cloned().collect()
    }
}

impl Hosts {
    /// Answers a request through `call`, in terms of programs where it is about a host.
    pub fn answer(&self, request: Request, mut call: impl FnMut(Request) -> Answer) -> Answer {
        let pointer =
            if request.method() == COMMAND { "/arguments/0/uri" } else { "/textDocument/uri" };
        let uri = request.params().and_then(|params| params.pointer(pointer)?.as_str());
        let host = uri.and_then(|uri| self.state().hosts.get(uri).cloned());
        let (Some(host), Some(id), Some(params)) = (host, request.id().cloned(), request.params())
        else {
            return call(request);
        };
        let method = request.method().to_owned();
        let mut ask = |part: &Part, id: Id| {
            let mut params = params.clone();
            params.pointer_mut(pointer).into_iter().for_each(|uri| *uri = part.uri.as_str().into());
            part.lower(&mut params);
            call(Request::build(method.clone()).id(id).params(params).finish())
        };
        if method == COMMAND {
            let reason = match (&host.parts[..], &host.concerned(&params["arguments"][0])[..]) {
                ([part], _) | (_, [part]) => return ask(part, id),
                ([], _) => "This file holds no whole Stan program.",
                _ => "This file holds several Stan programs. Put the cursor in one.",
            };
            return ready(Ok(Some(Response::from_error(id, failure(reason))))).boxed();
        }
        let parts = host.concerned(params);
        // The library wants each request to have an id of its own.
        let own_id = |index: usize| {
            if index == 0 { id.clone() } else { Id::String(format!("{id}#{index}")) }
        };
        let answers =
            Vec::from_iter(parts.iter().enumerate().map(|(index, part)| ask(part, own_id(index))));
        let hosts = self.clone();
        let joined = async move {
            let mut results = Vec::new();
            for (part, answer) in parts.into_iter().zip(join_all(answers).await) {
                match answer?.map(|response| response.into_parts().1) {
                    Some(Ok(result)) => results.push((part, result)),
                    Some(Err(error)) => return Ok(Some(Response::from_error(id, error))),
                    None => {}
                }
            }
            let result = join(&Lifter { hosts: &hosts, asked: Some(&host) }, &method, results);
            let refusal = || failure("The quotes around the program cannot hold the new text.");
            Ok(Some(Response::from_parts(id, result.ok_or_else(refusal))))
        };
        joined.boxed()
    }
}

/// The programs' results as one for their host.
fn join(lifter: &Lifter, method: &str, mut results: Vec<(Arc<Part>, Value)>) -> Option<Value> {
    // On saving, an editor applies each "Fix all" in turn. From the bottom up, none moves another.
    if method == "textDocument/codeAction" {
        results.reverse();
    }
    if method == "textDocument/semanticTokens/full" {
        return Some(json!(colours::joined(results)));
    }
    let mut joined = Value::Null;
    for (part, mut result) in results.into_iter().filter(|(_, result)| !result.is_null()) {
        match method {
            "textDocument/formatting" => result = part.lift_edits(&result, true)?,
            _ => lifter.lift(&mut result, Some(&part))?,
        }
        match (&mut joined, result) {
            (Value::Array(all), Value::Array(more)) => all.extend(more),
            (_, result) => joined = result,
        }
    }
    Some(joined)
}
