//! The formats that a graph is written in.

use std::fmt;
use std::str::FromStr;

use crate::{Graph, dot, mermaid, svg};

/// Past these a drawing is unreadable, and its layout is slow.
const MOST_NODES: usize = 200;
const MOST_EDGES: usize = 500;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Svg,
    Dot,
    Mermaid,
}

impl Format {
    pub const ALL: [Format; 3] = [Format::Svg, Format::Dot, Format::Mermaid];

    pub fn name(self) -> &'static str {
        match self {
            Format::Svg => "svg",
            Format::Dot => "dot",
            Format::Mermaid => "mermaid",
        }
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        let format = Format::ALL.into_iter().find(|format| format.name() == name);
        format.ok_or_else(|| format!("a graph's format is svg, dot or mermaid, and not `{name}`"))
    }
}

#[derive(Debug)]
pub struct TooLarge {
    nodes: usize,
    edges: usize,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let TooLarge { nodes, edges } = self;
        write!(
            formatter,
            "the graph has {nodes} nodes and {edges} arrows, and SVG is limited to {MOST_NODES} \
             nodes and {MOST_EDGES} arrows; the formats dot and mermaid have no limit"
        )
    }
}

impl std::error::Error for TooLarge {}

impl Graph {
    pub fn write(&self, format: Format) -> Result<String, TooLarge> {
        let (nodes, edges) = (self.nodes.len(), self.edges.len());
        match format {
            Format::Svg if nodes > MOST_NODES || edges > MOST_EDGES => {
                Err(TooLarge { nodes, edges })
            }
            Format::Svg => Ok(svg::write(self)),
            Format::Dot => Ok(dot::write(self)),
            Format::Mermaid => Ok(mermaid::write(self)),
        }
    }
}
