//! Which upper bounds may cut off a count, and which belong to the model.

use super::{check, with_data};

/// The text of the ceilings of `n`, if it is a count.
fn ceilings(model: &str) -> Option<Vec<String>> {
    let checked = check(&with_data(&format!(
        "functions {{ real own_lpmf(int n, real rate) {{ return poisson_lpmf(n | rate); }} }}
         parameters {{ real<lower=0, upper=1> p; simplex[K + 1] q; int<lower=0, upper=K> n; }}
         model {{ {model} }}"
    )));
    let sum = stan_rewrite::sum_out(&checked.program, &checked.sources, checked.root).unwrap();
    let ceilings = sum.counts.first()?.ceilings.iter();
    Some(ceilings.map(|ceiling| checked.sources.text(ceiling.span).to_owned()).collect())
}

#[test]
fn a_bound_may_cut_a_distribution_without_end() {
    for model in [
        "n ~ poisson(p);",
        "n ~ poisson(p) T[1, ];",
        "target += neg_binomial_2_lpmf(n - 1 | p, 2);",
        "n ~ own(p);",
        "target += n * log(p) - lgamma(n + 1);",
        "seen ~ binomial(n, p);",
    ] {
        assert_eq!(ceilings(model), Some(Vec::new()), "{model}");
    }
}

#[test]
fn the_data_decide_where_a_distribution_ends_elsewhere() {
    for model in ["n ~ binomial(T, p);", "n ~ poisson(p) T[, T];", "n ~ discrete_range(0, T);"] {
        assert_eq!(ceilings(model), Some(vec!["T".to_owned()]), "{model}");
    }
}

#[test]
fn a_bound_that_belongs_to_the_model_cuts_nothing() {
    for model in [
        "n + 1 ~ categorical(q); seen ~ binomial(n, p);",
        "target += log(q[n + 1]); seen ~ binomial(n, p);",
        "n ~ binomial(K, p); seen ~ binomial(n, p);",
        "n ~ poisson(p) T[, K];",
        "for (t in 1:T) events[t] ~ poisson(t < n ? p : 1);",
    ] {
        assert_eq!(ceilings(model), None, "{model}");
    }
}
