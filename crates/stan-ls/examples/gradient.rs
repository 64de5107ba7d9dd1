//! Uses the engine as a library: loads a model, shows its plans and times its gradient.
//!
//!     cargo run --release --example gradient -- examples/occupancy.stan [DATA]

use std::error::Error;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use stan_engine::{Model, Rng, Settings};
use stan_project::{Options, Workspace};

/// The quickest of several rounds, which other work on the machine disturbs least.
fn time(mut work: impl FnMut()) -> Duration {
    let mut round = |calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| work());
        start.elapsed() / calls
    };
    let calls = (1e-3 / round(2).as_secs_f64()).clamp(1.0, 1e4) as u32;
    (0..10).map(|_| round(calls)).min().unwrap_or_default()
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    std::thread::Builder::new().stack_size(stan_program::STACK_BYTES).spawn(show)?.join().unwrap()
}

fn show() -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let model = paths.next().ok_or("usage: gradient MODEL [DATA]")?;
    let loaded =
        Workspace::new(Options { data: paths.next(), ..Options::default() }).load(&model)?;

    let start = Instant::now();
    let mut diagnostics = loaded.diagnostics;
    let model = loaded.program.and_then(|program| {
        Model::new(
            program,
            loaded.sources.clone(),
            &loaded.data,
            Settings::default(),
            &mut diagnostics,
        )
    });
    eprint!("{}", stan_diagnostic_formats::text(&diagnostics, &loaded.sources, false));
    let mut model = model.ok_or("the model or its data has errors")?;
    model.accelerate(None);
    let preparation = start.elapsed();

    let point: Vec<f64> = (0..model.dimension()).map(|k| 0.3 * (k as f64 + 1.0).sin()).collect();
    let (mut gradient, mut values) = (vec![0.0; point.len()], vec![0.0; model.column_count()]);
    let (mut worker, mut rng) = (model.worker(), Rng::seed_from_u64(1));
    let log_density = worker.log_density(&point, &mut gradient);
    let for_gradient = time(|| drop(worker.log_density(&point, &mut gradient)));
    let for_values = time(|| drop(worker.values(&point, &mut rng, &mut values)));
    print!("{}", model.describe_plans());
    println!("{} coordinates; log density {log_density:?}", point.len());
    println!("preparation {preparation:?}, gradient {for_gradient:?}, values {for_values:?}");
    Ok(())
}
