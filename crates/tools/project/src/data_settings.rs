//! A model's entry under `[data]` in `stan-ls.toml`: a file, a list of files, or a table of options.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use stan_tables::{Columns, Decimal, Label, Missing, TableOptions};

use crate::data::DataOptions;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    files: Vec<PathBuf>,
    set: BTreeMap<String, serde_json::Value>,
    columns: BTreeMap<String, Columns>,
    levels: BTreeMap<String, Vec<Label>>,
    missing: Option<Missing>,
    decimal: Option<Decimal>,
    sheet: Option<String>,
}

pub struct DataEntry(Written);

impl DataEntry {
    pub fn options(self, folder: &Path) -> DataOptions {
        let Written { files, set, columns, levels, missing, decimal, sheet } = self.0;
        DataOptions {
            files: files.iter().map(|file| folder.join(file)).collect(),
            set: set.into_iter().map(|(name, value)| (name, value.to_string())).collect(),
            tables: TableOptions { columns, levels, missing, decimal, sheet, ..Default::default() },
        }
    }
}

/// An untagged enumeration would lose the place and the cause of a mistake inside the table.
impl<'de> Deserialize<'de> for DataEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EntryVisitor).map(DataEntry)
    }
}

struct EntryVisitor;

impl<'de> Visitor<'de> for EntryVisitor {
    type Value = Written;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a file, a list of files, or a table of options")
    }

    fn visit_str<E: Error>(self, file: &str) -> Result<Written, E> {
        Ok(Written { files: vec![file.into()], ..Written::default() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, files: A) -> Result<Written, A::Error> {
        let files = Vec::deserialize(SeqAccessDeserializer::new(files))?;
        Ok(Written { files, ..Written::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, options: A) -> Result<Written, A::Error> {
        Written::deserialize(MapAccessDeserializer::new(options))
    }
}
