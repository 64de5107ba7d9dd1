//! The shape of trees, recovery from mistakes, includes and limits.

use std::sync::Arc;

use stan_diagnostics::{FileId, TextRange};

use crate::view::Node;
use crate::*;

const SAMPLE: &str = r#"functions {
  real f(data array[,] real x, vector[] old, tuple(int, real) t);
  void g() { print("a", 1_000.5e-3, 2i); return; }
}
data { int<lower=0> N; real y[N]; # old
  array[N] tuple(real<upper=1>, simplex[2]) z; }
transformed data { matrix[2, 2] m = [[1, 2], [3, .5]]', n; m[1, :] <- -m[, 1]' ^ 2; }
parameters { vector<offset=1, multiplier=2>[N] v; } /* é */
model {
  for (i in 1:N) if (i > 1 && !(i % 2)) y[i] ~ normal(z[i].1, 1) T[0, ]; else continue;
  while (0) { profile("p") { target += normal_lpdf(v | 0, N ? 1 : 2); } }
  {1, 2} ~ poisson(3);
}
"#;

fn alone(text: &str) -> Parse {
    parse_alone(FileId(0), text)
}

/// The line and code of each error.
fn errors(text: &str) -> Vec<(usize, &'static str)> {
    let line = |offset: usize| 1 + text[..offset].matches('\n').count();
    let found = alone(text).diagnostics.into_iter().filter(|found| found.is_error());
    found.map(|error| (line(error.span.range.start().into()), error.code.name)).collect()
}

fn grouped(node: Node) -> String {
    let parts: Vec<String> = (node.elements())
        .map(|child| match child {
            rowan::NodeOrToken::Node(inner) => grouped(inner),
            rowan::NodeOrToken::Token(token) => token.text.trim().to_owned(),
        })
        .collect();
    if parts.len() == 1 { parts.concat() } else { format!("({})", parts.concat()) }
}

fn with_files(files: &[String]) -> Parse {
    let mut resolve = |name: &str| {
        let index: usize = name.parse().map_err(|_| String::new())?;
        Ok((FileId(index as u32), Arc::from(files[index].as_str())))
    };
    parse(FileId(0), &files[0], Entry::Program, &mut resolve)
}

#[test]
fn reads_every_construct_however_the_file_is_saved() {
    for text in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.trim_end().replace('\n', "\r\n"))]
    {
        let codes: Vec<_> = alone(&text).diagnostics.iter().map(|found| found.code.name).collect();
        assert_eq!(codes, ["old-array", "old-array", "old-comment", "old-assignment"]);
    }
}

#[test]
fn operators_bind_as_the_manual_says() {
    for (text, expected) in [
        ("a + b * c - d", "(a+(b*c)-d)"),
        ("-a ^ -b ^ c'", "(-(a^(-(b^(c')))))"),
        ("a * b \\ c .* d", "(a*(b\\c).*d)"),
        ("a * b %/% c", "(a*(b%/%c))"),
        ("a < b < c == d || e && f", "(((a<b<c)==d)||(e&&f))"),
        ("a ? b : c ? d : e", "(a?b:(c?d:e))"),
        ("a<-1", "(a<(-1))"),
        ("t.1.2[3]'", "((((t.1).2)[3])')"),
    ] {
        let parse = alone(&format!("x = {text};"));
        let value = parse.root().nodes().next().unwrap().nodes().nth(1).unwrap();
        assert_eq!(grouped(value), expected);
    }
}

#[test]
fn one_mistake_gives_one_error() {
    for (body, line, code) in [
        ("real a\n\nreal b;", 2, "missing-semicolon"),
        ("a = f(1, 2\nb = 3;", 2, "unexpected-token"),
        ("a = 1 +\nb ~ normal(0, 1);", 2, "unexpected-token"),
        ("a = X %*% b;", 2, "invalid-character"),
        ("a = 1 \u{2212} 2;", 2, "invalid-character"),
        ("print(\u{201c}a\u{201d});", 2, "invalid-character"),
        ("real n.sites;\nn.sites = 1;", 2, "invalid-character"),
        ("print(\"a);\nb = 1;", 2, "unclosed-text"),
        ("for (i = 0; i < 3; i++) {\na = 1;\n}", 2, "unexpected-token"),
        ("if (a = 1) {\nb = 1;\n} else b = 2;", 2, "unexpected-token"),
        ("if a > 1 {\nb = 1;\n}", 2, "unexpected-token"),
        ("for (i in 1:2) {\na = 1;", 5, "unbalanced-brace"),
        ("a = 1; }\nb = 2;", 3, "unbalanced-brace"),
        ("double a;", 2, "invalid-declaration"),
        ("real<lower=0> a;", 2, "invalid-declaration"),
        ("a = {1, 2;\nb = 1;", 2, "unexpected-token"),
    ] {
        let text = format!("model {{\n{body}\n}}\ngenerated quantities {{ real z; }}");
        assert_eq!(errors(&text), [(line, code)], "{body}");
    }
}

#[test]
fn a_function_without_its_opening_brace_is_one_mistake() {
    assert_eq!(
        errors("functions {\nreal f()\nreal a;\nreturn a;\n}\n}"),
        [(2, "unexpected-token")]
    );
}

#[test]
fn a_line_starts_a_statement_only_where_it_cannot_go_on() {
    assert_eq!(errors("model { a +\nf(b) ~ normal(0, 1); }"), []);
    let parse = alone("model { s ~ expon\nf(y) ~ normal(0, s); }");
    let statements = parse.root().nodes().next().unwrap().nodes();
    assert_eq!((statements.count(), parse.diagnostics.len()), (2, 1));
}

