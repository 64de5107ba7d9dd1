//! `stan-ls compare`: models and saved runs, ranked by cross-validation.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stan_diagnostic_formats::{number, printable};
use stan_diagnostics::{Diagnostic, Sources, Span};
use stan_fit::{Fit, RunOutcome};
use stan_ls::{Error, Findings, Loader, Model, RunOptions, Scheme, Validation};
use stan_posterior::table::{Line, align};
use stan_posterior::{Fingerprints, Loo, Method, Standing};
use stan_run_options::codes::{LOG_LIK_NOT_FINITE, OTHER_OBSERVATIONS};

use super::summary::{Format, without_excerpts};
use crate::console::Console;
use crate::inputs::Inputs;
use crate::outcome::{Misuse, Outcome, Verdict};
use crate::terminal::emit;

const USUAL_REFITS: usize = 20;

#[derive(clap::Args)]
#[command(mut_arg("output_dir", |it| it.hide(true)), mut_arg("save", |it| it.hide(true)), mut_arg("overwrite", |it| it.hide(true)))]
pub struct Arguments {
    /// For each model: its program, the folder that `run --output-dir` wrote, or a CSV file
    #[arg(required = true, num_args = 2.., value_name = "MODEL-OR-RUN")]
    runs: Vec<PathBuf>,
    /// Refit without each of so many random folds, in place of leave-one-out
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(2..))]
    folds: Option<u32>,
    /// Leave out whole groups, given by this integer array of the data
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// Refit a model without at most so many observations whose Pareto k is too high
    #[arg(long, value_name = "N", default_value_t = USUAL_REFITS, conflicts_with_all = ["folds", "by"])]
    max_refits: usize,
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    options: RunOptions,
}

struct Run {
    name: String,
    diagnostics: Vec<Diagnostic>,
    sources: Sources,
    observations: Fingerprints,
    /// Absent for a saved run.
    refits: Option<usize>,
}

/// A saved run is a folder or a file of draws, under any name that a program does not have.
fn is_program(path: &Path) -> bool {
    let is_known =
        |ending: &std::ffi::OsStr| ["stan", "bug", "bugs", "jags"].iter().any(|it| ending == *it);
    let is_embedded = stan_embedded::Host::of(&stan_project::host_path(path)).is_some();
    !path.is_dir() && (is_embedded || path.extension().is_some_and(is_known))
}

fn scheme(
    arguments: &Arguments,
    models: &[Option<Result<Model, Error>>],
) -> Result<Scheme, Misuse> {
    let Arguments { runs, folds, by, max_refits, options, .. } = arguments;
    if folds.is_none() && by.is_none() {
        return Ok(Scheme::LeaveOneOut { most_refits: *max_refits });
    }
    if let Some(saved) = runs.iter().find(|path| !is_program(path)) {
        let saved = saved.display();
        return Err(Misuse::new(format!("{saved} is a saved run, and folds need its model")));
    }
    let groups = |name: &String| {
        let mut found = models.iter().flatten().flatten().filter_map(|model| model.groups(name));
        let first = found.next().ok_or_else(|| {
            Misuse::new(format!(
                "--by names `{name}`, which no model has as an integer array of data"
            ))
        })?;
        match found.all(|other| other == first) {
            true => Ok(first),
            false => Err(Misuse::new(format!("`{name}` differs between the models"))),
        }
    };
    Ok(Scheme::Folds {
        count: folds.map_or(usize::MAX, |count| count as usize),
        groups: by.as_ref().map(groups).transpose()?,
        seed: options.seed.unwrap_or_default(),
    })
}

/// The estimate is absent where the model has errors.
fn scored(path: &Path, outcome: Result<Validation, Error>) -> Result<(Run, Option<Loo>), Misuse> {
    let (Findings { diagnostics, sources }, observations, refits, loo) = match outcome {
        Ok(Validation { loo, refits, fingerprints, findings }) => {
            (findings, fingerprints, refits, Some(loo))
        }
        Err(Error::Model(findings)) => (findings, Fingerprints::default(), 0, None),
        Err(error) => return Err(error.into()),
    };
    let name = path.display().to_string();
    Ok((Run { name, diagnostics, sources, observations, refits: Some(refits) }, loo))
}

