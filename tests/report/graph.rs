//! `stan-ls graph`. What a graph holds is tested in its crate.

use crate::support::Folder;

#[test]
fn integer_parameters_are_drawn_and_other_errors_are_reported() {
    let latent = "data { int y; } parameters { real p; int<lower=0, upper=1> z; }
                  model { z ~ bernoulli(p); y ~ bernoulli(0.5 * z); }";
    let folder =
        Folder::with(&[("m.stan", latent), ("bad.stan", &latent.replace("(p)", "(typo)"))]);
    for (format, start) in [("svg", "<svg"), ("dot", "digraph"), ("mermaid", "flowchart")] {
        let output = folder.call(&["graph", "m.stan", "--format", format]);
        assert!(output.status.success() && output.stdout.starts_with(start.as_bytes()), "{format}");
    }
    let output = folder.call(&["graph", "bad.stan"]);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`typo`"));
}

#[test]
fn a_picture_that_is_too_large_is_refused_with_the_limit() {
    let declarations: String = (0..201).map(|place| format!("real x{place};")).collect();
    let model = format!("parameters {{ {declarations} }}");
    let output = Folder::with(&[("m.stan", &model)]).call(&["graph", "m.stan"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("limited to 200 nodes"));
}
