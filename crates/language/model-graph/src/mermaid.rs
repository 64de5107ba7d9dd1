//! The graph as a Mermaid flowchart, which GitHub and Quarto draw.

use crate::graph::{Graph, Kind, Part};

pub fn write(graph: &Graph) -> String {
    let mut chart = "flowchart TB\n".to_owned();
    for (depth, part) in graph.outline() {
        let line = match part {
            Part::Node(place, node) => {
                let look = node.kind.look();
                let (open, close) = if look.is_round { ("([", "])") } else { ("[", "]") };
                let label = node.lines().map(escaped).collect::<Vec<_>>().join("<br>");
                format!("n{place}{open}\"{label}\"{close}:::{}", look.class)
            }
            Part::PlateStart(place, plate) => {
                format!("subgraph p{place}[\"{}\"]", escaped(&plate.label))
            }
            Part::PlateEnd => "end".to_owned(),
        };
        chart += &format!("{}{line}\n", "  ".repeat(depth));
    }
    chart.extend(graph.edges.iter().map(|(from, to)| format!("  n{from} --> n{to}\n")));
    for look in Kind::ALL.map(Kind::look) {
        let dashes = if look.is_dashed { ",stroke-dasharray:4 2" } else { "" };
        let (class, fill, stroke) = (look.class, look.fill, look.stroke);
        chart += &format!("  classDef {class} fill:{fill},stroke:{stroke},color:#000{dashes}\n");
    }
    chart
}

/// Mermaid reads labels as HTML and Markdown, and has numeric codes for any letter.
fn escaped(text: &str) -> String {
    let letter = |letter: char| match letter.is_alphanumeric() || " ()[],.=_-+/…×".contains(letter)
    {
        true => letter.to_string(),
        false => format!("#{};", u32::from(letter)),
    };
    text.chars().map(letter).collect()
}
