//! Indexing, assignment and control flow, against answers worked out from the Reference Manual.

use super::log_density;
use crate::support::{Folder, number};

/// What transformed data prints, with `;` between lines.
pub fn printed(functions: &str, body: &str) -> String {
    let source = format!("functions {{ {functions} }} transformed data {{ {body} }}");
    let output = Folder::with(&[("model.stan", &source), ("at.json", "[]")]).call(&[
        "log-density",
        "model.stan",
        "--at",
        "at.json",
    ]);
    let lines = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{lines}");
    lines.lines().filter_map(|line| line.strip_prefix('>')).collect::<Vec<_>>().join(";")
}

/// The log density and gradient at one point, which the plan and the evaluator must share.
fn assert_density(source: &str, point: &[f64], wanted: f64, slopes: &[f64]) {
    for flags in [&[][..], &["--evaluator"]] {
        let (status, report) = log_density(source, "{}", &format!("[{point:?}]"), flags);
        assert_eq!(status, 0, "{report}");
        let answer = &report["points"][0];
        let got: Vec<f64> = [&answer["log_density"]]
            .into_iter()
            .chain(answer["gradient"].as_array().unwrap())
            .map(number)
            .collect();
        let is_close = |(got, want): (&f64, &f64)| got == want || (got - want).abs() < 1e-12;
        assert!(
            got.iter().zip([wanted].iter().chain(slopes)).all(is_close),
            "{got:?} for {wanted} {slopes:?} with {flags:?}"
        );
    }
}

#[test]
fn indices_select_rows_columns_and_ranges() {
    let body = r#"
        matrix[2, 3] m = [[1, 2, 3], [4, 5, 6]];
        array[2] vector[3] a = {[1, 2, 3]', [4, 5, 6]'};
        print(">", m[2], m[:, 3], m[{2, 1}, 2:], m[1, {3, 3}], m[2, 1]);
        print(">", a[:, 2], a[2, :2], a[{2}][1][3], a[1][4:3], size(a[3:]));"#;
    assert_eq!(printed("", body), "[4,5,6][3,6][[5,6],[2,3]][3,3]4;[2,5][4,5]6[]0");
}

#[test]
fn reals_print_as_printf_would() {
    let body = r#"print(">", {1e6, 999999.5, 123456.7, 1e-4, -1.25e-5, 1e100, 0, not_a_number(), log(0)});"#;
    assert_eq!(printed("", body), "[1e+06,1e+06,123457,0.0001,-1.25e-05,1e+100,0,nan,-inf]");
}

#[test]
fn assignment_copies_and_reads_before_it_writes() {
    let body = r#"
        vector[3] v = [1, 2, 3]';
        vector[3] w = v;
        matrix[2, 2] m = rep_matrix(0, 2, 2);
        array[2] tuple(int, array[2] real) t = {(1, {1, 2}), (2, {3, 4})};
        int i; real x;
        v[{2, 3}] = v[1:2];
        m[:, 2] = [7, 8]';
        m[1] += [1, 1];
        t[2].2[1] *= 10;
        (i, x) = (t[2].1, t[2].2[1]);
        print(">", v, w, m, i, " ", x);"#;
    assert_eq!(printed("", body), "[1,1,2][1,2,3][[1,8],[0,8]]2 30");
}

