//! What the user may say about a model's tables.

use std::collections::BTreeMap;

use serde::Deserialize;
use stan_data::Levels;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableOptions {
    /// By variable, where they have other names than it.
    pub columns: BTreeMap<String, Columns>,
    /// By variable, every label in order.
    pub levels: BTreeMap<String, Vec<Label>>,
    pub missing: Option<Missing>,
    pub decimal: Option<Decimal>,
    /// Which of a workbook's sheets to read.
    pub sheet: Option<String>,
    /// The levels of an earlier fit. New rows are numbered as those were.
    pub fitted: Levels,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a column's name, or a list of names")]
pub enum Columns {
    One(String),
    Several(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected text or a whole number")]
pub enum Label {
    Text(String),
    Number(i64),
}

/// What becomes of a cell without a value, other than an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    Drop,
    Nan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Decimal {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

impl Columns {
    pub(crate) fn names(&self) -> &[String] {
        match self {
            Columns::One(name) => std::slice::from_ref(name),
            Columns::Several(names) => names,
        }
    }
}

impl Label {
    pub(crate) fn text(&self) -> String {
        match self {
            Label::Text(text) => text.clone(),
            Label::Number(number) => number.to_string(),
        }
    }
}
