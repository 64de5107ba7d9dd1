//! The JSON that `--format json` prints.

use serde_json::{Value, json};
use stan_diagnostics::{Diagnostic, Sources};

use crate::places::{Place, Places};

/// The items of a report's `diagnostics`.
pub fn json(diagnostics: &[Diagnostic], sources: &Sources) -> Vec<Value> {
    let mut places = Places::new(sources);
    let item = |diagnostic: &Diagnostic| {
        let mut item = place(places.of(diagnostic.span));
        item["severity"] = diagnostic.severity.name().into();
        item["group"] = diagnostic.code.group.name().into();
        item["code"] = diagnostic.code.name.into();
        item["message"] = diagnostic.message.as_str().into();
        item["help"] = diagnostic.help.as_deref().into();
        let related = diagnostic.related.iter().map(|related| {
            let mut item = place(places.of(related.span));
            item["message"] = related.message.as_str().into();
            item
        });
        item["related"] = related.collect();
        item
    };
    diagnostics.iter().map(item).collect()
}

/// A number, or `"NaN"`, `"Inf"` or `"-Inf"`, for which JSON has none.
pub fn number(x: f64) -> Value {
    match x {
        f64::INFINITY => "Inf".into(),
        f64::NEG_INFINITY => "-Inf".into(),
        _ if x.is_nan() => "NaN".into(),
        _ => x.into(),
    }
}

fn place(Place { file, start, end }: Place) -> Value {
    json!({
        "file": file,
        "line": start.line,
        "column": start.column,
        "end_line": end.line,
        "end_column": end.column,
    })
}
