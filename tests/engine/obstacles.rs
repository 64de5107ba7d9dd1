//! A statement that cannot be traced leaves the rest of the model its plan.

use std::sync::{Arc, Mutex};

use stan_data::DataFile;
use stan_engine::{Model, Settings};
use stan_typecheck::{Database, Options};

const POINTS: usize = 20;

type Lines = Arc<Mutex<Vec<String>>>;

fn model(functions: &str, statement: &str) -> (Model, Lines) {
    let source = format!(
        "functions {{ {functions} }} parameters {{ real b; vector[80] a; }}
         model {{ a ~ normal(b, 1); {statement} }}"
    );
    let database = Database::from_sources([("/m.stan".into(), source.as_str().into())]);
    let checked = database.check("/m.stan".as_ref(), &Options::default()).unwrap();
    assert!(!checked.has_errors(), "{:?}", checked.diagnostics);
    let (lines, mut settings) = (Lines::default(), Settings::default());
    let heard = lines.clone();
    settings.print = Arc::new(move |line| heard.lock().unwrap().push(line.to_owned()));
    let (program, sources) = (checked.program.clone(), checked.sources.clone());
    let model = Model::new(program, sources, &DataFile::default(), settings, &mut Vec::new());
    (model.unwrap(), lines)
}

/// For each point the log density and then the gradient, or nothing where it is rejected.
fn answers(model: &Model) -> Vec<f64> {
    let (mut worker, mut all) = (model.worker(), Vec::new());
    for turn in 0..POINTS {
        let point = Vec::from_iter((1..=81).map(|at| 2.0 * ((at * (turn + 2)) as f64).sin()));
        let mut gradient = vec![0.0; 81];
        if let Ok(log_density @ f64::MIN..=f64::MAX) = worker.log_density(&point, &mut gradient) {
            all.extend([log_density].into_iter().chain(gradient));
        }
    }
    all
}

/// Gives the model with its plans, after holding their numbers and their lines to the evaluator's.
pub(super) fn planned(functions: &str, statement: &str) -> Model {
    let (mut model, lines) = model(functions, statement);
    let (wanted, wanted_lines) = (answers(&model), std::mem::take(&mut *lines.lock().unwrap()));
    model.accelerate(None);
    let found = answers(&model);
    let agree = found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() <= 1e-10 * (1.0 + b.abs()));
    assert!(agree && found.len() == wanted.len() && !found.is_empty(), "{statement}");
    assert_eq!(*lines.lock().unwrap(), wanted_lines, "{statement}");
    model
}

#[test]
fn only_the_statement_concerned_leaves_the_plan() {
    let functions = r#"real noisy(real x) { print("x = ", x); return square(x); }"#;
    for statement in [
        r#"print("start"); print(target()); print(b, a[1:2], b > 0); target += -noisy(b);"#,
        r#"for (j in 1:3) if (a[j] > 0) print(j, " is up");"#,
        "for (j in 1:2) { if (b > 0.5) continue; target += -square(b); }",
        r#"for (j in 1:4) { print(j); if (a[j] > 0) break; target += a[j] * b; }"#,
        "target += -square(a[sort_indices_desc(a)[1]]);",
        "real top = a[sort_indices_desc(a)[1]]; if (b > 0) target += -top * b;",
        "target += -dot_self(a[1:(b > 0.5 ? 3 : 5)]);",
        "real sum = 0; for (j in 1:(b > 0 ? 2 : 4)) sum += a[j]; target += -square(sum);",
        "{ vector[b > 0 ? 2 : 3] v = rep_vector(b, b > 0 ? 2 : 3); target += -dot_self(v); }",
        "vector[80] v; array[80] int order = sort_indices_asc(a);
         for (j in 1:80) v[j] = j * a[order[j]]; target += -0.001 * dot_self(v);",
        r#"for (j in 1:9) { target += -square(a[j]); if (is_nan(target())) reject(j); }"#,
    ] {
        let model = planned(functions, statement);
        assert_eq!(model.unplanned_gradients(), 0, "{statement}");
    }
}

#[test]
fn lines_before_a_rejection_are_printed_once() {
    planned("", r#"print("before ", b); if (b > 0) reject("no"); print("after");"#);
}

#[test]
fn a_narrow_support_is_found() {
    let plans = planned("", "b ~ normal(0, 1) T[1.9, ];").describe_plans();
    assert!(!plans.contains("the evaluator"), "{plans}");
}

#[test]
fn a_costly_statement_off_the_fast_path_is_named() {
    let costly = "for (j in 1:(b > 0 ? 500 : 600)) target += -0.01 * square(a[1]);";
    let hint = planned("", costly).slow_statement(1_000_000).unwrap();
    assert_eq!(usize::from(hint.span.range.len()), costly.len());
    assert!(planned("", costly).slow_statement(100).is_none());
    assert!(planned("", "").slow_statement(1_000_000_000).is_none());
}
