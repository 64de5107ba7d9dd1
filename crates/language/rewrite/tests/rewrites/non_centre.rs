//! Where non-centring is offered, and where it is refused.

use stan_diagnostics::{Span, TextRange};

use super::{check, with_data};

/// If the rewrite is offered at the model's last `~`, the message of any refusal.
fn refusal(declaration: &str, model: &str) -> Option<Option<String>> {
    let program = with_data(&format!(
        "parameters {{ real<lower=0> tau; real mu; {declaration}; }}
         model {{ tau ~ exponential(1); {model} }}"
    ));
    let checked = check(&program);
    let place = Span::new(checked.root, TextRange::empty((program.rfind('~')? as u32).into()));
    let rewrite = stan_rewrite::non_centre(&checked.program, &checked.sources, place)?;
    Some(rewrite.edits.err().map(|refusal| refusal.message))
}

#[test]
fn a_prior_that_cannot_be_moved_is_refused() {
    for (declaration, model, reason) in [
        ("vector<lower=0>[S] theta", "theta ~ normal(mu, tau);", "constraint"),
        ("vector[S] theta", "for (i in 2:S) theta[i] ~ normal(theta[i - 1], tau);", "exactly once"),
        ("vector[S] theta", "if (K > 1) theta ~ normal(mu, tau);", "exactly once"),
        ("vector[S] theta", "for (i in 1:S) theta ~ normal(mu, tau);", "exactly once"),
        ("real theta", "theta ~ normal(x, tau);", "exactly once"),
        ("vector[S] theta", "theta ~ normal(0, mu);", "no lower bound"),
        ("vector[S] theta", "theta ~ normal(mean(theta), tau);", "its own location"),
        ("real theta; real<lower=theta> above", "theta ~ normal(mu, tau);", "`above`"),
    ] {
        let refusal = refusal(declaration, model).expect("it is offered").expect("it is refused");
        assert!(refusal.contains(reason), "{model}: {refusal}");
    }
}

#[test]
fn nothing_is_offered_for_data_or_a_fixed_scale() {
    for model in ["w ~ normal(theta, tau);", "theta ~ normal(mu, 2);", "theta ~ gamma(mu, tau);"] {
        assert_eq!(refusal("real theta", model), None);
    }
}