#[test]
fn loops_calls_and_integer_arithmetic() {
    let functions =
        "int fibonacci(int n) { if (n < 2) return n; return fibonacci(n - 1) + fibonacci(n - 2); }
        real twice(real x) { return 2 * x; } real twice(vector x) { return 2 * sum(x); }";
    let body = r#"
        int total = 0;
        for (x in [[1, 2], [3, 4]]) print(">", x);
        for (i in 1:10) { if (i % 2) continue; if (i > 6) break; total += i; }
        while (total < 100) total *= 3;
        print(">", total, " ", fibonacci(10), " ", -7 %/% 2, " ", -7 % 2, " ", 2 ^ -1, " ", twice(1), " ", twice([1, 2]'));
        print(">", 0 && 1 %/% 0, 1 || 1 %/% 0, !2.5, (1 + 2i) * 1i);"#;
    assert_eq!(printed(functions, body), "1;2;3;4;108 55 -3 -1 0.5 2 6;010(-2,1)");
}

#[test]
fn branches_on_parameters_hold_on_both_sides() {
    let source = "
        functions {
          real kink(real x) { if (x > 0) return log(x); if (x < -2) reject(\"far\"); return x * x; }
          real halved(real x) { real y = abs(x); while (y > 1) y /= 2; return y; }
        }
        parameters { real a; }
        model { int k = 0; if (a > 1) k = 2; target += kink(a) + halved(a) + k * a; }";
    assert_density(source, &[3.0], 3.0_f64.ln() + 0.75 + 6.0, &[1.0 / 3.0 + 0.25 + 2.0]);
    assert_density(source, &[-1.5], 2.25 + 0.75, &[-3.0 - 0.5]);
    let (status, report) = log_density(source, "{}", "[[-2.5]]", &[]);
    assert_eq!((status, report["diagnostics"].to_string().contains("rejected: far")), (1, true));
}

#[test]
fn a_parameter_can_choose_an_index() {
    let source =
        "parameters { real a; } model { vector[2] v = [a, 3 * a]'; target += v[1 + (a > 0)]; }";
    assert_density(source, &[2.0], 6.0, &[3.0]);
    assert_density(source, &[-2.0], -2.0, &[1.0]);
}

#[test]
fn array_expressions_may_be_ragged() {
    let source = "functions { real weigh(array[] vector parts) { return sum(parts[1]) + 2 * sum(parts[2]); } }
        parameters { real a; real b; }
        model { target += weigh(a > 0 ? {[a]', [a, b]'} : {[b]', [2 * b, 1]'}); }";
    assert_density(source, &[1.0, 2.0], 7.0, &[3.0, 2.0]);
    assert_density(source, &[-1.0, 2.0], 12.0, &[0.0, 5.0]);
    let source = r#"functions { array[] vector parts(real a) { print(a); return {[a]', [a, 2 * a]'}; } }
        parameters { real a; } model { target += parts(a)[2]; }"#;
    assert_density(source, &[2.0], 6.0, &[3.0]);
}

#[test]
fn a_call_that_one_branch_skips_is_still_made_after_it() {
    let source = "parameters { real a; real b; } model {
        matrix[7, 7] m = add_diag(rep_matrix(exp(b), 7, 7), 1);
        if (a > 0) target += cholesky_decompose(m)[1, 1] ^ 2;
        target += cholesky_decompose(m)[1, 1] ^ 2; }";
    assert_density(source, &[1.0, 0.0], 4.0, &[0.0, 2.0]);
    assert_density(source, &[-1.0, 0.0], 2.0, &[0.0, 1.0]);
}

#[test]
fn dropped_constants_do_not_depend_on_the_point() {
    let source = "parameters { real a; } model { real mean = a > 0 ? a : 0; 2 ~ normal(mean, 1); }";
    assert_density(source, &[1.0], -0.5, &[1.0]);
    assert_density(source, &[-1.0], -2.0, &[0.0]);
}

#[test]
fn truncation_normalises_each_outcome() {
    let source = "parameters { real rate; } model { [1.0, 2.0] ~ exponential(rate) T[0.5, ]; }";
    assert_density(source, &[2.0], 2.0 * 2.0_f64.ln() - 4.0, &[-1.0]);
    // The counts 1 and 2 have odds of 2 to the rate.
    let source = "parameters { real rate; } model { 1 ~ poisson(rate) T[1, 2]; }";
    assert_density(source, &[3.0], 0.4_f64.ln(), &[-0.2]);
    assert_density(
        "parameters { real a; } model { a ~ normal(0, 1) T[0, ]; }",
        &[-1.0],
        f64::NEG_INFINITY,
        &[],
    );
}

#[test]
fn jacobian_and_target_accumulate() {
    let source = "
        functions { real positive_jacobian(real x) { jacobian += x; return exp(x); } }
        parameters { real a; } transformed parameters { real b = positive_jacobian(a); }
        model { target += -b; target += target(); }";
    assert_density(source, &[1.0], 2.0 * (1.0 - 1.0_f64.exp()), &[2.0 * (1.0 - 1.0_f64.exp())]);
}
