//! Data that a caller holds in memory.

use stan_diagnostics::{FileId, Source, TextRange, TextSize};

use crate::DataFile;
use crate::tree::{Field, Kind, Node, Table, Uneven};

/// Variables by name. They are held to their declarations as those of a file are.
#[derive(Clone, Debug, Default)]
pub struct Data(Vec<(String, Datum)>);

/// A value, shaped as in Stan JSON: a matrix is a list of rows, and a complex number a list of two.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Number(f64),
    List(Vec<Datum>),
    Tuple(Vec<Datum>),
}

impl Data {
    pub fn new() -> Data {
        Data::default()
    }

    /// Adds a variable, or replaces it.
    pub fn with(mut self, name: &str, value: impl Into<Datum>) -> Data {
        self.0.retain(|(earlier, _)| earlier != name);
        self.0.push((name.to_owned(), value.into()));
        self
    }

    /// The source lists the names, so that a message has something to point at.
    pub fn into_file(self, file: FileId) -> (Source, DataFile) {
        let (mut text, mut fields) = (String::new(), Vec::new());
        for (name, datum) in self.0 {
            let range = TextRange::at(TextSize::of(&text), TextSize::of(&name));
            text += &format!("{name}\n");
            fields.push(Field { name, name_range: range, value: datum.node(range) });
        }
        let source = Source { path: "(data)".into(), text: text.into() };
        (source.clone(), DataFile::in_memory(file, source.text, fields))
    }
}

impl Datum {
    fn node(&self, range: TextRange) -> Node {
        let member = |(member, number): (&Datum, usize)| Field {
            name: number.to_string(),
            name_range: range,
            value: member.node(range),
        };
        let (mut first, mut table) = (Some(self), Table::default());
        while let Some(Datum::List(items)) = first {
            table.sizes.push(items.len());
            first = items.first();
        }
        let kind = match (self, first) {
            (Datum::Tuple(members), _) => {
                Kind::Record(members.iter().zip(1..).map(member).collect())
            }
            (Datum::List(items), Some(Datum::Tuple(_))) => {
                Kind::List(items.iter().map(|item| item.node(range)).collect())
            }
            _ => {
                if !self.flatten(&table.sizes, &mut table.numbers) {
                    let problem = "its parts differ in size".to_owned();
                    table.uneven = Some(Box::new(Uneven { range, problem }));
                }
                Kind::Table(Box::new(table))
            }
        };
        Node { range, kind }
    }

    /// Appends the numbers by rows, and says whether they have these sizes.
    fn flatten(&self, sizes: &[usize], numbers: &mut Vec<f64>) -> bool {
        match (self, sizes) {
            (Datum::Number(number), []) => {
                numbers.push(*number);
                true
            }
            (Datum::List(items), [size, inner @ ..]) => {
                items.len() == *size && items.iter().all(|item| item.flatten(inner, numbers))
            }
            _ => false,
        }
    }
}

impl From<f64> for Datum {
    fn from(number: f64) -> Datum {
        Datum::Number(number)
    }
}

impl From<i32> for Datum {
    fn from(number: i32) -> Datum {
        Datum::Number(number.into())
    }
}

impl From<usize> for Datum {
    fn from(number: usize) -> Datum {
        Datum::Number(number as f64)
    }
}

impl<T: Into<Datum>> From<Vec<T>> for Datum {
    fn from(items: Vec<T>) -> Datum {
        Datum::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Datum>, const N: usize> From<[T; N]> for Datum {
    fn from(items: [T; N]) -> Datum {
        Vec::from(items).into()
    }
}

impl<T: Into<Datum> + Clone> From<&[T]> for Datum {
    fn from(items: &[T]) -> Datum {
        items.to_vec().into()
    }
}
