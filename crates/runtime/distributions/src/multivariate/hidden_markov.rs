//! Hidden Markov models, by the scaled forward and backward recursions.

use stan_autodiff::{Backward, Fault, Forward, Real, call_with};
use stan_linalg::{add_multiple, dot};
use stan_value::matrix::{About, Matrix, check};
use stan_value::{Registry, Value};

use crate::multivariate::categories::draw_category;
use crate::multivariate::{Arguments, Declarations, add_generator, values};

pub fn register(registry: &mut Registry) {
    registry.add("hmm_marginal", |arguments, _| {
        let (sizes, inputs) = read(Arguments(arguments, Declarations::default()))?;
        let forward = move |call: Forward<'_>| {
            call.outputs[0] = sizes.filter(call.inputs, &mut call.memory.numbers);
            Ok(())
        };
        let backward = move |call: Backward<'_>| {
            let seed = call.output_adjoints[0];
            sizes.smooth(call.inputs, &call.memory.numbers, seed, call.input_adjoints);
        };
        Ok(call_with(&inputs, 1, forward, backward)?[0].into())
    });
    // The probabilities are the marginal's derivatives by the log densities. As in Stan, they
    // have no gradient themselves.
    registry.add("hmm_hidden_state_prob", |arguments, _| {
        let (sizes, inputs) = read(Arguments(arguments, Declarations::default()))?;
        let forward = move |call: Forward<'_>| {
            let mut gradient = vec![0.0; call.inputs.len()];
            require_possible(sizes.filter(call.inputs, &mut call.memory.numbers))?;
            sizes.smooth(call.inputs, &call.memory.numbers, 1.0, &mut gradient);
            call.outputs.copy_from_slice(&gradient[..sizes.cells()]);
            Ok(())
        };
        let probabilities = call_with(&inputs, sizes.cells(), forward, |_| {})?;
        Ok(Value::matrix(Matrix::new(sizes.states, sizes.times, probabilities)))
    });
    add_generator(registry, "hmm_latent_rng", |arguments, rng| {
        let (sizes, inputs) = read(arguments)?;
        let (inputs, mut filtered, n) = (values(&inputs), Vec::new(), sizes.states);
        require_possible(sizes.filter(&inputs, &mut filtered))?;
        let (_, transitions, _) = sizes.split(&inputs);
        let (mut path, mut onward) = (vec![0; sizes.times], &vec![1.0; n][..]);
        for (state, here) in path.iter_mut().zip(filtered.chunks(2 * n)).rev() {
            let weights = here.iter().zip(onward).map(|(weight, chance)| (weight * chance).into());
            *state = draw_category(weights.collect(), rng).value() as usize - 1;
            onward = &transitions[*state * n..][..n];
        }
        Ok(Value::array(path.into_iter().map(|state| state as i32 + 1)))
    });
}

#[derive(Clone, Copy)]
struct Sizes {
    states: usize,
    times: usize,
}

/// The log densities, the transition matrix and the initial probabilities, end to end.
fn read(arguments: Arguments<'_>) -> Result<(Sizes, Vec<Real>), Fault> {
    let sizes = Sizes { states: arguments.matrix(0).rows, times: arguments.matrix(0).columns };
    let states = (sizes.states, "rows of log densities");
    arguments.require_order(1, states)?;
    arguments.require_one_each(2, states)?;
    arguments.require_simplexes(2)?;
    for row in 0..sizes.states {
        let is_simplex = check::simplex(&arguments.matrix(1).row(row));
        check::within("row", row, is_simplex).about("transition matrix", 1)?;
    }
    Ok((sizes, [0, 1, 2].map(|position| arguments.vector(position)).concat()))
}

fn require_possible(log_marginal: f64) -> Result<(), Fault> {
    if log_marginal.is_finite() {
        return Ok(());
    }
    Err(Fault::domain("no sequence of states has a positive, finite density").at_argument(0))
}

impl Sizes {
    fn cells(self) -> usize {
        self.states * self.times
    }

    fn split(self, inputs: &[f64]) -> (&[f64], &[f64], &[f64]) {
        let (log_densities, rest) = inputs.split_at(self.cells());
        let (transitions, initial) = rest.split_at(self.states * self.states);
        (log_densities, transitions, initial)
    }

    /// Returns the log marginal. For each time, `filtered` gets the states' probabilities given the
    /// observations so far, and then the factors by which that time's observation changed them.
    fn filter(self, inputs: &[f64], filtered: &mut Vec<f64>) -> f64 {
        let n = self.states;
        let (log_densities, transitions, initial) = self.split(inputs);
        filtered.clear();
        filtered.resize(2 * self.cells(), 0.0);
        let (mut predicted, mut log_marginal) = (initial.to_vec(), 0.0);
        for (here, logs) in filtered.chunks_exact_mut(2 * n).zip(log_densities.chunks_exact(n)) {
            let (probabilities, factors) = here.split_at_mut(n);
            // A state that cannot be reached must not set the scale.
            let reached = (0..n).filter(|&k| predicted[k] > 0.0);
            let scale = reached.clone().fold(f64::MIN, |scale, k| logs[k].max(scale));
            reached.for_each(|k| factors[k] = (logs[k] - scale).exp());
            let total = dot(factors, &predicted);
            log_marginal += scale + total.ln();
            if !(total > 0.0) {
                break;
            }
            for k in 0..n {
                factors[k] /= total;
                probabilities[k] = predicted[k] * factors[k];
            }
            for (chance, into) in predicted.iter_mut().zip(transitions.chunks_exact(n)) {
                *chance = dot(into, probabilities);
            }
        }
        log_marginal
    }

    /// Fills `gradient`, which starts as zeros, with `seed` times the log marginal's.
    fn smooth(self, inputs: &[f64], filtered: &[f64], seed: f64, gradient: &mut [f64]) {
        let n = self.states;
        let (_, transitions, _) = self.split(inputs);
        let (by_logs, rest) = gradient.split_at_mut(self.cells());
        // The derivative by the next time's predicted probabilities ends as that by the initial ones.
        let (by_transitions, by_predicted) = rest.split_at_mut(n * n);
        let mut future = vec![seed; n];
        for (time, here) in filtered.chunks_exact(2 * n).enumerate().rev() {
            let (probabilities, factors) = here.split_at(n);
            if time + 1 < self.times {
                future.fill(0.0);
                for k in 0..n {
                    add_multiple(&mut future, by_predicted[k], &transitions[k * n..][..n]);
                    add_multiple(&mut by_transitions[k * n..][..n], by_predicted[k], probabilities);
                }
            }
            for k in 0..n {
                by_logs[time * n + k] = probabilities[k] * future[k];
                by_predicted[k] = factors[k] * future[k];
            }
        }
    }
}
