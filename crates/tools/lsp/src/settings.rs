//! The editor's settings for the server.

use std::num::NonZeroU16;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};
use stan_run_options::RunOptions;

pub const SECTION: &str = "stan";

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct EditorSettings {
    pub include_paths: Vec<PathBuf>,
    pub check_with_data: Switch,
    pub format: Format,
    pub inlay_hints: InlayHints,
    pub run: ProtocolOptions,
    pub assess_seconds: Option<f64>,
    pub live_seconds: Option<f64>,
}

/// The options of a run as the protocol writes them: in camel case, and among other keys.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(try_from = "Map<String, Value>")]
pub struct ProtocolOptions(pub RunOptions);

impl TryFrom<Map<String, Value>> for ProtocolOptions {
    type Error = serde_json::Error;

    fn try_from(written: Map<String, Value>) -> Result<Self, Self::Error> {
        let mut options = serde_json::to_value(RunOptions::default())?;
        for (key, value) in written {
            let words = key.chars().flat_map(|letter| {
                letter.is_uppercase().then_some('-').into_iter().chain(letter.to_lowercase())
            });
            if let Some(option) = options.get_mut(String::from_iter(words)) {
                *option = value;
            }
        }
        serde_json::from_value(options).map(ProtocolOptions)
    }
}

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Format {
    pub line_width: Option<NonZeroU16>,
}

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct InlayHints {
    pub sizes: Switch,
    pub posterior: Switch,
}

/// On unless it is set to `false`.
#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
pub struct Switch(Option<bool>);

impl Switch {
    pub fn is_on(self) -> bool {
        self.0 != Some(false)
    }
}
