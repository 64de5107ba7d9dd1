//! The limit on all of a model's memory, lowered so that reaching it is quick.

use stan_engine::{Model, Settings};
use stan_project::Workspace;

use crate::support::Folder;

const FUNCTIONS: &str = "functions {
  real shifted(vector v, int n) { return n == 0 ? v[1] : shifted(v + 1, n - 1); }
  real sliced(vector v, int n) { return n == 0 ? v[1] : sliced(v[2:], n - 1); }
  real passed(vector v, int n) { return n == 0 ? v[1] : passed(v, n - 1); }
}";

/// A model of `a` that may take 4 MB.
fn model(body: &str, longest_piece: Option<usize>) -> Model {
    let source = format!("{FUNCTIONS} parameters {{ real a; }} model {{ {body} }}");
    let folder = Folder::with(&[("model.stan", &source)]);
    let mut loaded = Workspace::default().load(&folder.path("model.stan")).unwrap();
    let settings = Settings { memory_limit: 4_000_000, longest_piece, ..Settings::default() };
    let program = loaded.program.unwrap();
    let mut model =
        Model::new(program, loaded.sources, &loaded.data, settings, &mut loaded.diagnostics)
            .unwrap();
    model.accelerate(None);
    model
}

/// The gradient by `a`, or else the error.
fn gradient(body: &str) -> Result<f64, String> {
    let mut gradient = [0.0];
    match model(body, None).worker().log_density(&[0.5], &mut gradient) {
        Ok(_) => Ok(gradient[0]),
        Err(stop) => Err(stop.into_diagnostic().expect("the run stops").message),
    }
}

#[test]
fn variables_frames_and_the_tape_all_count() {
    for body in [
        "vector[400000] u; vector[400000] v; vector[400000] w; target += a;",
        "target += a * shifted(rep_vector(1, 100000), 20);",
        "target += a * sliced(rep_vector(1, 100000), 20);",
        "real x = a; while (1) x = sin(x);",
        "vector[1000] v = rep_vector(a, 1000); for (i in 1:2000) { v[1] = i; target += sum(v); }",
        // One statement fills the tape, and what it computes from there on is NaN.
        "1 ~ normal(sum(qr_R(add_diag(rep_matrix(a, 70, 70), linspaced_vector(70, 1, 70)))), 1);",
    ] {
        let message = gradient(body).expect_err(body);
        assert!(message.contains("more memory than the limit of 4 MB"), "{body}: {message}");
    }
}

#[test]
fn memory_that_is_shared_or_freed_counts_once() {
    let body = "for (i in 1:10) { vector[100000] v = rep_vector(1, 100000); target += a * passed(v, 20); }";
    assert_eq!(gradient(body), Ok(10.0));
}

#[test]
fn a_plan_is_not_blamed_where_only_the_evaluator_runs_out_of_memory() {
    // Folded, the trace fits. The evaluator's list of terms does not.
    let model = model("for (i in 1:600000) target += a * i;", Some(2000));
    let (mut worker, mut gradient) = (model.worker(), [0.0]);
    worker.compare_soon();
    assert_eq!(worker.log_density(&[0.5], &mut gradient).unwrap(), 0.25 * 600_000.0 * 600_001.0);
    assert!(model.disagreements().is_empty());
}
