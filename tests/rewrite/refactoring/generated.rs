//! On generated programs, each refactoring keeps the log density, the rejected points and the draws.

use std::collections::{BTreeMap, HashSet};

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::json;
use stan_diagnostics::TextRange;
use stan_engine::{Rng, Settings, Terms};

use super::Source;
use crate::engine::folding::model;
use crate::support::agrees;

const PROGRAM: &str = "functions {
  real root(real x) { if (x < 0) reject(x); return sqrt(x); }
  real blur_lpdf(real y, real mean, real scale) { return normal_lupdf(y | mean, scale); }
}
data {
  int<lower=0> N; real d; vector[N] x, w; array[N] real t; matrix[N, 2] X;
  array[N] int<lower=1, upper=2> g; array[N] int<lower=0, upper=1> y;
}
parameters { real a; real<lower=0> s; vector[2] b; vector[N] u; }
transformed parameters {
  real shift = @C;
  vector[N] v = u;
  for (n in @R) @A
}
model {
  real carry = @C;
  real once = @C;
  @S
  @S
  @S
  a ~ normal(tanh(carry) * shift - once ^ 2 + sum(tanh(v)), 3);
}
generated quantities {
  vector[N] z = w;
  for (n in @R) z[n] = @E;
}
";

/// What `@` and a letter may stand for. The first few of each kind hold no more of their own kind.
#[rustfmt::skip]
const GRAMMAR: &[(char, usize, &[&str])] = &[
    ('R', 4, &["1:N", "1:N", "2:N", "1:(N - 1)"]),
    // The same in all passes of a loop.
    ('C', 7, &["a", "s", "d", "2", "N", "b[2]", "a > 0", "(@C) - (@C)", "(@C) * (@C)", "(@C) / 3",
        "-(@C)", "exp(d) * (@C)", "root(@C)", "(d > 0 ? root(d) : (@C))", "(@C) ^ 2"]),
    ('E', 12, &["x[n]", "t[n]", "u[n]", "y[n]", "g[n]", "b[g[n]]", "X[n] * b", "X[n, 2]", "log(w[n])",
        "x[N + 1 - n]", "a", "(@C)", "@E + @E", "@E - (@E)", "(@E) * (@E)", "(@E) / (1 + w[n])",
        "(@E) / g[n]", "-(@E)", "(@E) ^ 2", "tanh(@E)", "fmax(@E, @E)", "(x[n] > 0 ? root(x[n]) : @E)"]),
    ('A', 5, &["v[n] = @E;", "v[n] += @E;", "v[n] *= @E;", "v[n] = v[max(1, n - 1)] + @E;",
        "{ real e = @E; v[n] = e * e; }"]),
    ('T', 13, &["x[n] ~ normal(@E, s);", "t[n] ~ normal(@E, w[n]);", "u[n] ~ normal(@C, sqrt(w[n]));",
        "y[n] ~ bernoulli_logit(@E);", "target += poisson_log_lpmf(g[n] | tanh(@E));",
        "w[n] ~ normal(tanh(@E), s) T[0, ];", "target += @E;", "carry += @E;", "carry = tanh(carry + @E);",
        "x[n] ~ blur(@E, exp(d));", "x[n] ~ normal(u[n], d);", "target += -normal_lupdf(@E | 0, exp(d));",
        "if (u[n] > 0) x[n] ~ normal(a, sqrt(w[n]));",
        "{ real m = @E; t[n] ~ normal(m, s); }", "{ @T @T }", "if (x[n] > 0) { @T } else @T",
        "{ if (x[n] < 0) continue; target += root(x[n]) * (@E); }"]),
    ('S', 7, &["for (n in @R) @T", "for (n in @R) @T", "for (n in @R) {\n    @T // Why\n  }",
        "x ~ normal(a + log(w) * (@C), s);", "carry = carry * (@C);",
        "{ real k = @C; carry = a; if (a > 0) target += k / 2; }",
        "{ vector[N] m = X * b; m += @C; t ~ normal(m, s); }"]),
];

fn expand(rng: &mut Rng, pattern: &str, depth: u32) -> String {
    let mut pieces = pattern.split('@');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (_, simple, all) = GRAMMAR.iter().find(|rule| piece.starts_with(rule.0)).unwrap();
        let choice = all[..if depth == 0 { *simple } else { all.len() }].choose(rng).unwrap();
        text += &expand(rng, choice, depth.saturating_sub(1));
        text += &piece[1..];
    }
    text
}

