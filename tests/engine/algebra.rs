//! Matrix algebra that a plan does in its own way.

use super::obstacles::planned;

const SETUP: &str =
    "matrix[20, 20] S = add_diag(gp_exp_quad_cov(to_array_1d(a[1:20]), 1, exp(b)), 1);
    matrix[20, 4] x = to_matrix(a, 20, 4);";

#[test]
fn one_matrix_is_applied_to_all_the_vectors_of_a_loop_at_once() {
    for (statement, calls) in [
        ("x[, n] ~ multi_normal(rep_vector(b, 20), S);", 2),
        ("x[, n] ~ multi_normal_prec(rep_vector(b, 20), S);", 2),
        ("x[, n] ~ multi_normal(rep_vector(0, 20), n % 2 ? S : 2 * S);", 4),
        ("target += -dot_self(S * (n > 2 ? x[, n] : rep_vector(n, 20)));", 1),
    ] {
        let plans = planned("", &format!("{SETUP} for (n in 1:4) {statement}")).describe_plans();
        let counts =
            plans.lines().filter_map(|line| line.strip_suffix(" calls")?.rsplit(' ').next());
        let in_both_directions: usize = counts.map(|count| count.parse::<usize>().unwrap()).sum();
        assert_eq!(in_both_directions, 2 * calls, "{statement}\n{plans}");
    }
}

#[test]
fn a_recurrence_applies_its_matrix_step_by_step() {
    let recurrence =
        "vector[20] v = x[, 1]; for (n in 1:4) v = 0.1 * S * v + x[, n]; v ~ normal(0, 1);";
    planned("", &format!("{SETUP} {recurrence}"));
}

#[test]
fn a_softmax_needs_no_check_of_its_shares() {
    let statement = "for (n in 1:20) (1 + n % 4) ~ categorical(softmax(cumulative_sum(a[4 * n - 3:4 * n] - b)));";
    planned("", statement);
    // Shares that only look like a softmax's are still checked.
    planned("", "vector[3] w = exp(a[1:3]); if (b > 0) 1 ~ categorical(w * (1 / sum(w[1:2])));");
}
