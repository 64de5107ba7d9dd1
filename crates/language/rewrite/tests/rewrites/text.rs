//! The new program's comments and shape, and the way back from it to the user's text.

use stan_dataflow::statements::for_each_part;
use stan_program::{BlockKind, ExprKind};

use super::{check, marginalize, with_data};

const COMMENTED: &str = "parameters {
  real<lower=0, upper=1> p, psi; // chances
  // The truth,
  /* unseen. */
  array[S] /* sites */ int<lower=0, // empty
                           upper=1> z; /* occupied? */
  int<lower=0, upper=1> a, // first
                        b; // second
}
transformed parameters {
  real odds = psi / (1 - psi); // stays
  // Moves.
  vector[S] mu = p * to_vector(z);
}
model {
  p ~ beta(2, 2); // weak

  // The sites.
  for (i in 1:S /* all */) {
    z[i] ~ bernoulli(psi /* shared */); // state
    // Observation.
    seen[i] ~ binomial(K, mu[i]);
  }
}
";

#[test]
fn every_comment_is_kept_once() {
    let rewritten = marginalize(&with_data(COMMENTED)).unwrap();
    let comments = stan_syntax::tokenize(COMMENTED).filter(|(kind, _)| kind.is_comment());
    for comment in comments.map(|(_, range)| &COMMENTED[range]) {
        assert_eq!(rewritten.matches(comment).count(), 1, "{comment} in {rewritten}");
    }
    let (_, generated) = rewritten.split_once("generated quantities").unwrap();
    for moved in ["The truth", "unseen", "sites */", "empty", "occupied?", "first", "second"] {
        assert!(generated.contains(moved), "{moved} in {rewritten}");
    }
}

#[test]
fn a_change_point_has_no_loop_over_states_inside_the_loop_over_time() {
    let parameters = "parameters { real<lower=0> a, b; int<lower=1, upper=T> s; }";
    for rest in [
        "model { for (t in 1:T) if (t <= s) events[t] ~ poisson(a); else events[t] ~ poisson(b); }",
        "model { events[:s] ~ poisson(a); target += poisson_lpmf(events[s + 1:] | b) + log(a); }",
        "model { head(events, s - 1) ~ poisson(a); tail(events, T - s + 1) ~ poisson(b); }",
        "transformed parameters {
           vector<lower=0>[T] rate;
           for (t in 1:s) rate[t] = a;
           for (t in s + 1:T) rate[t] = b;
         }
         model { events ~ poisson(rate); }",
    ] {
        let rewritten = marginalize(&with_data(&format!("{parameters}\n{rest}"))).unwrap();
        assert!(!rewritten.contains("for (s_value"), "{rewritten}");
    }
}

#[test]
fn a_translation_has_the_users_spans_and_names() {
    let own = check(&with_data(COMMENTED));
    let translation =
        stan_rewrite::sum_out(&own.program, &own.sources, own.root).unwrap().translation;
    let checked = check(&translation.text);
    let program = translation.relocate(&checked.program, checked.root);
    let mut calls = Vec::new();
    for stmt in program.body(BlockKind::Model) {
        for_each_part(stmt, &mut |_, part| {
            if let ExprKind::Variable(variable) = part.kind {
                assert!(!program[variable].name.contains('_'), "{}", program[variable].name);
            }
            if let Some((name, arguments)) = program.called_density(part) {
                calls.push(format!("{name} of {}", own.sources.text(arguments[0].span)));
            }
        });
    }
    assert_eq!(calls, ["beta of p", "bernoulli of z[i]", "binomial of seen[i]"]);
}

#[test]
fn a_function_passed_to_reduce_sum_keeps_lupmf_unless_it_is_given_a_state() {
    let program = "functions {
      real part_lpmf(array[] int y, int first, int last, real rate) {
        return poisson_lupmf(y | rate);
      }
    }
    parameters { real<lower=0> rate; int<lower=0, upper=1> z; }
    model {
      target += reduce_sum(part_lupmf, seen, 1, rate);
      target += reduce_sum(part_lupmf, events, 1, rate + z);
    }";
    let rewritten = marginalize(&with_data(program)).unwrap();
    assert!(rewritten.contains("reduce_sum(part_lupmf, seen,"), "{rewritten}");
    // What `_lupmf` drops could differ between the states.
    assert_eq!(rewritten.matches("reduce_sum(part_lpmf, events,").count(), 2, "{rewritten}");
}
