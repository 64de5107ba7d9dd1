//! Random loops and guards, against running them for every small size.

use crate::support::Checked;

const NAMES: [&str; 4] = ["N", "K", "i", "j"];
type Values = [i64; 4];

struct Random(u64);

impl Random {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }

    /// A sum over the first `names` names.
    fn sum(&mut self, names: usize) -> Sum {
        let mut sum = Sum { times: [0; 4], constant: [0, 0, 0, 1, 1, -1, 2][self.below(7)] };
        for times in [1, [0, 0, 0, 1, -1][self.below(5)]] {
            sum.times[self.below(names)] += times;
        }
        sum
    }
}

struct Sum {
    times: Values,
    constant: i64,
}

impl Sum {
    fn at(&self, values: Values) -> i64 {
        self.constant
            + self.times.iter().zip(values).map(|(times, value)| times * value).sum::<i64>()
    }

    fn text(&self) -> String {
        let terms = self.times.iter().zip(NAMES).filter(|(times, _)| **times != 0);
        let terms: String = terms.map(|(times, name)| format!("{times} * {name} + ")).collect();
        format!("({terms}{})", self.constant)
    }
}

/// A reported failure happens for all data with which the statement runs at all.
#[test]
fn a_failure_is_never_claimed_for_a_program_that_runs() {
    let (mut random, mut claimed) = (Random(1), 0);
    for _ in 0..1000 {
        let [size, outer_end, inner_start, inner_end, left, right, index] =
            [2, 2, 3, 3, 4, 4, 4].map(|names| random.sum(names));
        let operator = ["<", "<=", "==", "!=", ">", "* 0 == 0 *"][random.below(6)];
        let source = format!(
            "data {{ int<lower=0> N; int<lower=0> K; vector[{}] y; }}
             model {{ for (i in 1:{}) for (j in {}:{}) if ({} {operator} {}) print(y[{}]); }}",
            size.text(),
            outer_end.text(),
            inner_start.text(),
            inner_end.text(),
            left.text(),
            right.text(),
            index.text()
        );
        let is_claim = |found: &stan_diagnostics::Diagnostic| {
            found.code.name == "index-out-of-range"
                && found.help.as_ref().is_none_or(|help| !help.contains("more than"))
        };
        if !Checked::new(&source).diagnostics().iter().any(is_claim) {
            continue;
        }
        claimed += 1;
        for (n, k) in (0..7).flat_map(|n| (0..7).map(move |k| (n, k))) {
            let passes = (1..=outer_end.at([n, k, 0, 0])).flat_map(|i| {
                (inner_start.at([n, k, i, 0])..=inner_end.at([n, k, i, 0]))
                    .map(move |j| [n, k, i, j])
            });
            let holds = |&at: &Values| match (left.at(at), right.at(at)) {
                (a, b) if a < b => !["==", ">"].contains(&operator),
                (a, b) if a > b => !["<", "<=", "=="].contains(&operator),
                _ => !["<", "!=", ">"].contains(&operator),
            };
            let indices: Vec<i64> = passes.filter(holds).map(|at| index.at(at)).collect();
            let fails = indices.iter().any(|index| !(1..=size.at([n, k, 0, 0])).contains(index));
            assert!(fails || indices.is_empty(), "runs with N = {n}, K = {k}: {source}");
        }
    }
    assert!(claimed > 100, "only {claimed} programs were found to fail");
}
