//! Priors and likelihoods, however they are written.

use stan_dataflow::Flow;

use crate::{names, program};

/// Each as `role entry subject ~ family(what its arguments read)`.
#[track_caller]
fn factors(functions: &str, model: &str) -> Vec<String> {
    let program = program(functions, model);
    let flow = Flow::of(&program);
    let described = flow.factors.iter().map(|factor| {
        let (density, frame) = (factor.density, factor.frame);
        let subject = names(&program, flow.subject(density.outcome, frame));
        let reads =
            names(&program, density.arguments.iter().flat_map(|each| flow.reads(each, frame)));
        format!(
            "{:?} {:?} {subject} ~ {}({reads})",
            flow.kind_of(factor),
            factor.entry,
            density.family
        )
    });
    described.collect()
}

#[test]
fn a_density_is_the_same_however_it_reaches_the_target() {
    let functions = "
        void prior_lp(real x, real scale) { x ~ normal(0, scale); }
        void outer_lp(real scale, real x) { real twice = 2 * scale; prior_lp(x, twice); }
        real shift_lp(real x, real scale) { target += normal_lpdf(x | 0, scale); return x + 1; }
        real log_prior(real x, real scale) { real lp = normal_lpdf(x | 0, scale); return lp; }
        void add_lp(real term) { target += term; }";
    for model in [
        "a ~ normal(0, s);",
        "target += normal_lupdf(a | 0, s);",
        "real copy = a; vector[1] lp; lp[1] = normal_lpdf(copy | 0, s); target += sum(lp);",
        "prior_lp(a, s);",
        "outer_lp(s, a);",
        "real z = shift_lp(a, s);",
        "target += log_prior(a, s);",
        "add_lp(normal_lpdf(a | 0, s));",
    ] {
        assert_eq!(factors(functions, model), ["Prior Added a ~ normal(s)"], "{model}");
    }
    assert!(factors(functions, "real lp = log_prior(a, s); print(lp);").is_empty());
}

#[test]
fn one_function_is_a_prior_in_one_call_and_a_likelihood_in_another() {
    assert_eq!(
        factors(
            "void near_lp(real x, real m) { x ~ cauchy(m, 1); }",
            "near_lp(a, b); near_lp(y[1], a); near_lp(guess, 0);"
        ),
        [
            "Prior Added a ~ cauchy(b)",
            "Likelihood Added y ~ cauchy(a)",
            "Constant Added guess ~ cauchy()"
        ]
    );
}

#[test]
fn partial_sums_and_own_densities_are_followed() {
    let functions = "
        real part(array[] real slice, int first, int last, real m) { return own_lpdf(slice | m); }
        real own_lpdf(array[] real x, real m) { return normal_lpdf(x | m, 1); }";
    assert_eq!(
        factors(functions, "target += reduce_sum(part, y, 1, a);"),
        ["Likelihood Added y ~ own(a)", "Likelihood Added y ~ normal(a)"]
    );
}

#[test]
fn mixtures_weights_and_residuals_are_told_apart() {
    assert_eq!(
        factors(
            "",
            "real first = normal_lpdf(a | 0, 1); target += log_sum_exp(first, 0);
             target += 2 * normal_lpdf(y | a, 1);
             vector[N] residual = v - exp(a); residual ~ normal(0, s);
             log(s) - guess ~ std_normal();"
        ),
        [
            "Prior Mixed a ~ normal()",
            "Likelihood Changed y ~ normal(a)",
            "Likelihood Added residual ~ normal(s)",
            "Prior Added  ~ std_normal()"
        ]
    );
}

#[test]
fn a_stored_density_is_one_factor_and_is_mixed_if_any_use_mixes_it() {
    let functions = "real halves(real p, real q) { return log_mix(0.5, p, q); }";
    for model in [
        "real lp = normal_lpdf(a | 0, 1); if (N > 1) target += lp; else target += log_sum_exp(lp, b);",
        "real lp = normal_lpdf(a | 0, 1); target += log(exp(lp) + 1);",
        "target += halves(normal_lpdf(a | 0, 1), b);",
        "real lp = normal_lpdf(a | 0, 1); lp = log_sum_exp(lp, b); target += lp;",
    ] {
        assert_eq!(factors(functions, model), ["Prior Mixed a ~ normal()"], "{model}");
    }
}

#[test]
fn priors_are_found_in_functions_and_formulas_but_not_in_likelihoods() {
    for (model, wanted) in [
        ("prior_lp(a); y ~ normal(b, s);", "a"),
        ("target += -square(b); target += -dot_self(v - a);", "b"),
        ("v - a ~ normal(0, 1); real t = log(s); t ~ normal(b, 1);", "s"),
    ] {
        let program = program("void prior_lp(real x) { x ~ std_normal(); }", model);
        assert_eq!(names(&program, Flow::of(&program).parameters_with_priors()), wanted, "{model}");
    }
}

#[test]
fn calls_that_double_at_each_level_are_cut_short_and_marked() {
    let level = |n: usize| format!("void f{n}_lp(real x) {{ f{0}_lp(x); f{0}_lp(x); }}", n + 1);
    let functions =
        String::from_iter((0..30).map(level)) + "void f30_lp(real x) { x ~ std_normal(); }";
    let program = program(&functions, "f0_lp(a); f0_lp(b);");
    let flow = Flow::of(&program);
    assert!(flow.terms.len() < 30_000 && flow.terms.last().unwrap().is_opaque);
    assert_eq!(names(&program, flow.parameters_with_priors()), "a b");
}
