//! Uses the engine as a library: samples from a model, and reads its draws.
//!
//!     cargo run --release --example sample -- examples/occupancy.stan

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use stan_fit::{Fit, Hooks, Job, Options};
use stan_project::{Loaded, Workspace};

type Failure = Box<dyn Error + Send + Sync>;

fn sample(model: &Path) -> Result<Fit, Failure> {
    let started = Instant::now();
    let Loaded { program, mut sources, data, diagnostics, .. } =
        Workspace::default().load(model)?;
    eprint!("{}", stan_diagnostic_formats::text(&diagnostics, &sources, false));
    let program = program.ok_or("the model has errors")?;

    let options = &Options { chains: 2, seed: 7, ..Options::default() };
    let job = Job { program, sources: &mut sources, data, options, started };
    let print = Arc::new(|line: &str| println!("{line}"));
    let report =
        stan_fit::run(job, Hooks { print, cancel: Arc::default(), progress: &mut |_| {} })?;
    eprint!("{}", stan_diagnostic_formats::text(&report.diagnostics, &sources, false));
    Ok(report.fit.ok_or("the run gave no draws")?)
}

fn main() -> Result<(), Failure> {
    let model: PathBuf = std::env::args_os().nth(1).ok_or("usage: sample MODEL")?.into();
    // A deeply nested program needs more stack than a thread usually has.
    let thread = std::thread::Builder::new().stack_size(stan_program::STACK_BYTES);
    let Fit { draws, summary, .. } = thread.spawn(move || sample(&model))?.join().unwrap()?;
    for row in &summary.rows {
        let first: Vec<f64> = draws.series(&draws.chains[0], row.column).take(3).collect();
        println!("{}: mean {:.3}, first draws {first:.3?}", row.name, row.mean);
    }
    Ok(())
}
