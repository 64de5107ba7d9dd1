//! `bin/stansummary`: our summary in CmdStan's rows and columns.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use stan_ls::{Draws, Error, Fit, Row, Summary};
use stan_posterior::table::{Line, align, percent};
use stan_posterior::{Chain, indices_of, selects, variable_of};

use super::diagnose::read_fit;
use super::messages::say;
use super::number::general;
use super::{options_of, refusal};

/// Makes the median absolute deviation of a normal its standard deviation.
const MAD_SCALE: f64 = 1.4826;
/// The times are among a file's last few lines.
const TAIL_BYTES: u64 = 512;

/// Summarises the chains of one fit.
#[derive(clap::Parser)]
#[command(name = "stansummary", rename_all = "snake_case")]
struct Options {
    /// Stan CSV files
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Significant figures [default: 2, and 6 in the file]
    #[arg(long, short, value_parser = clap::value_parser!(u8).range(1..=18))]
    sig_figs: Option<u8>,
    /// Also write the table to this new file
    #[arg(long, short)]
    csv_filename: Option<PathBuf>,
    #[arg(long, short, value_delimiter = ',', default_value = "5,50,95", value_parser = probability)]
    percentiles: Vec<f64>,
    /// Show only this variable or element; it may be repeated
    #[arg(long, short, value_name = "NAME")]
    include_param: Vec<String>,
}

fn probability(percentile: &str) -> Result<f64, &'static str> {
    let percentile = percentile.trim().parse::<f64>().ok().filter(|it| (0.0..=100.0).contains(it));
    percentile.map(|percentile| percentile / 100.0).ok_or("expected a number from 0 to 100")
}

pub fn run(arguments: &[OsString]) -> Result<(), Error> {
    let options: Options = options_of("stansummary", arguments);
    let (Fit { draws, summary, .. }, _) = read_fit(&options.files, &options.percentiles)?;
    let mut rows = statistics(&draws, &options.percentiles);
    rows.extend(summary.rows.into_iter().filter(|row| !row.name.ends_with("__")));
    for variable in rows.chunk_by_mut(|a, b| variable_of(&a.name) == variable_of(&b.name)) {
        // The last index runs fastest here, unlike in the draws.
        let indices =
            |row: &Row| Vec::from_iter(indices_of(&row.name).map(|it| it.parse::<u64>().ok()));
        if !variable[0].name.contains(':') {
            variable.sort_by_cached_key(indices);
        }
    }
    let choices = &options.include_param;
    if let Some(choice) = choices.iter().find(|it| !rows.iter().any(|row| selects(it, &row.name))) {
        return refusal(format!("--include_param names `{choice}`, which the draws do not have"));
    }
    rows.retain(|row| choices.is_empty() || choices.iter().any(|it| selects(it, &row.name)));

    let seconds = options.files.iter().map(|path| sampling_seconds(path).unwrap_or(f64::NAN)).sum();
    let figures: Vec<_> = rows.par_iter().map(|row| figures(row, &draws, seconds)).collect();
    let table = |name: fn(&str) -> String, show: &dyn Fn(f64) -> String| {
        let line = |(row, figures): (&Row, &Vec<f64>)| {
            [name(&row.name)].into_iter().chain(figures.iter().map(|&it| show(it))).collect()
        };
        let lines = rows.iter().zip(&figures).map(line);
        Vec::from_iter([headings(&options.percentiles)].into_iter().chain(lines))
    };
    if let Some(path) = &options.csv_filename {
        let figures = options.sig_figs.unwrap_or(6).into();
        let lines = table(|name| format!("\"{name}\""), &|value| general(value, figures));
        let text: String = lines.iter().map(|cells| cells.join(",") + "\n").collect();
        let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| stan_project::failure("write", path, error))?;
    }
    let (chains, length) = (draws.chains.len(), draws.length());
    say(&format!("{chains} chains: each with {length} draws {}.\n", draws.method.origin()));
    let figures = usize::from(options.sig_figs.unwrap_or(2));
    // Whole numbers, such as an effective size, are shown in full.
    let whole_figures = |value: f64| (value.abs().log10() as usize).saturating_add(1).min(7);
    let lines = table(str::to_owned, &|value| general(value, figures.max(whole_figures(value))));
    say(&align(&Vec::from_iter(lines.into_iter().map(Line::Cells))));
    Ok(())
}

/// The rows of the sampler's own columns, which a summary passes over by their names.
fn statistics(draws: &Draws, probabilities: &[f64]) -> Vec<Row> {
    let count = draws.names.iter().take_while(|name| name.ends_with("__")).count();
    let leading = |chain: &Chain| Chain {
        values: chain
            .values
            .chunks(draws.names.len())
            .flat_map(|it| &it[..count])
            .copied()
            .collect(),
        ..Chain::default()
    };
    if count == 0 {
        return Vec::new();
    }
    let (names, chains) = (vec![String::new(); count], draws.chains.iter().map(leading).collect());
    let unnamed = Draws { method: draws.method, names, chains, ..Draws::default() };
    let rows = Summary::of(&unnamed, probabilities).rows.into_iter();
    rows.map(|row| Row { name: draws.names[row.column].clone(), ..row }).collect()
}

fn headings(probabilities: &[f64]) -> Vec<String> {
    let percentiles = probabilities.iter().map(|&probability| percent(probability) + "%");
    let before = ["name", "Mean", "MCSE", "StdDev", "MAD"].map(String::from);
    let after = ["ESS_bulk", "ESS_tail", "ESS_bulk/s", "R_hat"].map(String::from);
    before.into_iter().chain(percentiles).chain(after).collect()
}

fn figures(row: &Row, draws: &Draws, seconds: f64) -> Vec<f64> {
    let mut values: Vec<f64> = draws.column(row.column).collect();
    let centre = median(&mut values);
    values.iter_mut().for_each(|value| *value = (*value - centre).abs());
    let moments = [row.mean, row.mcse, row.sd, MAD_SCALE * median(&mut values)];
    let mixing = [row.ess_bulk, row.ess_tail, row.ess_bulk / seconds, row.r_hat];
    [&moments[..], &row.quantiles, &mixing].concat()
}

fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    let mut ranked = |rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1;
    ranked((count - 1) / 2).midpoint(ranked(count / 2))
}

fn sampling_seconds(path: &Path) -> Option<f64> {
    let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    let tail = String::from_utf8_lossy(&tail);
    tail.split_once(" seconds (Sampling)")?.0.rsplit(' ').next()?.parse().ok()
}
