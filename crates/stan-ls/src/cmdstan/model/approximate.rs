//! `laplace`, `pathfinder` and `variational`.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use stan_ls::{
    Approximated, Approximation, Ascent, Details, Draws, Error, Family, Laplace, Model,
    PathDetails, PathStep, Pathfinder, Variational,
};
use stan_posterior::csv::PARETO_K;
use stan_posterior::statistic::PATH;

use super::call::{Call, PROFILED_POINTS, tagged};
use super::inputs::points_in;
use super::optimize::optimizer;
use super::table::Table;
use crate::cmdstan::messages::say;
use crate::cmdstan::number::general;

pub fn run(call: &Call, model: &Model) -> Result<Vec<Vec<f64>>, Error> {
    let (approximation, id, started) = (settings(call, model)?, call.ids().start, Instant::now());
    let path = call.writable(tagged(call.arguments.text("output file").as_ref(), "", None))?;
    let inits = call.ids().filter_map(|id| call.options(id).map(|it| it.init).transpose());
    let inits: Vec<_> = inits.collect::<Result<_, _>>()?;
    let Approximated { fit, findings, details } =
        model.approximate(call.options(id)?, &approximation, &inits, &[], &mut |_| {})?;

    let (draws, pareto_k) = (&fit.draws, fit.summary.pareto_k);
    let additions = Vec::from_iter(pareto_k.map(|k| (PARETO_K, k.to_string())));
    let mut table = Table::create(path, call.header(id, &additions), call.figures())?;
    // brms 2.23 cannot read a file that has each draw's path.
    let shown = Vec::from_iter((0..draws.names.len()).filter(|&at| draws.names[at] != PATH));
    table.headings(shown.iter().map(|&at| &draws.names[at]));
    let mut phases = Vec::new();
    match &details {
        Details::Laplace { log_density, gradient, hessian } => {
            let rows = Vec::from_iter(hessian.chunks(gradient.len().max(1)));
            if let Some(path) = call.diagnostic_file() {
                let curvature =
                    json!({"lp_mode": log_density, "gradient": gradient, "Hessian": rows});
                call.write_json(path, "", &curvature)?;
            }
        }
        Details::Pathfinder(paths) => {
            phases.push(("Pathfinders", started.elapsed().as_secs_f64()));
            paths.iter().try_for_each(|path| report_path(call, path, draws))?;
        }
        Details::Variational { mean, ascent } => {
            // cmdstanpy needs the step size even where it was given.
            table.comments(&format!("Stepsize adaptation complete.\neta = {}", ascent.eta));
            table.row(mean)?;
            report_ascent(call, ascent)?;
        }
    }
    let values = &draws.chains[0].values;
    for row in values.chunks(draws.names.len()) {
        table.row(&Vec::from_iter(shown.iter().map(|&at| row[at])))?;
    }
    table.finish(&phases)?;
    pareto_k.inspect(|k| say(&format!("The approximation's Pareto k is {k:.2}.")));
    call.report(findings);
    let profiled = if model.has_profiles() { PROFILED_POINTS * draws.names.len() } else { 0 };
    // A draw far out may lie on the edge of a constraint.
    Ok(model.points_in(&draws.names, &values[..profiled.min(values.len())]).unwrap_or_default())
}