/// The estimate is absent where the files have errors.
fn load(path: &Path) -> Result<(Run, Option<Loo>), Misuse> {
    let (RunOutcome { diagnostics, fit }, sources) =
        stan_fit::summarise_files(&[path.to_owned()], &[])?;
    let name = path.display().to_string();
    let observations = fit.as_ref().map(|fit| fit.observations.clone()).unwrap_or_default();
    let estimate = |fit: Fit| {
        let reason = || why_no_estimate(fit.draws.method, &diagnostics);
        fit.summary
            .loo
            .ok_or_else(|| Misuse::new(format!("{name} cannot be compared: {}", reason())))
    };
    let loo = fit.map(estimate).transpose()?;
    Ok((Run { name, diagnostics, sources, observations, refits: None }, loo))
}

fn why_no_estimate(method: Method, diagnostics: &[Diagnostic]) -> String {
    match diagnostics.iter().find(|found| found.code == &LOG_LIK_NOT_FINITE) {
        _ if !method.may_be_posterior() => format!(
            "its draws are {}, and leave-one-out needs draws from the posterior",
            method.origin()
        ),
        Some(warning) => warning.message.clone(),
        None => "it has no `log_lik`; give its model in its place".to_owned(),
    }
}

/// Refuses runs whose observations certainly differ, and warns on those where they may.
fn check_observations(runs: &mut [Run], estimates: &[Loo]) -> Result<(), Misuse> {
    let pairs = (0..estimates.len()).flat_map(|later| (0..later).map(move |first| (first, later)));
    for (first, later) in pairs {
        let (one, other) = (&runs[first], &runs[later]);
        let refusal =
            |reason| Err(Misuse::new(format!("{reason}; models are compared on the same data")));
        let [count, other_count] = [first, later].map(|run| estimates[run].pointwise.len());
        if count != other_count {
            return refusal(format!(
                "there are {count} observations in {} and {other_count} in {}",
                one.name, other.name
            ));
        }
        if let Some(variable) = one.observations.conflict(&other.observations) {
            return refusal(format!(
                "`{variable}` has other values, or another order, in {} than in {}",
                other.name, one.name
            ));
        }
        if one.observations.is_disjoint(&other.observations) {
            let warning = other_observations(other, one);
            runs[later].diagnostics.push(warning);
        }
    }
    Ok(())
}

fn other_observations(run: &Run, earlier: &Run) -> Diagnostic {
    let names = |run: &Run| run.observations.names().collect::<Vec<_>>().join("`, `");
    let message = format!(
        "the likelihood is of `{}` here, and of other values, `{}`, in {}",
        names(run),
        names(earlier),
        earlier.name
    );
    let file = run.sources.iter().next().map(|(file, _)| file).unwrap_or_default();
    Diagnostic::warning(&OTHER_OBSERVATIONS, Span { file, ..Span::default() }, message).with_help(
        "the ranking holds only if `log_lik` is about the same observations, on one scale",
    )
}

const HEADINGS: [&str; 7] = ["elpd_diff", "se_diff", "elpd_loo", "se", "p_loo", "high_k", "refits"];

fn figures(standing: &Standing, loo: &Loo) -> [f64; 5] {
    [standing.difference, standing.standard_error, loo.elpd, loo.standard_error, loo.parameters]
}

fn counts(run: &Run, loo: &Loo) -> [usize; 2] {
    [loo.unreliable().count(), run.refits.unwrap_or(0)]
}

fn text(runs: &[Run], estimates: &[Loo], standings: &[Standing]) -> String {
    let heading = Line::Cells([""].iter().chain(&HEADINGS).map(|&text| text.to_owned()).collect());
    let line = |standing: &Standing| {
        let (name, loo) = (printable(&runs[standing.index].name), &estimates[standing.index]);
        let figures = figures(standing, loo).map(|figure| format!("{figure:.1}"));
        Line::Cells(
            [name]
                .into_iter()
                .chain(figures)
                .chain(counts(&runs[standing.index], loo).map(|count| count.to_string()))
                .collect(),
        )
    };
    let mut text = String::new();
    if !standings.is_empty() {
        text +=
            &align(&[heading].into_iter().chain(standings.iter().map(line)).collect::<Vec<_>>());
        text += "\nThe first predicts best. A difference within 4, or within twice its standard error, says little.\n";
    }
    for run in runs.iter().filter(|run| !run.diagnostics.is_empty()) {
        let findings = match run.refits {
            Some(_) => stan_diagnostic_formats::text(&run.diagnostics, &run.sources, false),
            None => without_excerpts(&run.diagnostics, &run.sources),
        };
        text += &format!("\n{}:\n{findings}", printable(&run.name));
    }
    text
}

