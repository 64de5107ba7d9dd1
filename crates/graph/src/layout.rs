//! Places for the nodes, plates and arrows, from dagre's layered layout.

use dagre::graph::GraphOptions;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};

use crate::graph::{Graph, Node};

pub const NAME_SIZE: f64 = 14.0;
pub const DETAIL_SIZE: f64 = 11.5;
pub const LINE_HEIGHT: f64 = 16.0;
pub const PADDING: f64 = 7.0;
/// The width of a letter in the usual monospaced fonts, as a share of their size.
const LETTER_WIDTH: f64 = 0.61;
const MARGIN: f64 = 12.0;

pub type Point = (f64, f64);

#[derive(Clone, Copy)]
pub struct Frame {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

/// In the graph's own order.
pub struct Layout {
    pub size: Point,
    pub nodes: Vec<Frame>,
    pub plates: Vec<Frame>,
    pub edges: Vec<Vec<Point>>,
}

fn text_width(text: &str, size: f64) -> f64 {
    text.chars().count() as f64 * size * LETTER_WIDTH
}

/// A node is as wide as the labels of its plates, so that they have room.
fn node_size(graph: &Graph, node: &Node) -> NodeLabel {
    let plates = std::iter::successors(node.plate, |&plate| graph.plates[plate].parent);
    let labels =
        plates.map(|plate| text_width(&graph.plates[plate].label, DETAIL_SIZE) - 4.0 * PADDING);
    let details = node.details.iter().map(|line| text_width(line, DETAIL_SIZE));
    let widest = details.chain(labels).fold(text_width(&node.name, NAME_SIZE), f64::max);
    NodeLabel {
        width: (widest + 4.0 * PADDING).ceil(),
        height: node.lines().count() as f64 * LINE_HEIGHT + 2.0 * PADDING,
        ..NodeLabel::default()
    }
}

impl Layout {
    pub fn of(graph: &Graph) -> Layout {
        let (node_id, plate_id) = (|place| format!("n{place}"), |place| format!("p{place}"));
        let options = GraphOptions { directed: true, multigraph: true, compound: true };
        let mut placed = dagre::graph::Graph::with_options(options);
        for (place, plate) in graph.plates.iter().enumerate() {
            placed.set_node(plate_id(place), Some(NodeLabel::default()));
            placed.set_parent(&plate_id(place), plate.parent.map(plate_id).as_deref());
        }
        for (place, node) in graph.nodes.iter().enumerate() {
            placed.set_node(node_id(place), Some(node_size(graph, node)));
            placed.set_parent(&node_id(place), node.plate.map(plate_id).as_deref());
        }
        for &(from, to) in graph.edges.iter().filter(|(from, to)| from != to) {
            placed.set_edge(node_id(from), node_id(to), Some(EdgeLabel::default()), None);
        }
        let spacing =
            LayoutOptions { nodesep: 26.0, edgesep: 12.0, ranksep: 36.0, ..Default::default() };
        let options = LayoutOptions { marginx: MARGIN, marginy: MARGIN, ..spacing };
        if !graph.nodes.is_empty() {
            dagre::layout(&mut placed, Some(options));
        }

        let frame = |id: String| {
            let &NodeLabel { x, y, width, height, .. } = placed.node(&id).expect("it was added");
            let (x, y) = (x.unwrap_or_default(), y.unwrap_or_default());
            Frame { left: x - width / 2.0, top: y - height / 2.0, width, height }
        };
        let nodes: Vec<Frame> = (0..graph.nodes.len()).map(node_id).map(frame).collect();
        let plates: Vec<Frame> = (0..graph.plates.len()).map(plate_id).map(frame).collect();
        let route =
            |&(from, to): &(usize, usize)| match placed.edge(&node_id(from), &node_id(to), None) {
                Some(edge) => edge.points.iter().map(|point| (point.x, point.y)).collect(),
                None => loop_beside(nodes[from]),
            };
        let edges: Vec<Vec<Point>> = graph.edges.iter().map(route).collect();
        let corners = nodes
            .iter()
            .chain(&plates)
            .map(|frame| (frame.left + frame.width, frame.top + frame.height));
        let (right, bottom) = corners
            .chain(edges.iter().flatten().copied())
            .fold((MARGIN, MARGIN), |(right, bottom), (x, y)| (right.max(x), bottom.max(y)));
        Layout { size: ((right + MARGIN).ceil(), (bottom + MARGIN).ceil()), nodes, plates, edges }
    }
}

/// An arrow from a node to itself, small enough for the gap beside it.
fn loop_beside(frame: Frame) -> Vec<Point> {
    let (x, y) = (frame.left + frame.width, frame.top + frame.height / 2.0);
    vec![(x - 1.0, y - 7.0), (x + 17.0, y - 13.0), (x + 17.0, y + 13.0), (x, y + 7.0)]
}
