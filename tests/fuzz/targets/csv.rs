//! Stan CSV, through its summary and table.
#![no_main]

use stan_posterior::{Chain, Draws, Summary, USUAL_PROBABILITIES, csv, table};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(Ok(file)) = csv::read(bytes) else { return };
    assert_eq!(file.values.len() % file.names.len(), 0);
    let chain = |id| Chain { id, values: file.values.clone(), e_bfmi: None };
    let chains = (0..=bytes.len() as u32 % 2).map(chain).collect();
    let mut draws = Draws { method: file.method, names: file.names, labels: file.labels, chains };
    draws.even_out();
    if draws.chains.is_empty() {
        return;
    }
    let summary = Summary::of(&draws, &USUAL_PROBABILITIES);
    table::summary(
        &summary.rows.iter().collect::<Vec<_>>(),
        &USUAL_PROBABILITIES,
        draws.method,
        Some(&file.provenance),
    );
    summary.loo.as_ref().map(table::loo);
});
