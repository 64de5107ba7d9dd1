//! The graph, before it has a layout or a format.

use std::collections::BTreeSet;

#[derive(Default)]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    /// From a parent to its child, as places in `nodes`.
    pub(crate) edges: BTreeSet<(usize, usize)>,
    /// Each comes after the one that holds it.
    pub(crate) plates: Vec<Plate>,
}

pub struct Node {
    pub name: String,
    pub kind: Kind,
    /// Lines under the name: its distributions or its formula.
    pub details: Vec<String>,
    pub plate: Option<usize>,
}

/// A frame around what is repeated.
pub struct Plate {
    pub label: String,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Data,
    /// Data that has a distribution.
    Observed,
    Parameter,
    Derived,
    Generated,
    /// A term of the log density that is no variable's distribution.
    Factor,
}

pub struct Look {
    pub class: &'static str,
    pub fill: &'static str,
    pub stroke: &'static str,
    pub is_round: bool,
    pub is_dashed: bool,
}

impl Kind {
    pub const ALL: [Kind; 6] =
        [Kind::Data, Kind::Observed, Kind::Parameter, Kind::Derived, Kind::Generated, Kind::Factor];

    pub fn look(self) -> Look {
        let (class, fill, stroke) = match self {
            Kind::Data => ("data", "#eef0f2", "#6b7480"),
            Kind::Observed => ("observed", "#cfd4da", "#4c545e"),
            Kind::Parameter => ("parameter", "#e2eefb", "#1f63b0"),
            Kind::Derived => ("derived", "#ffffff", "#6b7480"),
            Kind::Generated => ("generated", "#e3f4ea", "#1a7a48"),
            Kind::Factor => ("factor", "#fcf0dc", "#a86400"),
        };
        let is_dashed = matches!(self, Kind::Derived | Kind::Generated);
        Look { class, fill, stroke, is_round: self == Kind::Parameter, is_dashed }
    }
}

impl Node {
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.details).map(String::as_str)
    }
}

/// A part of the graph, for the formats that write plates inside each other.
pub enum Part<'a> {
    Node(usize, &'a Node),
    PlateStart(usize, &'a Plate),
    PlateEnd,
}

impl Graph {
    /// Every node and plate in nested order, with its depth from 1.
    pub(crate) fn outline(&self) -> Vec<(usize, Part<'_>)> {
        let mut parts = Vec::new();
        self.outline_within(None, 1, &mut parts);
        parts
    }

    fn outline_within<'a>(
        &'a self,
        holder: Option<usize>,
        depth: usize,
        parts: &mut Vec<(usize, Part<'a>)>,
    ) {
        let nodes = self.nodes.iter().enumerate().filter(|(_, node)| node.plate == holder);
        parts.extend(nodes.map(|(place, node)| (depth, Part::Node(place, node))));
        for (place, plate) in self.plates.iter().enumerate() {
            if plate.parent == holder {
                parts.push((depth, Part::PlateStart(place, plate)));
                self.outline_within(Some(place), depth + 1, parts);
                parts.push((depth, Part::PlateEnd));
            }
        }
    }
}