fn json(runs: &[Run], estimates: &[Loo], standings: &[Standing]) -> Value {
    let item = |standing: &Standing| {
        let (name, loo) = (runs[standing.index].name.as_str(), &estimates[standing.index]);
        let values = figures(standing, loo)
            .map(number)
            .into_iter()
            .chain(counts(&runs[standing.index], loo).map(Value::from));
        Value::from_iter([("run", name.into())].into_iter().chain(HEADINGS.into_iter().zip(values)))
    };
    let diagnostics =
        runs.iter().flat_map(|run| stan_diagnostic_formats::json(&run.diagnostics, &run.sources));
    json!({
        "diagnostics": Value::from_iter(diagnostics),
        "comparison": Value::from_iter(standings.iter().map(item)),
    })
}

/// Each path comes with its model's loader, and `counter` gives the function that follows its refits.
fn score_all<'a, Counter: Fn(usize, usize) + Sync>(
    loaders: Vec<(&'a PathBuf, Loader)>,
    scheme: impl FnOnce(&[Option<Result<Model, Error>>]) -> Result<Scheme, Misuse>,
    counter: impl Fn(&Path) -> Counter,
) -> Result<Vec<(Run, Option<Loo>)>, Misuse> {
    let load_model =
        |(path, loader): (&'a PathBuf, Loader)| (path, is_program(path).then(|| loader.load()));
    let (runs, models): (Vec<&PathBuf>, Vec<_>) = loaders.into_iter().map(load_model).unzip();
    // A mistake in any model is reported before time is spent on the others.
    if models.iter().flatten().any(Result::is_err) {
        let failure = |(path, model): (&PathBuf, Option<Result<Model, Error>>)| {
            Some(scored(path, Err(model?.err()?)))
        };
        return runs.into_iter().zip(models).filter_map(failure).collect();
    }
    let scheme = scheme(&models)?;
    let score = |(path, model): (&PathBuf, Option<Result<Model, Error>>)| {
        let Some(model) = model else { return load(path) };
        scored(path, model.and_then(|model| model.cross_validate(&scheme, &counter(path))))
    };
    runs.into_iter().zip(models).map(score).collect()
}

/// There are no standings where a model has errors.
type Ranking = (Vec<Run>, Vec<Loo>, Vec<Standing>);

fn rank(scores: Vec<(Run, Option<Loo>)>) -> Result<Ranking, Misuse> {
    let (mut runs, estimates): (Vec<Run>, Vec<Option<Loo>>) = scores.into_iter().unzip();
    let estimates: Vec<Loo> = estimates.into_iter().collect::<Option<_>>().unwrap_or_default();
    check_observations(&mut runs, &estimates)?;
    let standings = stan_posterior::compare(&estimates);
    Ok((runs, estimates, standings))
}

/// The usual comparison as JSON, with its text as `table`. Names are relative to the first model.
pub fn for_editor(loaders: Vec<(&PathBuf, Loader)>) -> Result<Value, Misuse> {
    let folder = loaders[0].0.with_file_name("");
    let scheme = |_: &[_]| Ok(Scheme::LeaveOneOut { most_refits: USUAL_REFITS });
    let mut scores = score_all(loaders, scheme, |_| |_, _| {})?;
    for (Run { name, .. }, _) in &mut scores {
        if let Ok(inside) = Path::new(name).strip_prefix(&folder) {
            *name = inside.display().to_string();
        }
    }
    let (runs, estimates, standings) = rank(scores)?;
    let mut reply = json(&runs, &estimates, &standings);
    reply["table"] = text(&runs, &estimates, &standings).into();
    Ok(reply)
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { runs, inputs, options, .. } = &arguments;
    if options.output_dir.is_some() || options.save.is_some() {
        return Err(Misuse::new("`compare` saves no draws; `run --output-dir` does"));
    }
    // With one seed, transformed data that is random is the same for all.
    let (console, mut usual, mut loaders) = (Console::new(), RunOptions::default(), Vec::new());
    usual.fix_seed();
    for path in runs {
        let loader = console.loader(inputs.clone().loader(path.clone()), options.clone())?;
        loaders.push((path, loader.usual_options(usual.clone())));
    }
    let bar = |path: &Path| {
        console.counter(format!("refitting {}", printable(&path.display().to_string())))
    };
    let (runs, estimates, standings) =
        rank(score_all(loaders, |models| scheme(&arguments, models), bar)?)?;
    emit(match arguments.format {
        Format::Human => text(&runs, &estimates, &standings),
        Format::Json => format!("{}\n", json(&runs, &estimates, &standings)),
    })?;
    Ok(Verdict::failed_if(standings.is_empty()))
}
