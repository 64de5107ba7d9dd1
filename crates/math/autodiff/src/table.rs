//! Formulas of one shape, as a template and a row of operands for each.

use crate::{Op, Real};

/// A formula with its operands left open. Each part refers to earlier ones.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Template {
    pub parts: Vec<Part>,
    pub result: u32,
    pub role: Role,
    /// Whether it may lie in an arm that is not taken. Its adjoint is then 0, and must stay 0 even
    /// if a partial derivative is NaN.
    pub is_masked: bool,
    /// Whether it must be computed bit for bit as written.
    pub is_exact: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// The row's next operand, which is a stored value.
    Stored,
    /// The row's next operand, which is data.
    Constant,
    Apply(Op, u32, u32),
    /// A part must lie between two constants.
    Require(u32, Real, Real),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// Other rows use the result, and derivatives pass through it or not.
    Value { differentiated: bool },
    /// The result only adds to the log density, so its derivatives can follow at once.
    Term,
    #[default]
    Check,
}

impl Template {
    pub fn is_differentiated(&self) -> bool {
        matches!(self.role, Role::Term | Role::Value { differentiated: true })
    }
}

/// One operand of every row.
pub enum Column {
    Uniform(Real),
    Nodes(Vec<u32>),
    Constants(Vec<Real>),
}

impl Default for Column {
    fn default() -> Column {
        Column::Uniform(Real::ZERO)
    }
}

impl Column {
    #[inline]
    pub fn get(&self, row: u32) -> Real {
        match self {
            Column::Uniform(x) => *x,
            Column::Nodes(nodes) => Real::from_node(nodes[row as usize]),
            Column::Constants(constants) => constants[row as usize],
        }
    }

    /// The nodes that it holds, a uniform one once.
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        let (only, several) = match self {
            Column::Uniform(x) => (x.node(), &[][..]),
            Column::Nodes(nodes) => (None, &nodes[..]),
            Column::Constants(_) => (None, &[][..]),
        };
        only.into_iter().chain(several.iter().copied())
    }

    /// A template's operand is a node in every row or in none.
    #[inline]
    fn push(&mut self, row: usize, x: Real) {
        match self {
            Column::Nodes(nodes) => nodes.extend(x.node()),
            Column::Constants(constants) => constants.push(x),
            Column::Uniform(first) if *first == x || row == 0 => *first = x,
            Column::Uniform(first) => {
                let column = std::iter::repeat_n(*first, row).chain([x]);
                *self = match x.node() {
                    Some(_) => Column::Nodes(column.filter_map(Real::node).collect()),
                    None => Column::Constants(column.collect()),
                };
            }
        }
    }
}

#[derive(Default)]
pub struct Rows {
    count: u32,
    pub columns: Vec<Column>,
    /// What each term is multiplied by.
    pub weights: Column,
}

impl Rows {
    #[inline]
    pub fn count(&self) -> u32 {
        self.count
    }

    #[inline]
    pub fn get(&self, row: u32) -> impl ExactSizeIterator<Item = Real> + Clone {
        self.columns.iter().map(move |column| column.get(row))
    }

    #[inline]
    pub fn push(&mut self, operands: impl ExactSizeIterator<Item = Real>, weight: f64) {
        let row = self.count as usize;
        self.columns.resize_with(operands.len(), Column::default);
        self.columns.iter_mut().zip(operands).for_each(|(column, x)| column.push(row, x));
        self.weights.push(row, weight.into());
        self.count += 1;
    }

    /// Adds other rows of the same template, with their weights times `factor`.
    pub fn append(&mut self, other: &Rows, factor: f64) {
        for row in 0..other.count {
            self.push(other.get(row), factor * other.weights.get(row).current());
        }
    }

    /// Gives its nodes new numbers, and frees the room for more rows.
    pub fn settle(&mut self, renumber: impl Fn(u32) -> u32) {
        for column in self.columns.iter_mut().chain([&mut self.weights]) {
            match column {
                Column::Uniform(x) => *x = x.node().map(&renumber).map_or(*x, Real::from_node),
                Column::Nodes(nodes) => *nodes = nodes.iter().copied().map(&renumber).collect(),
                Column::Constants(constants) => *constants = constants.to_vec(),
            }
        }
    }
}

/// Rows that have taken the place of part of a long trace.
pub struct Table {
    pub template: Template,
    pub rows: Rows,
    /// Whether the template is a sum of constant multiples of its stored operands.
    pub is_linear: bool,
    /// For terms, the [`Node::Total`](crate::Node::Total) that they add up to.
    pub total: Option<u32>,
}
