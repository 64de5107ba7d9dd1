//! The places and edits in any message, between a program and its host. They are told by their
//! shape, so no request needs code of its own.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use stan_embedded::Replacement;
use tower_lsp_server::ls_types::{Position, Range, TextEdit};

use super::{HostDocument, Hosts, Part};

fn inside(value: &mut Value) -> impl Iterator<Item = &mut Value> {
    let (items, fields) = match value {
        Value::Array(items) => (Some(items), None),
        Value::Object(fields) => (None, Some(fields)),
        _ => (None, None),
    };
    items.into_iter().flatten().chain(fields.into_iter().flat_map(Map::values_mut))
}

impl Part {
    /// From the host's positions to the program's.
    pub fn lower(&self, value: &mut Value) {
        match value.get("character").and_then(|_| Position::deserialize(&*value).ok()) {
            Some(position) => {
                let offset = self.program.offset(self.host_lines.offset(position));
                *value = json!(self.lines.position(offset));
            }
            None => inside(value).for_each(|inner| self.lower(inner)),
        }
    }

    fn lift_range(&self, range: Range) -> Range {
        self.host_lines.range(self.program.in_host(self.lines.offsets(range)))
    }

    /// A position stays with the text before it, as a hint does, unless it starts a line.
    fn lift_position(&self, position: Position) -> Position {
        self.lift_range(Range::new(Position::new(position.line, 0), position)).end
    }

    pub fn lift_edits(&self, edits: &Value, is_layout: bool) -> Option<Value> {
        let own = |edit: TextEdit| Replacement {
            range: self.lines.offsets(edit.range),
            text: edit.new_text,
        };
        let mut edits =
            Vec::from_iter(Vec::<TextEdit>::deserialize(edits).ok()?.into_iter().map(own));
        if is_layout {
            edits = self.program.layout_edits(edits);
        }
        let in_host =
            |edit: Replacement| json!(TextEdit::new(self.host_lines.range(edit.range), edit.text));
        Some(self.program.host_edits(edits)?.into_iter().map(in_host).collect())
    }
}

pub struct Lifter<'a> {
    pub hosts: &'a Hosts,
    /// The host as it was when the client asked, which later edits must not change.
    pub asked: Option<&'a HostDocument>,
}

impl Lifter<'_> {
    fn part(&self, uri: &str) -> Option<Arc<Part>> {
        let mut asked = self.asked.iter().flat_map(|host| &host.parts);
        asked.find(|part| part.uri.as_str() == uri).cloned().or_else(|| self.hosts.part(uri))
    }

    /// From programs to their hosts. A place that names no file is in `part`. Nothing where a host
    /// cannot hold an edit; a list, such as one of actions, then only loses that item.
    pub fn lift(&self, value: &mut Value, part: Option<&Part>) -> Option<()> {
        if let Value::Array(items) = value {
            items.retain_mut(|item| self.lift(item, part).is_some());
            return Some(());
        }
        let has = |key: &str| value.get(key).is_some();
        match (value["uri"].as_str(), part) {
            // A URI without a place names a model, as in a command, and stays the program's.
            (Some(uri), _) if has("range") || has("selection") => {
                let Some(named) = self.part(uri) else { return Some(()) };
                value["uri"] = named.host_uri.as_str().into();
                return inside(value).try_for_each(|inner| self.lift(inner, Some(&named)));
            }
            _ if value["changes"].is_object() => {
                return self.lift_changes(value["changes"].as_object_mut()?);
            }
            (_, Some(part)) if has("start") && has("end") => {
                *value = json!(part.lift_range(Range::deserialize(&*value).ok()?));
                return Some(());
            }
            (_, Some(part)) if has("character") => {
                *value = json!(part.lift_position(Position::deserialize(&*value).ok()?));
            }
            (_, Some(part)) if has("startLine") => {
                for key in ["startLine", "endLine"] {
                    let start = Position::new(u32::deserialize(&value[key]).ok()?, 0);
                    value[key] = part.lift_position(start).line.into();
                }
            }
            (_, Some(part)) if has("newText") => {
                value["newText"] = part.program.spell_completion(value["newText"].as_str()?).into();
            }
            _ => {}
        }
        inside(value).try_for_each(|inner| self.lift(inner, part))
    }

    fn lift_changes(&self, changes: &mut Map<String, Value>) -> Option<()> {
        for (mut uri, mut edits) in std::mem::take(changes) {
            if let Some(part) = self.part(&uri) {
                (uri, edits) = (part.host_uri.as_str().to_owned(), part.lift_edits(&edits, false)?);
            }
            changes.entry(uri).or_insert(json!([])).as_array_mut()?.append(edits.as_array_mut()?);
        }
        Some(())
    }
}
