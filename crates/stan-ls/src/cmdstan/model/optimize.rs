//! `optimize`.

use stan_ls::{Algorithm, Ending, Error, Iteration, Model, Optimized, Optimizer, Optimizing};
use stan_posterior::statistic::LOG_DENSITY;

use super::arguments::Arguments;
use super::call::Call;
use crate::cmdstan::messages::say;
use crate::cmdstan::number::general;
use crate::cmdstan::refusal;

const HEADINGS: &str =
    "    Iter      log prob        ||dx||      ||grad||       alpha      alpha0  # evals  Notes";

/// Also Pathfinder's. Newton's method has none of the settings.
pub fn optimizer(arguments: &Arguments, iterations: &str) -> Optimizer {
    let usual = Optimizer::default();
    Optimizer {
        algorithm: match arguments.text("algorithm") {
            "newton" => Algorithm::Newton,
            "bfgs" => Algorithm::Bfgs,
            _ => Algorithm::Lbfgs,
        },
        iterations: arguments.get(iterations),
        history_size: arguments.find("history_size").unwrap_or(usual.history_size),
        init_alpha: arguments.find("init_alpha").unwrap_or(usual.init_alpha),
        tol_obj: arguments.find("tol_obj").unwrap_or(usual.tol_obj),
        tol_rel_obj: arguments.find("tol_rel_obj").unwrap_or(usual.tol_rel_obj),
        tol_grad: arguments.find("tol_grad").unwrap_or(usual.tol_grad),
        tol_rel_grad: arguments.find("tol_rel_grad").unwrap_or(usual.tol_rel_grad),
        tol_param: arguments.find("tol_param").unwrap_or(usual.tol_param),
    }
}

pub fn run(call: &Call, model: &Model) -> Result<Vec<Vec<f64>>, Error> {
    let (arguments, id) = (&call.arguments, call.ids().start);
    let settings = Optimizing {
        optimizer: optimizer(arguments, "iter"),
        jacobian: arguments.get("jacobian"),
        save_iterations: arguments.get("save_iterations"),
        ..Optimizing::default()
    };
    let (mut table, refresh) = (call.table(id)?, arguments.get::<usize>("refresh"));
    let mut unshown = None;
    let mut observe = |iteration: &Iteration| {
        if iteration.number == 0 {
            let height = general(iteration.log_density, 6);
            say(&format!("Initial log joint probability = {height}"));
            (refresh > 0).then(|| say(HEADINGS));
        } else if refresh > 0 {
            unshown = Some(line(iteration));
            unshown.take_if(|_| iteration.number.is_multiple_of(refresh)).inspect(|it| say(it));
        }
    };
    let Optimized { mode, findings } =
        model.optimize(call.options(id)?, &settings, &mut observe)?;
    unshown.inspect(|line| say(line));

    let (code, reason) = describe(mode.ending);
    table.headings(
        [LOG_DENSITY, "converged__"].map(String::from).into_iter().chain(model.columns()),
    );
    for (log_density, values) in &mode.history[..mode.history.len().saturating_sub(1)] {
        table.row(&[&[*log_density, 0.0], &values[..]].concat())?;
    }
    table.row(&[&[mode.log_density, code], &mode.values[..]].concat())?;
    let verdict = if code < 0.0 { "with error" } else { "normally" };
    // CmdStan ends the file with its verdict, but cmdstanpy 1.2 cannot read a comment there.
    table.finish(&[])?;
    call.report(findings);
    say(&format!("Optimization terminated {verdict}: \n  {reason}"));
    if code < 0.0 { refusal("the optimizer did not reach a mode") } else { Ok(vec![mode.point]) }
}

fn line(iteration: &Iteration) -> String {
    let Iteration { number, log_density, step_norm, gradient_norm, evaluations, .. } = *iteration;
    let [height, step, slope] = [log_density, step_norm, gradient_norm].map(|it| general(it, 6));
    let [alpha, alpha0] = [iteration.alpha, iteration.alpha0].map(|it| general(it, 4));
    let note = if iteration.was_reset { "  LS failed, Hessian reset" } else { "" };
    format!(
        "{number:8}{height:>14}{step:>14}{slope:>14}{alpha:>12}{alpha0:>12}{evaluations:9}{note}"
    )
}

/// The column `converged__`, and the words that clients know.
fn describe(ending: Ending) -> (f64, String) {
    let converged = |code, what| (code, format!("Convergence detected: {what} below tolerance"));
    match ending {
        Ending::Step => converged(10.0, "absolute parameter change was"),
        Ending::Objective => converged(20.0, "absolute change in objective function was"),
        Ending::RelativeObjective => converged(21.0, "relative change in objective function was"),
        Ending::Gradient => converged(30.0, "gradient norm is"),
        Ending::RelativeGradient => converged(31.0, "relative gradient magnitude is"),
        Ending::Iterations => {
            (40.0, "Maximum number of iterations hit, may not be at an optima".into())
        }
        Ending::LineSearch => (-1.0, "Line search failed to find a higher point".into()),
    }
}
