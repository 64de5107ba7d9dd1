//! What `--report` writes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value};

use crate::support::{Folder, number};

const NORMAL: &str = "parameters { real mu; } model { mu ~ normal(3, 2); }";
const QUICK: [&str; 8] = ["--chains", "2", "--warmup", "100", "--draws", "100", "--seed", "1"];

fn run(folder: &Folder, model: &str, more: &[&str]) -> (i32, Value) {
    folder.json(&[&["run", model], &QUICK[..], more].concat())
}

pub fn page(folder: &Folder, name: &str) -> (String, Value) {
    let html = std::fs::read_to_string(folder.path(name)).unwrap();
    let embedded = |id: &str| -> Map<String, Value> {
        let (_, rest) = html.split_once(&format!(r#"id="{id}">"#)).unwrap();
        serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
    };
    let content = ["content", "findings"].into_iter().flat_map(embedded).collect();
    (html, content)
}

fn bytes(text: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()
}

pub fn unpack(packed: &Value) -> Vec<f64> {
    let [centre, scale, from, step] = [0, 1, 2, 3].map(|place| number(&packed["curve"][place]));
    let value = |&code| match u16::from_le_bytes(code) {
        u16::MAX => f64::NAN,
        code => centre + scale * (from + step * f64::from(code)).sinh(),
    };
    bytes(&packed["codes"]).as_chunks().0.iter().map(value).collect()
}

#[test]
fn a_run_writes_its_summary_and_its_graph_into_a_new_folder() {
    let folder = Folder::with(&[("model.stan", NORMAL)]);
    folder.write("model.json", "{}");
    let (status, printed) = run(&folder, "model.stan", &["--report", "out/fit.html"]);
    let (html, content) = page(&folder, "out/fit.html");
    assert_eq!(content["data"], "model.json");
    assert_eq!((status, &content["rows"]["names"][1]), (0, &"mu".into()));
    let numbers = bytes(&content["rows"]["numbers"]);
    let held: Vec<f64> = numbers.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
    let keys = ["mean", "mcse", "sd", "q5", "q50", "q95", "ess_bulk", "ess_tail", "r_hat"];
    assert_eq!(held[keys.len()..], keys.map(|key| number(&printed["summary"][1][key])));
    assert!(html.contains(">~ normal(3, 2)</text>"));
    assert_eq!(["<script>", "<style>"].map(|tag| html.matches(tag).count()), [1, 1]);
    assert!(!html.contains(" src=") && !html.contains(" style=") && !html.contains("<link"));
}

#[test]
fn packed_draws_keep_their_detail_at_any_offset_and_with_any_tail() {
    type Column = (&'static str, fn(f64) -> f64);
    let columns: [Column; 7] = [
        ("lp__", |x| -x),
        ("offset", |x| 1e9 + x * 1e-3),
        ("outlier", |x| if x == 0.0 { -1e200 } else { x }),
        ("scale", |x| (x / 10.0 - 10.0).exp()),
        ("constant", |_| 7.0),
        ("broken", |x| if x == 3.0 { f64::INFINITY } else { x }),
        ("rare", |x| f64::from(x == 5.0)),
    ];
    let line = |draw: u8| columns.map(|(_, value)| value(draw.into()).to_string()).join(",") + "\n";
    let csv =
        columns.map(|(name, _)| name).join(",") + "\n" + &String::from_iter((0..200).map(line));
    let folder = Folder::with(&[("draws.csv", &csv)]);
    assert!(folder.call(&["summary", "draws.csv", "--report", "fit.html"]).status.success());
    let (_, content) = page(&folder, "fit.html");
    for (place, (name, value)) in columns.into_iter().enumerate() {
        let unpacked = unpack(&content["rows"]["draws"][place]);
        assert_eq!(unpacked.len(), 200);
        for (found, draw) in unpacked.into_iter().zip(0..) {
            let (exact, next) = (value(f64::from(draw)), value(f64::from(draw) + 1.0));
            // Each is nearer to its own draw than to the next.
            let is_close = (found - exact).abs() <= 0.5 * (next - exact).abs() + 1e-9;
            assert!(
                if exact.is_finite() { is_close } else { found.is_nan() },
                "{name}: {found} for {exact}"
            );
        }
    }
}

#[test]
fn names_and_messages_stay_text() {
    let model = "parameters { real mu; } model { mu ~ normal(0 /* </svg><i> */ + 0, 1); \
                 if (mu > 1) reject(\"</script><i>\"); }";
    let folder = Folder::with(&[("a&b.stan", model)]);
    run(&folder, "a&b.stan", &["--report", "fit.html"]);
    let (html, content) = page(&folder, "fit.html");
    assert!(!html.contains("<i>"));
    assert!(content["warnings"].to_string().contains("</script><i>"), "{}", content["warnings"]);
    assert_eq!(content["title"], "a&b.stan");
}

#[test]
fn a_report_replaces_no_input_and_a_failure_to_write_it_loses_no_table() {
    let folder =
        Folder::with(&[("model.stan", NORMAL), ("bad.stan", "model { x ~ normal(0, 1); }")]);
    let refused = folder.call(&["run", "model.stan", "--report", "model.stan"]);
    assert!(String::from_utf8_lossy(&refused.stderr).contains("must end in .html"));
    assert_eq!(std::fs::read_to_string(folder.path("model.stan")).unwrap(), NORMAL);

    let (status, printed) = run(&folder, "model.stan", &["--report", "model.stan/fit.html"]);
    assert_eq!((status, &printed["summary"][1]["name"]), (2, &"mu".into()));

    assert_eq!(run(&folder, "bad.stan", &["--report", "fit.html"]).0, 1);
    assert!(!folder.path("fit.html").exists());
}

#[test]
fn the_element_that_a_warning_names_has_its_draws_whatever_is_chosen() {
    let model = "parameters { real stuck; } model { stuck ~ normal(0, 1); }
                 generated quantities { vector[16100] many = rep_vector(stuck, 16100); }";
    let folder = Folder::with(&[("model.stan", model)]);
    run(&folder, "model.stan", &["--max-treedepth", "1", "--pars", "many", "--report", "fit.html"]);
    let (_, content) = page(&folder, "fit.html");
    assert!(content["warnings"].to_string().contains("`stuck`"), "{}", content["warnings"]);
    assert_eq!(unpack(&content["rows"]["draws"][1]).len(), 200);
}
