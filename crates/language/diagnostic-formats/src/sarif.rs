//! SARIF 2.1.0, which code-scanning services read.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};

use serde_json::{Value, json};
use stan_diagnostics::{Code, Diagnostic, Severity, Sources};

use crate::places::{Place, Places};

/// One log for the diagnostics of any number of programs.
pub fn sarif<'a>(programs: impl IntoIterator<Item = (&'a [Diagnostic], &'a Sources)>) -> Value {
    let mut codes = BTreeMap::new();
    let mut results = Vec::new();
    for (diagnostics, sources) in programs {
        let mut places = Places::new(sources);
        codes.extend(diagnostics.iter().map(|diagnostic| (diagnostic.code.name, diagnostic.code)));
        results.extend(diagnostics.iter().map(|diagnostic| result(diagnostic, &mut places)));
    }
    let rules: Vec<Value> = codes.into_values().map(rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "stan-ls", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn rule(code: &Code) -> Value {
    json!({
        "id": code.name,
        "shortDescription": {"text": code.summary},
        "fullDescription": {"text": code.summary},
        "help": {"text": code.explanation, "markdown": code.explanation},
        "properties": {"tags": [code.group.name()]},
    })
}

fn result(diagnostic: &Diagnostic, places: &mut Places) -> Value {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Hint => "note",
    };
    let mut text = diagnostic.message.clone();
    text.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
    let related = diagnostic.related.iter().enumerate().map(|(id, related)| {
        let place = location(places.of(related.span));
        json!({"id": id, "physicalLocation": place, "message": message(&related.message)})
    });
    let related: Vec<Value> = related.collect();
    json!({
        "ruleId": diagnostic.code.name,
        "level": level,
        "message": message(&text),
        "locations": [{"physicalLocation": location(places.of(diagnostic.span))}],
        "relatedLocations": related,
    })
}

/// In a message, braces mark placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn location(Place { file, start, end }: Place) -> Value {
    json!({
        "artifactLocation": {"uri": uri(&file)},
        "region": {
            "startLine": start.line,
            "startColumn": start.column,
            "endLine": end.line,
            "endColumn": end.column,
        },
    })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = path.replace(MAIN_SEPARATOR, "/").bytes().map(encode).collect();
    if Path::new(path).is_absolute() {
        format!("file:///{}", encoded.trim_start_matches('/'))
    } else {
        encoded
    }
}