fn data(rng: &mut Rng) -> String {
    let n = *[0, 1, 4, 4, 4].choose(rng).unwrap();
    let mut reals =
        |count, least: f64| Vec::from_iter((0..count).map(|_| rng.random_range(least..1.5)));
    let (d, x, w, t) = (reals(1, -0.5)[0], reals(n, -1.5), reals(n, 0.1), reals(n, -1.5));
    let rows = Vec::from_iter((0..n).map(|_| reals(2, -1.5)));
    let [g, y] =
        [1, 0].map(|least| Vec::from_iter((0..n).map(|_| rng.random_range(least..least + 2))));
    json!({"N": n, "d": d, "x": x, "w": w, "t": t, "X": rows, "g": g, "y": y}).to_string()
}

/// Named numbers at each of four points. A point that is rejected has none.
fn answers(program: &str, data: &str) -> Vec<BTreeMap<String, f64>> {
    let sampled = model(program, data, None);
    let terms = Terms { constants: true, ..Terms::default() };
    let whole = sampled.with_settings(Settings { terms, ..Settings::default() });
    let (mut rng, mut first) = (Rng::seed_from_u64(1), None);
    let at_point = |_| {
        let point = Vec::from_iter((0..whole.dimension()).map(|_| rng.random_range(-0.6..1.2)));
        let (mut gradient, mut values) = (point.clone(), vec![0.0; whole.column_count()]);
        let log_density =
            whole.worker().log_density(&point, &mut gradient).ok().filter(|it| it.is_finite())?;
        // `~` may drop other constants than before, but nothing that differs between points.
        let kept = sampled.worker().log_density(&point, &mut gradient).ok()?;
        let rise = kept - *first.get_or_insert(kept);
        whole.worker().values(&point, &mut Rng::seed_from_u64(1), &mut values).unwrap();
        let columns = whole.columns().into_iter().map(|column| column.name).zip(values);
        let slopes =
            gradient.into_iter().enumerate().map(|(axis, slope)| (format!("d{axis}"), slope));
        let densities = [("log density".to_owned(), log_density), ("rise".to_owned(), rise)];
        Some(columns.chain(slopes).chain(densities).collect())
    };
    (0..4).map(at_point).map(Option::unwrap_or_default).collect()
}

/// Each statement, each expression, and a cursor before each of them and on each declared name.
fn selections(source: &Source) -> Vec<TextRange> {
    let program = source.analysis.program();
    let mut spans = Vec::from_iter(program.variables.iter().map(|variable| variable.span));
    program.walk(&mut |stmt| {
        spans.push(stmt.span);
        stmt.for_each_expression(&mut |expr| expr.walk(&mut |part| spans.push(part.span)));
    });
    spans.iter().flat_map(|span| [span.range, TextRange::empty(span.range.start())]).collect()
}

#[test]
fn each_refactoring_keeps_the_log_density() {
    const KINDS: [&str; 6] = [
        "Vectorise",
        "Move",
        "Extract into the variable",
        "Extract into the function",
        "Inline",
        "Write",
    ];
    let programs = std::env::var("STAN_PROGRAMS").map_or(20, |count| count.parse().unwrap());
    let mut at_valid_points = BTreeMap::from(KINDS.map(|kind| (kind, 0)));
    for seed in 0..programs {
        let mut rng = Rng::seed_from_u64(seed);
        let (source, data) = (Source::new(&expand(&mut rng, PROGRAM, 3)), data(&mut rng));
        let before = answers(&source.text, &data);
        let (mut selections, mut seen, mut tried) =
            (selections(&source), HashSet::new(), BTreeMap::new());
        selections.shuffle(&mut rng);
        for (title, edited) in selections.into_iter().take(80).flat_map(|each| source.offers(each))
        {
            let kind = KINDS.into_iter().find(|kind| title.starts_with(kind)).unwrap();
            let count = tried.entry(kind).or_insert(0);
            let Some(edited) =
                edited.ok().filter(|edited| *count < 3 && seen.insert(edited.clone()))
            else {
                continue;
            };
            *count += 1;
            let is_valid = before.iter().any(|point| !point.is_empty());
            // A model that is nowhere valid may now fail as it loads.
            if !is_valid && kind == "Move" {
                continue;
            }
            *at_valid_points.get_mut(kind).unwrap() += u64::from(is_valid);
            let case = format!("seed {seed}: {title}\n{}\n{edited}\n{data}", source.text);
            for (old, new) in before.iter().zip(answers(&edited, &data)) {
                assert_eq!(old.is_empty(), new.is_empty(), "only one rejects a point, with {case}");
                for (name, &value) in new.iter().filter(|(name, _)| old.contains_key(*name)) {
                    assert!(
                        agrees(value, old[name], 1e-9),
                        "{name} is {value}, not {}, with {case}",
                        old[name]
                    );
                }
            }
        }
    }
    assert!(at_valid_points.values().all(|&count| count > programs / 10), "{at_valid_points:?}");
}
