//! Samples from a model, and reads its draws.
//!
//!     cargo run --release --example sample -- examples/occupancy.stan

use stan_ls::{Fit, Loader, RunOptions, Sample};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: sample MODEL")?;
    let model = Loader::from_file(path).on_print(|line| println!("{line}")).load()?;
    let options = RunOptions { chains: Some(2), seed: Some(7), ..RunOptions::default() };
    let Sample { fit: Fit { draws, summary, .. }, findings } = model.sample(options)?;
    eprint!("{findings}");
    for row in &summary.rows {
        let first: Vec<f64> = draws.series(&draws.chains[0], row.column).take(3).collect();
        println!("{}: mean {:.3}, first draws {first:.3?}", row.name, row.mean);
    }
    Ok(())
}
