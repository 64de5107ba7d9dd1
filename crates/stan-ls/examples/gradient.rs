//! Loads a model, shows its plans and times its gradient.
//!
//!     cargo run --release --example gradient -- examples/occupancy.stan [DATA]

use std::time::{Duration, Instant};

use stan_ls::{Loader, Terms};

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

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let loader = Loader::from_file(paths.next().ok_or("usage: gradient MODEL [DATA]")?);
    let start = Instant::now();
    let model = paths.fold(loader, Loader::data_file).load()?;
    let mut density = model.density(Terms::default())?;
    let preparation = start.elapsed();
    eprint!("{}", model.warnings());

    let point: Vec<f64> = (0..model.dimension()).map(|k| 0.3 * (k as f64 + 1.0).sin()).collect();
    let mut gradient = vec![0.0; point.len()];
    let log_density = density.gradient(&point, &mut gradient)?;
    let for_gradient = time(|| drop(density.gradient(&point, &mut gradient)));
    let for_values = time(|| drop(density.draw(&point)));
    print!("{}", density.describe_plans());
    println!("{} coordinates; log density {log_density}", point.len());
    println!("preparation {preparation:?}, gradient {for_gradient:?}, values {for_values:?}");
    Ok(())
}
