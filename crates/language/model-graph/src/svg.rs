//! The graph as a picture. Its colours are attributes, which a page's style can override by class.

use crate::graph::{Graph, Node, Plate};
use crate::layout::{DETAIL_SIZE, Frame, LINE_HEIGHT, NAME_SIZE, PADDING, Placement, Point};

const INK: &str = "#1d232b";
const PALE_INK: &str = "#59626d";

pub fn write(graph: &Graph) -> String {
    let layout = Placement::of(graph);
    let labels = layout.labels(graph);
    let Placement { size: (width, height), nodes, plates, edges } = layout;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="ui-monospace, Menlo, Consolas, monospace" font-size="{DETAIL_SIZE}" role="img" aria-label="The model's graph">
<marker id="arrow" viewBox="0 0 8 8" refX="7.5" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0,0.5L8,4L0,7.5Z" fill="{PALE_INK}"/></marker>
<rect class="backdrop" width="{width}" height="{height}" fill="white"/>
"#
    );
    svg.extend(edges.iter().map(|points| arrow(points)));
    let plates = graph.plates.iter().zip(plates).zip(labels);
    svg.extend(plates.map(|((content, frame), label)| plate(content, frame, label)));
    svg.extend(graph.nodes.iter().zip(nodes).map(|(content, frame)| node(content, frame)));
    svg + "</svg>\n"
}

fn text(content: &str, (x, y): Point, attributes: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{content}</text>"#)
}

fn rectangle(Frame { left, top, width, height }: Frame, attributes: &str) -> String {
    format!(
        r#"<rect x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" {attributes}/>"#
    )
}

fn plate(plate: &Plate, frame: Frame, label: Frame) -> String {
    let border = rectangle(frame, r##"rx="6" fill="none" stroke="#a9b0b9""##);
    let corner = (label.right(), label.bottom());
    let halo = r#"stroke="white" stroke-width="3" paint-order="stroke""#;
    let label =
        text(&plate.label, corner, &format!(r#"text-anchor="end" fill="{PALE_INK}" {halo}"#));
    format!("<g class=\"plate\">{border}{label}</g>\n")
}

fn node(node: &Node, frame: Frame) -> String {
    let look = node.kind.look();
    let radius = if look.is_round { (frame.height / 2.0).min(22.0) } else { 2.0 };
    let dashes = if look.is_dashed { r#" stroke-dasharray="4 2.5""# } else { "" };
    let paint = format!(r#"rx="{radius}" fill="{}" stroke="{}"{dashes}"#, look.fill, look.stroke);
    let name = format!(r#"font-size="{NAME_SIZE}" font-weight="bold" fill="{INK}""#);
    let line = |(place, content)| {
        let baseline = frame.top + PADDING + (place as f64 + 0.78) * LINE_HEIGHT;
        let detail = format!(r#"fill="{INK}""#);
        text(content, (frame.middle().0, baseline), if place == 0 { &name } else { &detail })
    };
    let (shape, lines) =
        (rectangle(frame, &paint), String::from_iter(node.lines().enumerate().map(line)));
    format!("<g class=\"node {}\" text-anchor=\"middle\">{shape}{lines}</g>\n", look.class)
}

fn arrow(route: &[Point]) -> String {
    let points: Vec<String> = route.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    let (start, curves) = (&points[0], points[1..].join(" "));
    format!(
        "<path class=\"edge\" d=\"M{start}C{curves}\" fill=\"none\" stroke=\"{PALE_INK}\" \
         marker-end=\"url(#arrow)\"/>\n"
    )
}