#[test]
fn independent_mistakes_are_all_reported() {
    let text = "functions {\nreal f() { return 1;\nreal g() { return 2 }\n}\nparamters { real a; }\n\
                model { a ~ normal(0 1); }\ndata { }";
    let lines: Vec<usize> = errors(text).iter().map(|error| error.0).collect();
    assert_eq!(lines, [3, 3, 5, 6, 7]);
}

#[test]
fn fragments_parse_alone() {
    for (text, entry) in [
        ("#include a.stan\nmodel {\n#include <b>\n}", Entry::Program),
        ("real f(real x) { return x; }", Entry::Functions),
        ("real<lower=0> x;\nx ~ normal(0, 1);", Entry::Statements),
    ] {
        let parse = alone(text);
        assert_eq!((parse.entry, parse.diagnostics), (entry, vec![]));
    }
}

#[test]
fn includes_splice_tokens_that_map_back_to_their_files() {
    let files = ["model { real a =\n#include 1\n3; }", "1 +\n#include \"2\"", "2 * // end"]
        .map(String::from);
    let parse = with_files(&files);
    assert_eq!(parse.diagnostics, []);
    for token in parse.syntax().descendants_with_tokens().filter_map(|child| child.into_token()) {
        let span = parse.span(token.text_range());
        assert_eq!(&files[span.file.0 as usize][span.range], token.text());
    }
    let block = parse.span(parse.root().nodes().next().unwrap().range());
    assert_eq!(block.range, TextRange::up_to((files[0].len() as u32).into()));
}

#[test]
fn limits_refuse_with_one_error() {
    let in_model = |body: String| vec![format!("model {{ {body} }}")];
    let chain = |copies: usize, levels: usize| {
        let file = |level| format!("#include {}\n", level + 1).repeat(copies);
        (0..levels).map(file).chain([String::new()]).collect::<Vec<_>>()
    };
    for (files, limit) in [
        (in_model(format!("a = {}1;", "(".repeat(100_000))), "1000 levels"),
        (in_model("{".repeat(100_000)), "1000 levels"),
        (in_model(format!("a = b{};", "'".repeat(100_000))), "1000 levels"),
        (in_model(format!("a = 1{};", "+1".repeat(50_001))), "50000 operations"),
        (in_model(" ".repeat(MAX_SOURCE_BYTES)), "4 MB"),
        (chain(1, 100), "64 levels"),
        (chain(2, 40), "10000 includes"),
    ] {
        let run = move || with_files(&files).diagnostics;
        let found =
            std::thread::Builder::new().stack_size(32 << 20).spawn(run).unwrap().join().unwrap();
        assert!(found.len() == 1 && found[0].message.contains(limit), "{limit}: {found:?}");
    }
    assert_eq!(errors(&in_model(format!("a = 1{};", "+1".repeat(20_000)))[0]), []);
    assert_eq!(with_files(&["#include 0".to_owned()]).diagnostics[0].code.name, "include-cycle");
}

/// Seeded numbers below a bound.
fn random() -> impl FnMut(usize) -> usize {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}

#[test]
fn a_reparse_equals_a_fresh_parse() {
    const START: &str = "functions { real f(real x) { return x; } void g(); // é
} data { int N; } /* */ transformed data /* */ { real a = 1;{ {} } [1] ~ f(); ; }
model { if (N) a = 1; else { /* è */ } a = 2; // b = 3;
  {1, 2} ~ f(3) T[1e3, 25]; while (0) {} prin(t.12, 10.*ab); targe += 1; profil(x); }";
    let pieces: Vec<&str> =
        "|| |\n|;|{|}|{}|{{}}|//|/*|*/|é|è|1|.|e|i|t|_|a|if (a)|else|else ;|[1] ~ f();|\
        a = 1;|real for;|for = 1;|real h() {}|} model {|#include a\n|# c\n|\"|real<lower=0> s;"
            .split('|')
            .collect();
    let fresh = |text: &str| with_files(&[text.to_owned()]);
    let (mut below, mut reused) = (random(), 0);
    let mut last = fresh(START);
    for _ in 0..6000 {
        let mut text = last.text().to_owned();
        for _ in 0..=below(4) / 3 {
            let start = text.floor_char_boundary(below(text.len() + 1));
            let end = text.floor_char_boundary(start + below(2) * below(12));
            text.replace_range(start..end, pieces[below(pieces.len())]);
        }
        if let Some(reparsed) = last.reparse(FileId(0), &text.as_str().into()) {
            assert_eq!(reparsed, fresh(&text), "{text}\nafter\n{}", last.text());
            reused += 1;
            last = if reused % 20 == 0 { fresh(START) } else { reparsed };
        }
    }
    assert!(reused > 300, "only {reused} were reused");
}

#[test]
fn the_tree_gives_back_mangled_source() {
    let mut below = random();
    let mut pieces: Vec<&str> = tokenize(SAMPLE).map(|(_, range)| &SAMPLE[range]).collect();
    let original = pieces.clone();
    pieces.extend(["\"", "/*", "#include ", "\u{201c}", "\u{a0}", "σ", "$", ".", "\r", "\0"]);
    for _ in 0..1000 {
        let mut parts = original.clone();
        for _ in 0..=below(12) {
            let start = below(parts.len());
            let end = (start + below(4)).min(parts.len());
            parts.splice(start..end, (below(3) > 0).then(|| pieces[below(pieces.len())]));
        }
        let text = parts[below(2) * below(parts.len())..].concat();
        let parse = alone(&text);
        assert_eq!(parse.syntax().to_string(), text);
        assert!(
            parse
                .diagnostics
                .iter()
                .all(|found| text.get(std::ops::Range::from(found.span.range)).is_some())
        );
    }
}
