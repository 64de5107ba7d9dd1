//! Places for the nodes, plates and arrows, from dagre's layered layout.

use dagre::graph::GraphOptions;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};

use crate::graph::{Graph, Node, Plate};
use crate::routes::{Lane, points_along, routes};

pub const NAME_SIZE: f64 = 14.0;
pub const DETAIL_SIZE: f64 = 11.5;
pub const LINE_HEIGHT: f64 = 16.0;
pub const PADDING: f64 = 7.0;
/// The width of a letter in the usual monospaced fonts, as a share of their size.
const LETTER_WIDTH: f64 = 0.61;
const PAGE_WIDTH: f64 = 1200.0;
const MARGIN: f64 = 12.0;

pub type Point = (f64, f64);

#[derive(Clone, Copy)]
pub struct Frame {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

/// Nodes and plates are in the graph's order.
pub struct Placement {
    pub size: Point,
    pub nodes: Vec<Frame>,
    pub plates: Vec<Frame>,
    pub edges: Vec<Vec<Point>>,
}

fn text_width(text: &str, size: f64) -> f64 {
    text.chars().count() as f64 * size * LETTER_WIDTH
}

/// A node is as wide as the labels of its plates, so that they have room.
fn node_size(graph: &Graph, node: &Node) -> Point {
    let plates = std::iter::successors(node.plate, |&plate| graph.plates[plate].parent);
    let labels =
        plates.map(|plate| text_width(&graph.plates[plate].label, DETAIL_SIZE) - 4.0 * PADDING);
    let details = node.details.iter().map(|line| text_width(line, DETAIL_SIZE));
    let widest = details.chain(labels).fold(text_width(&node.name, NAME_SIZE), f64::max);
    ((widest + 4.0 * PADDING).ceil(), node.lines().count() as f64 * LINE_HEIGHT + 2.0 * PADDING)
}

impl Frame {
    pub fn right(&self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }

    pub fn middle(&self) -> Point {
        (self.left + self.width / 2.0, self.top + self.height / 2.0)
    }

    fn is_near(&self, (x, y): Point) -> bool {
        const CLEARANCE: f64 = 3.0;
        (self.left - CLEARANCE..self.right() + CLEARANCE).contains(&x)
            && (self.top - CLEARANCE..self.bottom() + CLEARANCE).contains(&y)
    }

    fn transpose(&mut self) {
        *self = Frame { left: self.top, top: self.left, width: self.height, height: self.width };
    }
}

impl Placement {
    /// Arrows point down, or to the right where that narrows a wide picture.
    pub fn of(graph: &Graph) -> Placement {
        let sizes = || graph.nodes.iter().map(|node| node_size(graph, node));
        let downwards = Placement::downwards(graph, sizes());
        if downwards.size.0 <= PAGE_WIDTH {
            return downwards;
        }
        let mut across =
            Placement::downwards(graph, sizes().map(|(width, height)| (height, width)));
        across.nodes.iter_mut().chain(&mut across.plates).for_each(Frame::transpose);
        let points = across.edges.iter_mut().flatten().chain([&mut across.size]);
        points.for_each(|(x, y)| std::mem::swap(x, y));
        if across.size.0 < downwards.size.0 { across } else { downwards }
    }

    /// The place of each plate's label: the first corner that no arrow crosses, if there is one.
    pub fn labels(&self, graph: &Graph) -> Vec<Frame> {
        let points: Vec<Point> = self.edges.iter().flat_map(|route| points_along(route)).collect();
        let place = |(plate, frame): (&Plate, &Frame)| {
            let (width, height) = (text_width(&plate.label, DETAIL_SIZE), DETAIL_SIZE);
            let [left, right] = [frame.left + 6.0, frame.right() - 6.0 - width];
            let [top, bottom] = [frame.top + 2.0, frame.bottom() - 5.0 - height];
            let corners = [(right, bottom), (left, bottom), (right, top), (left, top)]
                .map(|(left, top)| Frame { left, top, width, height });
            let is_free = |corner: &Frame| !points.iter().any(|&point| corner.is_near(point));
            corners.into_iter().find(is_free).unwrap_or(corners[0])
        };
        graph.plates.iter().zip(&self.plates).map(place).collect()
    }

    fn downwards(graph: &Graph, sizes: impl Iterator<Item = Point>) -> Placement {
        let placed = layered(graph, sizes);
        let frame = |id: String| {
            let &NodeLabel { x, y, width, height, .. } = placed.node(&id).expect("it was added");
            let (x, y) = (x.unwrap_or_default(), y.unwrap_or_default());
            Frame { left: x - width / 2.0, top: y - height / 2.0, width, height }
        };
        let nodes: Vec<Frame> = (0..graph.nodes.len()).map(node_id).map(frame).collect();
        let plates: Vec<Frame> = (0..graph.plates.len()).map(plate_id).map(frame).collect();
        let lane = |&(from, to): &(usize, usize)| {
            let points = &placed.edge(&node_id(from), &node_id(to), None)?.points;
            Some(Lane { from, to, points: points.iter().map(|point| (point.x, point.y)).collect() })
        };
        let mut edges = routes(&nodes, &Vec::from_iter(graph.edges.iter().filter_map(lane)));
        let loops = graph.edges.iter().filter(|(from, to)| from == to);
        edges.extend(loops.map(|&(node, _)| loop_beside(nodes[node])));
        let corners = nodes.iter().chain(&plates).map(|frame| (frame.right(), frame.bottom()));
        let (right, bottom) = corners
            .chain(edges.iter().flatten().copied())
            .fold((MARGIN, MARGIN), |(right, bottom), (x, y)| (right.max(x), bottom.max(y)));
        Placement {
            size: ((right + MARGIN).ceil(), (bottom + MARGIN).ceil()),
            nodes,
            plates,
            edges,
        }
    }
}

fn node_id(place: usize) -> String {
    format!("n{place}")
}

fn plate_id(place: usize) -> String {
    format!("p{place}")
}

fn layered(
    graph: &Graph,
    sizes: impl Iterator<Item = Point>,
) -> dagre::graph::Graph<NodeLabel, EdgeLabel> {
    let options = GraphOptions { directed: true, multigraph: true, compound: true };
    let mut placed = dagre::graph::Graph::with_options(options);
    for (place, plate) in graph.plates.iter().enumerate() {
        placed.set_node(plate_id(place), Some(NodeLabel::default()));
        placed.set_parent(&plate_id(place), plate.parent.map(plate_id).as_deref());
    }
    for (place, (node, (width, height))) in graph.nodes.iter().zip(sizes).enumerate() {
        placed.set_node(node_id(place), Some(NodeLabel { width, height, ..NodeLabel::default() }));
        placed.set_parent(&node_id(place), node.plate.map(plate_id).as_deref());
    }
    for &(from, to) in graph.edges.iter().filter(|(from, to)| from != to) {
        placed.set_edge(node_id(from), node_id(to), Some(EdgeLabel::default()), None);
    }
    let spacing =
        LayoutOptions { nodesep: 22.0, edgesep: 16.0, ranksep: 48.0, ..Default::default() };
    if !graph.nodes.is_empty() {
        dagre::layout(
            &mut placed,
            Some(LayoutOptions { marginx: MARGIN, marginy: MARGIN, ..spacing }),
        );
    }
    placed
}

/// An arrow from a node to itself, small enough for the gap beside it.
fn loop_beside(frame: Frame) -> Vec<Point> {
    let (x, y) = (frame.right(), frame.middle().1);
    vec![(x, y - 7.0), (x + 21.0, y - 17.0), (x + 21.0, y + 17.0), (x, y + 7.0)]
}
