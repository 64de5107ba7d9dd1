//! The cells of a Jupyter notebook. A parser of JSON would not say where their text is written.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::excerpt::{Excerpt, Spelling};
use crate::margin::Margin;
use crate::quoting::{Dialect, Quoting};
use crate::{Found, Host};

#[derive(Default)]
struct Cell<'a> {
    kind: &'a str,
    /// From inside the first string of its source to inside the last.
    source: Option<Range<usize>>,
}

pub(crate) fn search(notebook: &Arc<Excerpt>, found: &mut Vec<Found>) {
    let (text, quoting) = (&*notebook.text, Quoting::new(Dialect::Json, "\"", false));
    let (mut cells, mut language) = (Vec::<Cell>::new(), "python");
    // The key that is being read in each open object. A list's is empty.
    let (mut keys, mut at) = (Vec::new(), 0);
    while let Some(next) = text[at..].find(['"', '{', '[', '}', ']']) {
        at += next + 1;
        match text.as_bytes()[at - 1] {
            b'{' | b'[' => {
                cells.extend((keys == ["cells", ""]).then(Cell::default));
                keys.push("");
            }
            b'}' | b']' => _ = keys.pop(),
            _ => {
                let Some(end) = quoting.end(text, at) else { return };
                let (string, is_key) =
                    (&text[at..end], text[end + 1..].trim_ascii_start().starts_with(':'));
                match (&mut keys[..], cells.last_mut()) {
                    ([.., key], _) if is_key => *key = string,
                    (["cells", "", "cell_type"], Some(cell)) => cell.kind = string,
                    (["cells", "", "source"] | ["cells", "", "source", ""], Some(cell)) => {
                        cell.source.get_or_insert(at..end).end = end;
                    }
                    (
                        ["metadata", "kernelspec", "language"]
                        | ["metadata", "language_info", "name"],
                        _,
                    ) => {
                        language = string;
                    }
                    _ => {}
                }
                at = end + 1;
            }
        }
    }
    for Cell { kind, source } in cells {
        let host = Host::of_language(if kind == "code" { language } else { kind });
        if let Some((host, source)) = host.zip(source) {
            let mut quoting = quoting.clone();
            let cell = quoting.read(text, source.start, source.end);
            host.search(&cell.finish(notebook, Spelling::Quoted(quoting)), found);
        }
    }
}

/// Whether the cell starts with a magic that says what it holds: `%%stan`, `%%writefile` or `%%R`.
pub(crate) fn search_magic(cell: &Arc<Excerpt>, found: &mut Vec<Found>) -> bool {
    let magic = cell.text.strip_prefix("%%").and_then(|rest| rest.split_once('\n'));
    let Some((line, rest)) = magic else { return false };
    let body = || {
        let margin = Margin { uses_crlf: line.ends_with('\r'), ..Margin::default() };
        margin.cut(cell, cell.text.len() - rest.len()..cell.text.len())
    };
    let name = match Vec::from_iter(line.split_ascii_whitespace())[..] {
        ["stan", name, ..] if !name.starts_with('-') => Some(name.to_owned()),
        ["stan", ..] => None,
        // Such a file may be a fragment for others to include.
        ["writefile" | "file", file]
            if file.ends_with(".stan") && crate::whole::is_whole_program(rest) =>
        {
            Path::new(file).file_stem().map(|stem| stem.to_string_lossy().into_owned())
        }
        ["R", ..] => {
            Host::R.search(&body(), found);
            return true;
        }
        _ => return false,
    };
    found.push(Found { name, excerpt: body(), is_string: false });
    true
}
