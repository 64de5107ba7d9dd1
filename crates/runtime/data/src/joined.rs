//! Data from several sources, and from tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use stan_diagnostics::{FileId, TextRange};

use crate::DataFile;
use crate::tree::{Field, Kind, Locate, Node, Order, Table};

/// By the name of a size, what its positions stand for, in order: the groups of an index, or the
/// columns of a matrix.
pub type Levels = BTreeMap<String, Vec<String>>;

/// What reading tables has shown beside the numbers.
#[derive(Clone, Debug, Default)]
pub struct FromTables {
    pub levels: Levels,
    /// A line on each size that was inferred.
    pub inferences: Vec<String>,
    /// Lists the columns, for a variable that none of them gives.
    pub advice: Option<String>,
}

/// One variable's numbers, from columns of a table.
pub struct Block {
    pub name: String,
    /// Of its first column's name.
    pub place: TextRange,
    pub sizes: Vec<usize>,
    /// Column after column.
    pub numbers: Vec<f64>,
    pub locate: Locate,
}

impl DataFile {
    pub fn of_blocks(file: FileId, text: Arc<str>, blocks: Vec<Block>) -> DataFile {
        let field = |Block { name, place, sizes, numbers, locate }| {
            let (order, locate) = (Order::Columns, Some(locate));
            let table = Table { sizes, numbers, order, locate, ..Table::default() };
            let value = Node { range: place, kind: Kind::Table(Box::new(table)) };
            Field { name, name_range: place, value }
        };
        DataFile::in_memory(file, text, blocks.into_iter().map(field).collect())
    }

    /// A variable that two of the parts give is an error when it is read.
    pub fn joined(parts: Vec<Arc<DataFile>>, from_tables: FromTables) -> DataFile {
        let mut joined = DataFile::empty();
        (joined.parts, joined.from_tables) = (parts, from_tables);
        joined
    }

    pub fn from_tables(&self) -> &FromTables {
        &self.from_tables
    }

    /// The sources that give a variable.
    pub(crate) fn parts_with(&self, name: &str) -> impl Iterator<Item = &DataFile> {
        self.parts.iter().map(|part| &**part).filter(move |part| part.contains(name))
    }
}