fn settings(call: &Call, model: &Model) -> Result<Approximation, Error> {
    let arguments = &call.arguments;
    Ok(match arguments.text("method") {
        "laplace" => Approximation::Laplace(Laplace {
            // The last of saved iterations is the mode.
            mode: points_in(call.required("mode")?, model)?.pop(),
            jacobian: arguments.get("jacobian"),
            draws: arguments.get("draws"),
            calculate_lp: arguments.get("calculate_lp"),
        }),
        "pathfinder" => Approximation::Pathfinder(Pathfinder {
            optimizer: optimizer(arguments, "max_lbfgs_iters"),
            paths: arguments.get("num_paths"),
            path_draws: arguments.get("num_draws"),
            draws: arguments.get("num_psis_draws"),
            elbo_draws: arguments.get("num_elbo_draws"),
            psis_resample: arguments.get("psis_resample"),
            calculate_lp: arguments.get("calculate_lp"),
            save_single_paths: arguments.get("save_single_paths")
                || call.diagnostic_file().is_some(),
        }),
        _ => Approximation::Variational(Variational {
            family: match arguments.text("algorithm") {
                "fullrank" => Family::FullRank,
                _ => Family::MeanField,
            },
            iterations: arguments.get("variational iter"),
            grad_samples: arguments.get("grad_samples"),
            elbo_samples: arguments.get("elbo_samples"),
            eta: arguments.get("eta"),
            adapt_iterations: arguments.get::<bool>("engaged").then(|| arguments.get("adapt iter")),
            tol_rel_obj: arguments.get("tol_rel_obj"),
            eval_elbo: arguments.get("eval_elbo"),
            draws: arguments.get("output_samples"),
        }),
    })
}

fn report_path(call: &Call, path: &PathDetails, draws: &Draws) -> Result<(), Error> {
    let id = path.id;
    if call.arguments.text("refresh") != "0" {
        say(&match path.best.map(|best| &path.steps[best]) {
            Some(PathStep { iteration, elbo, .. }) => {
                format!("Path [{id}] :Best Iter: [{}] ELBO ({elbo:.6})", iteration.number)
            }
            None => format!("Path [{id}] :No approximation was found along this path"),
        });
    }
    if !call.arguments.get::<bool>("save_single_paths") && call.diagnostic_file().is_none() {
        return Ok(());
    }
    let output = Path::new(call.arguments.text("output file"));
    let tag = if call.ids().len() > 1 { format!("_path_{id}") } else { String::new() };
    if call.ids().len() > 1 {
        let file = call.writable(tagged(output, &tag, None))?;
        let mut table = Table::create(file, call.header(id, &[]), call.figures())?;
        table.headings(&draws.names);
        path.values.chunks(draws.names.len()).try_for_each(|row| table.row(row))?;
        table.finish(&[])?;
    }
    let record = |step: &PathStep| {
        let record = json!({
            "iter": step.iteration.number,
            "unconstrained_parameters": step.position,
            "grads": step.gradient,
            "history_size": step.history_size,
            "lbfgs_success": true,
            "pathfinder_success": step.elbo.is_finite(),
            "x_center": step.centre,
            "logDetCholHk": step.log_determinant,
            "alpha": step.diagonal,
            "elbo": step.elbo,
        });
        (step.iteration.number.to_string(), record)
    };
    let steps = Value::from_iter(path.steps.iter().map(record));
    call.write_json(call.diagnostic_file().unwrap_or(output), &tag, &steps)
}

fn report_ascent(call: &Call, ascent: &Ascent) -> Result<(), Error> {
    if call.arguments.text("refresh") != "0" {
        say("  iter             ELBO   delta_ELBO_mean   delta_ELBO_med");
        for check in &ascent.checks {
            let (iteration, elbo) = (check.iteration, general(check.elbo, 7));
            let (mean, median) = (check.mean_change, check.median_change);
            say(&format!("{iteration:6}{elbo:>17}{mean:18.3}{median:17.3}"));
        }
    }
    // cmdstanpy raises an error on the second.
    say(match ascent.has_converged {
        true => "ELBO CONVERGED\nCOMPLETED.",
        false => "The algorithm may not have converged.\nCOMPLETED.",
    });
    if call.diagnostic_file().is_none() {
        return Ok(());
    }
    let id = call.ids().start;
    let path = call.output("diagnostic_file", id)?;
    let mut table = Table::create(path, call.header(id, &[]), call.figures())?;
    table.comments("iter,time_in_seconds,ELBO");
    ascent
        .checks
        .iter()
        .try_for_each(|it| table.row(&[it.iteration as f64, it.seconds, it.elbo]))?;
    Ok(table.finish(&[])?)
}
