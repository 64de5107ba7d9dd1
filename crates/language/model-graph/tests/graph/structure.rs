//! Nodes, edges and plates.

use std::collections::HashMap;

use stan_model_graph::Format;

use crate::{example, graph};

/// Read from DOT, in order: `plate/name` for each node, and `parent>child` for each edge.
fn structure(model: &str) -> [String; 2] {
    let dot = graph(model, Format::Dot);
    let (mut names, mut plates, mut nodes, mut edges) = (HashMap::new(), vec![], vec![], vec![]);
    for line in dot.lines().map(str::trim) {
        let label =
            line.split_once("label=\"").and_then(|(_, rest)| rest.split(['"', '\\']).next());
        match (label, line.trim_end_matches(';').split_once(" -> ")) {
            (Some(label), _) if line.starts_with("subgraph") => plates.push(label),
            (Some(label), _) => {
                names.insert(line.split(' ').next().unwrap(), label);
                nodes.push([&plates[..], &[label]].concat().join("/"));
            }
            (None, Some((from, to))) => edges.push(format!("{}>{}", names[from], names[to])),
            _ => _ = plates.pop(),
        }
    }
    [nodes, edges].map(|mut parts| {
        parts.sort();
        parts.join(" ")
    })
}

#[test]
fn sizes_become_plates_and_an_index_is_a_parent() {
    let nodes = "N/mass N/wood mu sigma tau woods/wood_mean woods/z";
    let edges = "mu>wood_mean sigma>mass tau>wood_mean wood>mass wood_mean>mass z>wood_mean";
    assert_eq!(structure(&example("hierarchical")), [nodes, edges]);
}

#[test]
fn a_density_has_one_graph_however_it_reaches_the_target() {
    let model = |body: &str| {
        format!("data {{ int N; vector[N] y; }} parameters {{ real mu; }} model {{ {body} }}")
    };
    let plain = graph(&model("mu ~ normal(0, 1); y ~ cauchy(mu, 2);"), Format::Dot);
    assert!(plain.contains(r#""y\n~ cauchy(mu, 2)""#), "{plain}");
    for body in [
        "target += normal_lpdf(mu | 0, 1) + cauchy_lupdf(y | mu, 2);",
        "real lp = normal_lpdf(mu | 0, 1); lp += cauchy_lpdf(y | mu, 2); target += lp;",
        "mu ~ normal(0, 1); for (n in 1:N) y[n] ~ cauchy(mu, 2);",
        "mu ~ normal(0, 1); for (one in y) one ~ cauchy(mu, 2);",
    ] {
        assert_eq!(graph(&model(body), Format::Dot), plain, "{body}");
    }
}

#[test]
fn a_mixtures_weight_is_a_parent_of_its_outcome() {
    let model = example("occupancy");
    let edges = "X>logit_psi X>mean_occupancy beta>logit_psi beta>mean_occupancy \
                 logit_psi>detections p>detections visits>detections";
    assert_eq!(structure(&model)[1], edges);
    assert!(graph(&model, Format::Dot).contains(r"~ binomial(visits, p)\nin a mixture"));
}

#[test]
fn loops_bounds_conditions_and_bare_terms_are_drawn() {
    let model = "data { int N; int unused; array[N] int flag; vector[N] y; }
        parameters { real a; real<lower=a> b; simplex[3] s; }
        model {
          for (n in 2:N) { real step = a * n; if (flag[n]) y[n] ~ normal(y[n - 1] + step, 1); }
          target += -b * s[1];
        }";
    let nodes = "2:N/step N/flag N/y a b s target";
    assert_eq!(structure(model), [nodes, "a>b a>step b>target flag>y s>target step>y y>y"]);
}

#[test]
fn a_summary_of_an_outcome_is_not_its_parent() {
    let model = "data { array[3] int y; } transformed data { array[1] int first = {min(y)}; }
                 parameters { real p; } model { y[first[1]:] ~ poisson(p); }";
    assert_eq!(structure(model)[1], "p>y y>first");
}

#[test]
fn integer_parameters_are_drawn() {
    let latent = "data { int y; } parameters { real p; int<lower=0, upper=1> z; }
                  model { z ~ bernoulli(p); y ~ bernoulli(0.5 * z); }";
    assert_eq!(structure(latent), ["p y z", "p>z z>y"]);
}

#[test]
fn a_prior_inside_a_function_is_drawn_where_its_result_is_kept() {
    let model = "functions { real shift_lp(real x, real by) { x ~ std_normal(); return x + by; } }
        data { real y; } parameters { real raw; real m; }
        model { real z = shift_lp(raw, m); y ~ normal(z, 1); }";
    assert_eq!(structure(model), ["m raw y z", "m>z raw>z z>y"]);
    assert!(graph(model, Format::Dot).contains(r#""raw\n~ std_normal()""#));
}

#[test]
fn each_call_is_drawn_and_labelled_with_its_own_arguments() {
    let model = |body: &str| {
        let source = format!(
            "functions {{ void near_lp(real x, real at) {{ x ~ normal(2 * at, at); }} }}
             data {{ real y; }} parameters {{ real a; real b; real c; }} model {{ {body} }}"
        );
        graph(&source, Format::Dot)
    };
    assert_eq!(
        model("near_lp(a, b); near_lp(y, a + c);"),
        model("a ~ normal(2 * b, b); y ~ normal(2 * (a + c), a + c);")
    );
}
