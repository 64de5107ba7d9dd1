//! The graph in Graphviz's language.

use crate::graph::{Graph, Node, Part};

/// Graphviz knows the widths of Courier even where it has no fonts, as in a browser.
pub fn write(graph: &Graph) -> String {
    let mut dot =
        "digraph model {\n  graph [fontname=Courier, labelloc=b, labeljust=r, style=rounded];\n  \
                   node [fontname=Courier, shape=box];\n"
            .to_owned();
    for (depth, part) in graph.outline() {
        let line = match part {
            Part::Node(place, node) => format!("n{place} [{}];", attributes(node)),
            Part::PlateStart(place, plate) => {
                format!("subgraph cluster_{place} {{ label=\"{}\";", escaped(&plate.label))
            }
            Part::PlateEnd => "}".to_owned(),
        };
        dot += &format!("{}{line}\n", "  ".repeat(depth));
    }
    dot.extend(graph.edges.iter().map(|(from, to)| format!("  n{from} -> n{to};\n")));
    dot + "}\n"
}

fn attributes(node: &Node) -> String {
    let look = node.kind.look();
    let label = node.lines().map(escaped).collect::<Vec<_>>().join("\\n");
    let round = if look.is_round { ",rounded" } else { "" };
    let dashed = if look.is_dashed { ",dashed" } else { "" };
    format!(
        r#"label="{label}", style="filled{round}{dashed}", fillcolor="{}", color="{}""#,
        look.fill, look.stroke
    )
}

/// Graphviz reads HTML's entities even in plain labels.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
