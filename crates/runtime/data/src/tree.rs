//! What a data file holds, whichever format it is in.

use stan_diagnostics::TextRange;

use crate::cursor::{Cursor, Parsed};

/// Stands in a table for `null`, `NA`, text and the like. No number parses to this NaN.
pub const NO_NUMBER: f64 = f64::from_bits(0x7FF8_0000_0000_07A2);

pub struct Node {
    pub range: TextRange,
    pub kind: Kind,
}

pub enum Kind {
    Table(Box<Table>),
    /// A JSON list with objects in it.
    List(Vec<Node>),
    /// A JSON object or an R list.
    Record(Vec<Field>),
}

pub struct Field {
    pub name: String,
    pub name_range: TextRange,
    pub value: Node,
}

/// A number, or lists of numbers to any depth.
#[derive(Default)]
pub struct Table {
    pub sizes: Vec<usize>,
    pub numbers: Vec<f64>,
    pub order: Order,
    /// The first part that does not match those before it. `sizes` then means nothing.
    pub uneven: Option<Box<Uneven>>,
    /// The first number with a point or an exponent, which CmdStan takes for no integer.
    pub decimal: Option<TextRange>,
    /// The first thing that CmdStan refuses whatever the type, and what that is.
    pub foreign: Option<(TextRange, &'static str)>,
    /// Whether some `NO_NUMBER` stands for text or the like, and not for a missing value.
    pub has_unreadable: bool,
    /// For numbers that were not parsed from the text as a whole.
    pub locate: Option<Locate>,
}

/// Where the number at an offset is written.
pub type Locate = Box<dyn Fn(usize) -> TextRange + Send + Sync>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Order {
    #[default]
    Rows,
    Columns,
    /// R's complex numbers: by columns, with the two parts of each together.
    PairsByColumns,
}

pub struct Uneven {
    pub range: TextRange,
    pub problem: String,
}

impl Table {
    /// How far apart in `numbers` the neighbours along each dimension are.
    pub fn strides(&self) -> Vec<usize> {
        let count = self.sizes.len();
        let fastest_first: Vec<usize> = match self.order {
            Order::Rows => (0..count).rev().collect(),
            Order::Columns => (0..count).collect(),
            Order::PairsByColumns => (0..count).map(|axis| (axis + count - 1) % count).collect(),
        };
        let mut strides = vec![0; count];
        let mut stride = 1usize;
        for axis in fastest_first {
            strides[axis] = stride;
            stride = stride.saturating_mul(self.sizes[axis]);
        }
        strides
    }

    /// The indices of the number at an offset.
    pub fn indices(&self, offset: usize) -> Vec<usize> {
        self.strides()
            .iter()
            .zip(&self.sizes)
            .map(|(stride, size)| offset / stride % size)
            .collect()
    }
}

/// A table while it is being parsed.
pub struct Builder {
    pub table: Table,
    sought: Vec<usize>,
}

impl Builder {
    pub fn new(cursor: &mut Cursor, order: Order) -> Builder {
        let table = Table { order, ..Table::default() };
        Builder { table, sought: std::mem::take(&mut cursor.sought) }
    }

    /// Adds a number that is written from `start` up to the cursor.
    #[inline]
    pub fn push(&mut self, cursor: &mut Cursor, start: usize, number: f64) -> Parsed<()> {
        cursor.count_numbers(1)?;
        self.push_counted(cursor, start, number);
        Ok(())
    }

    #[inline]
    pub fn push_counted(&mut self, cursor: &mut Cursor, start: usize, number: f64) {
        if self.sought.last() == Some(&self.table.numbers.len()) {
            self.sought.pop();
            cursor.found.push(cursor.since(start));
        }
        self.table.numbers.push(number);
    }

    /// The value of digits that end at the cursor, or `NO_NUMBER` where they overflow.
    #[inline]
    pub fn digits(&mut self, cursor: &Cursor, start: usize, digits: &str) -> Option<f64> {
        if let Ok(whole) = digits.parse::<i32>() {
            return Some(whole.into());
        }
        let number: f64 = digits.parse().ok()?;
        self.table.decimal.get_or_insert_with(|| cursor.since(start));
        Some(if number.is_finite() { number } else { self.unreadable() })
    }

    pub fn unreadable(&mut self) -> f64 {
        self.table.has_unreadable = true;
        NO_NUMBER
    }

    pub fn note_foreign(&mut self, range: TextRange, what: &'static str) {
        self.table.foreign.get_or_insert((range, what));
    }

    pub fn finish(mut self, range: TextRange) -> Node {
        self.table.numbers.shrink_to_fit();
        Node { range, kind: Kind::Table(Box::new(self.table)) }
    }
}

/// `NaN`, `Inf` or `Infinity`, with any sign and in any case.
pub fn not_finite(word: &str) -> Option<f64> {
    let is_word = word.trim_start_matches(['+', '-']).starts_with(char::is_alphabetic);
    word.parse().ok().filter(|_| is_word)
}

pub fn is_number(x: f64) -> bool {
    x.to_bits() != NO_NUMBER.to_bits()
}
