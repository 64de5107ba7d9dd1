//! What the tests of the front end share.

mod incremental;
mod lowering;
mod removed;
mod verdicts;

use std::sync::Arc;

use crate::{Checked, Database, Options};

fn check(text: &str) -> Arc<Checked> {
    let database = Database::from_sources([("test.stan".into(), text.into())]);
    database.check("test.stan".as_ref(), &Options::default()).unwrap()
}

fn codes(text: &str) -> Vec<&'static str> {
    check(text).diagnostics.iter().map(|found| found.code.name).collect()
}

/// A generator of numbers below a bound.
fn random(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}
