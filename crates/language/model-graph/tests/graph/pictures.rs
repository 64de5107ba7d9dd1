//! What the formats show, and their limits.

use stan_model_graph::Format;

use crate::{example, graph, try_graph};

#[test]
fn labels_stay_text_in_each_format() {
    let model = "parameters { real x; } model { x ~ normal(0 /* \"<b>&\\ */ + 1, 2); }";
    assert!(graph(model, Format::Svg).contains(r#"/* "&lt;b&gt;&amp;\ */"#));
    assert!(graph(model, Format::Dot).contains(r#"/* \"<b>&amp;\\ */"#));
    assert!(graph(model, Format::Mermaid).contains("#34;#60;b#62;#38;#92;"));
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
        let svg = graph(&example(name), Format::Svg);
        let (nodes, plates) = (frames(&svg, "node"), frames(&svg, "plate"));
        assert!(nodes.len() >= 5 && !plates.is_empty());
        for (place, node) in nodes.iter().enumerate() {
            assert!(nodes[..place].iter().all(|other| are_apart(node, other)), "{name}");
            assert!(
                plates.iter().all(|plate| are_apart(plate, node) || holds(plate, node)),
                "{name}"
            );
        }
        assert_eq!(svg, graph(&example(name), Format::Svg));
    }
}

#[test]
fn no_arrow_passes_behind_a_node_or_a_plates_label() {
    for name in ["hierarchical", "occupancy", "regression", "survey"] {
        let svg = graph(&example(name), Format::Svg);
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
    assert!(graph("model { }", Format::Svg).ends_with("</svg>\n"));
    let declarations: String = (0..201).map(|place| format!("real x{place};")).collect();
    let model = format!("parameters {{ {declarations} }}");
    assert!(
        try_graph(&model, Format::Svg).unwrap_err().to_string().contains("limited to 200 nodes")
    );
    assert!(graph(&model, Format::Mermaid).contains("x200"));

    let link = |place| format!("x{place} ~ normal(x{}, x0);", place - 1);
    let (declarations, _) = declarations.split_once("real x100;").unwrap();
    let model = format!(
        "parameters {{ {declarations} }} model {{ {} }}",
        String::from_iter((1..100).map(link))
    );
    assert!(
        try_graph(&model, Format::Svg).unwrap_err().to_string().contains("limited to 1500 rows")
    );
}
