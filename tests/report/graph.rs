//! `stan-ls graph`

use std::collections::HashMap;

use crate::support::{Folder, repository};

fn graph(model: &str, format: &str) -> String {
    let output = Folder::with(&[("m.stan", model)]).call(&["graph", "m.stan", "--format", format]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Read from DOT, in order: `plate/name` for each node, and `parent>child` for each edge.
fn structure(model: &str) -> [String; 2] {
    let dot = graph(model, "dot");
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

fn example(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("examples/{name}.stan"))).unwrap()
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
    let plain = graph(&model("mu ~ normal(0, 1); y ~ cauchy(mu, 2);"), "dot");
    assert!(plain.contains(r#""y\n~ cauchy(mu, 2)""#), "{plain}");
    for body in [
        "target += normal_lpdf(mu | 0, 1) + cauchy_lupdf(y | mu, 2);",
        "real lp = normal_lpdf(mu | 0, 1); lp += cauchy_lpdf(y | mu, 2); target += lp;",
        "mu ~ normal(0, 1); for (n in 1:N) y[n] ~ cauchy(mu, 2);",
        "mu ~ normal(0, 1); for (one in y) one ~ cauchy(mu, 2);",
    ] {
        assert_eq!(graph(&model(body), "dot"), plain, "{body}");
    }
}

#[test]
fn a_mixtures_weight_is_a_parent_of_its_outcome() {
    let model = example("occupancy");
    let edges = "X>logit_psi X>mean_occupancy beta>logit_psi beta>mean_occupancy \
                 logit_psi>detections p>detections visits>detections";
    assert_eq!(structure(&model)[1], edges);
    assert!(graph(&model, "dot").contains(r"~ binomial(visits, p)\nin a mixture"));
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
fn integer_parameters_are_drawn_and_other_errors_are_reported() {
    let latent = "data { int y; } parameters { real p; int<lower=0, upper=1> z; }
                  model { z ~ bernoulli(p); y ~ bernoulli(0.5 * z); }";
    assert_eq!(structure(latent), ["p y z", "p>z z>y"]);
    let folder = Folder::with(&[("m.stan", &latent.replace("(p)", "(typo)"))]);
    let output = folder.call(&["graph", "m.stan"]);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`typo`"));
}

#[test]
fn labels_stay_text_in_each_format() {
    let model = "parameters { real x; } model { x ~ normal(0 /* \"<b>&\\ */ + 1, 2); }";
    assert!(graph(model, "svg").contains(r#"/* "&lt;b&gt;&amp;\ */"#));
    assert!(graph(model, "dot").contains(r#"/* \"<b>&amp;\\ */"#));
    assert!(graph(model, "mermaid").contains("#34;#60;b#62;#38;#92;"));
}

/// Left, top, right and bottom.
fn frames(svg: &str, class: &str) -> Vec<[f64; 4]> {
    let frame = |line: &str| {
        let attribute = |name| line.split_once(&format!(" {name}=\"")).unwrap().1.split('"').next();
        let [x, y, width, height] = ["x", "y", "width", "height"]
            .map(|name| attribute(name).unwrap().parse::<f64>().unwrap());
        [x, y, x + width, y + height]
    };
    svg.lines().filter(|line| line.starts_with(&format!("<g class=\"{class}"))).map(frame).collect()
}

#[test]
fn in_a_picture_no_nodes_overlap_and_none_lies_across_a_plates_edge() {
    let are_apart =
        |a: &[f64; 4], b: &[f64; 4]| a[2] < b[0] || b[2] < a[0] || a[3] < b[1] || b[3] < a[1];
    let holds =
        |a: &[f64; 4], b: &[f64; 4]| a[0] < b[0] && a[1] < b[1] && b[2] < a[2] && b[3] < a[3];
    for name in ["hierarchical", "occupancy", "regression", "survey"] {
        let svg = graph(&example(name), "svg");
        let (nodes, plates) = (frames(&svg, "node"), frames(&svg, "plate"));
        assert!(nodes.len() >= 5 && !plates.is_empty());
        for (place, node) in nodes.iter().enumerate() {
            assert!(nodes[..place].iter().all(|other| are_apart(node, other)), "{name}");
            assert!(
                plates.iter().all(|plate| are_apart(plate, node) || holds(plate, node)),
                "{name}"
            );
        }
        assert_eq!(svg, graph(&example(name), "svg"));
    }
}

#[test]
fn no_arrow_passes_behind_a_node_or_a_plates_label() {
    for name in ["hierarchical", "occupancy", "regression", "survey"] {
        let svg = graph(&example(name), "svg");
        let mut boxes = frames(&svg, "node");
        for plate in svg.lines().filter(|line| line.starts_with("<g class=\"plate")) {
            // The last letter of its label, which ends at this point.
            let end: Vec<&str> = plate.split_once("<text").unwrap().1.split('"').collect();
            let [x, y] = [end[1], end[3]].map(|number| number.parse::<f64>().unwrap());
            boxes.push([x - 9.0, y - 11.0, x + 2.0, y + 2.0]);
        }
        for route in svg.split("class=\"edge\" d=\"M").skip(1) {
            let numbers = route.split('"').next().unwrap().split(['C', ' ', ',']);
            let numbers: Vec<f64> = numbers.map(|number| number.parse().unwrap()).collect();
            for (curve, step) in numbers
                .windows(8)
                .step_by(6)
                .flat_map(|curve| (0..=100).map(move |step| (curve, step)))
            {
                let (t, s) = (f64::from(step) / 100.0, 1.0 - f64::from(step) / 100.0);
                let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
                let [x, y] = [0, 1]
                    .map(|axis| (0..4).map(|at| weights[at] * curve[2 * at + axis]).sum::<f64>());
                let covers = |node: &[f64; 4]| {
                    node[0] + 1.0 < x && x < node[2] - 1.0 && node[1] + 1.0 < y && y < node[3] - 1.0
                };
                assert!(!boxes.iter().any(covers), "{name}: {x}, {y}");
            }
        }
    }
}

#[test]
fn an_empty_model_has_a_picture_and_a_huge_one_is_refused_with_the_limit() {
    assert!(graph("model { }", "svg").ends_with("</svg>\n"));
    let declarations: String = (0..201).map(|place| format!("real x{place};")).collect();
    let model = format!("parameters {{ {declarations} }}");
    let output = Folder::with(&[("m.stan", &model)]).call(&["graph", "m.stan"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("limited to 200 nodes"));
    assert!(graph(&model, "mermaid").contains("x200"));

    let link = |place| format!("x{place} ~ normal(x{}, x0);", place - 1);
    let (declarations, _) = declarations.split_once("real x100;").unwrap();
    let model = format!(
        "parameters {{ {declarations} }} model {{ {} }}",
        String::from_iter((1..100).map(link))
    );
    let output = Folder::with(&[("m.stan", &model)]).call(&["graph", "m.stan"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("limited to 1500 rows"));
}
