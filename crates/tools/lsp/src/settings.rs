//! The editor's settings for the server.

use std::num::NonZeroU16;
use std::path::PathBuf;

use serde::Deserialize;

use crate::wire::Sampling;

pub const SECTION: &str = "stan";

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub include_paths: Vec<PathBuf>,
    pub check_with_data: Switch,
    pub format: Format,
    pub inlay_hints: InlayHints,
    pub run: Sampling,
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
