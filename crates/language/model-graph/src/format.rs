//! The formats that a graph is written in.

use std::fmt;
use std::str::FromStr;

use crate::{Graph, dot, mermaid, svg};

/// Past these a drawing is unreadable, and its layout is slow.
const MOST_NODES: usize = 200;
const MOST_EDGES: usize = 500;
const MOST_ROWS_CROSSED: usize = 1500;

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
    count: usize,
    limit: usize,
    of: &'static str,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let TooLarge { count, limit, of } = self;
        write!(
            formatter,
            "SVG is limited to {limit} {of}, and this graph has {count}; the formats dot and \
             mermaid have no limit"
        )
    }
}

impl std::error::Error for TooLarge {}

impl Graph {
    pub fn write(&self, format: Format) -> Result<String, TooLarge> {
        match format {
            Format::Svg => self.check_size().map(|()| svg::write(self)),
            Format::Dot => Ok(dot::write(self)),
            Format::Mermaid => Ok(mermaid::write(self)),
        }
    }

    fn check_size(&self) -> Result<(), TooLarge> {
        let check = |count, limit, of| {
            if count > limit { Err(TooLarge { count, limit, of }) } else { Ok(()) }
        };
        check(self.nodes.len(), MOST_NODES, "nodes")?;
        check(self.edges.len(), MOST_EDGES, "arrows")?;
        let mut rows = vec![None; self.nodes.len()];
        let mut row = |node| self.row(node, &mut rows);
        let crossed = self.edges.iter().map(|&(from, to)| row(from).abs_diff(row(to))).sum();
        check(crossed, MOST_ROWS_CROSSED, "rows crossed by arrows")
    }

    /// The length of the longest path from a node, where a cycle is cut wherever it closes.
    fn row(&self, node: usize, rows: &mut [Option<usize>]) -> usize {
        if rows[node].is_none() {
            rows[node] = Some(0);
            let children = self.edges.range((node, 0)..(node + 1, 0));
            rows[node] = children.map(|&(_, child)| self.row(child, rows) + 1).max().or(Some(0));
        }
        rows[node].unwrap_or_default()
    }
}
