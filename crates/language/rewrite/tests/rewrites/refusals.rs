//! What cannot be summed out is refused, with the reason and the line.

use super::{marginalize, with_data};

const PARAMETERS: &str = "parameters {
  real<lower=0, upper=1> p;
  array[T] int<lower=0, upper=1> z;
  array[S, T] int<lower=0, upper=1> grid;
  int<lower=1, upper=T> s;
}";

/// The line with `// here` must be the one reported.
fn assert_refused(program: &str, reason: &str) {
    let program = with_data(program);
    let line = program.lines().position(|line| line.ends_with("// here")).unwrap();
    let refusal = marginalize(&program).expect_err(&program);
    let reported = program[..refusal.span.range.start().into()].matches('\n').count();
    assert!(format!("{refusal:?}").contains(reason) && reported == line, "{refusal:?}");
}

#[test]
fn statements_that_allow_no_sum_are_refused() {
    for (model, reason) in [
        ("seen ~ poisson(p * sum(to_array_1d(grid))); // here", "many elements of `grid`"),
        ("if (p > 0.5) // here\n z[1] ~ bernoulli(p * z[s]);", "this parameter decides"),
        ("z ~ bernoulli(p);\n target += target(); // here", "`target()`"),
    ] {
        assert_refused(&format!("{PARAMETERS}\nmodel {{\n{model}\n}}"), reason);
    }
}

#[test]
fn declarations_that_allow_no_sum_are_refused() {
    assert_refused("parameters {\n int N; // here\n}\nmodel { N ~ poisson(3); }", "a lower bound");
    assert_refused(
        "parameters {\n int<lower=0, upper=3> N;\n real<upper=N> v; // here\n}\nmodel { }",
        "depends on an integer",
    );
}

#[test]
fn functions_that_act_on_all_states_at_once_are_refused() {
    let adds = "functions { void add_lp(int z) { target += z; } }";
    assert_refused(
        &format!("{adds}\n{PARAMETERS}\nmodel {{\n add_lp(s); // here\n}}"),
        "`add_lp` adds to `target`",
    );
    let rejects = "functions { real f(int z) {\n if (z > 1) reject(z); // here\n return z; } }";
    assert_refused(
        &format!("{rejects}\n{PARAMETERS}\nmodel {{ target += f(s); }}"),
        "reject them all",
    );
}

#[test]
fn a_transformed_parameter_that_changes_after_its_use_is_refused() {
    let block = "transformed parameters {\n real a = p;\n real b = a * s; // here\n a = 2;\n}";
    assert_refused(
        &format!("{PARAMETERS}\n{block}\nmodel {{ x ~ normal(b, a); }}"),
        "changes afterwards",
    );
}

#[test]
fn a_bound_on_a_whole_grid_is_refused() {
    let block =
        "transformed parameters {\n real<upper=2> total = sum(to_array_1d(grid)); // here\n}";
    assert_refused(
        &format!("{PARAMETERS}\n{block}\nmodel {{ z ~ bernoulli(p); }}"),
        "the bound of `total` restricts the sum",
    );
}

#[test]
fn a_model_past_a_limit_is_refused() {
    let steps: String = (1..200).map(|step| format!("real a{step} = a{};", step - 1)).collect();
    let model = format!(
        "model {{ real a0 = s; {steps}\n real last = a199; // here\n x ~ normal(last, 1); }}"
    );
    assert_refused(&format!("{PARAMETERS}\n{model}"), "more than 200 variables");
    let long = format!("{PARAMETERS}\nmodel {{ // here\n{}}}", " ".repeat(100_000));
    assert_refused(&long, "100000 bytes");
}
