//! What programs mean, and that compiled plans mean the same.

mod algebra;
mod coordinates;
mod edges;
mod failures;
pub mod folding;
mod generated;
#[cfg(debug_assertions)]
mod guard;
mod language;
mod obstacles;

use serde_json::Value;

use crate::support::Folder;

fn log_density(source: &str, data: &str, points: &str, flags: &[&str]) -> (i32, Value) {
    let folder =
        Folder::with(&[("model.stan", source), ("model.data.json", data), ("at.json", points)]);
    folder.json(&[&["log-density", "model.stan", "--at", "at.json"], flags].concat())
}
