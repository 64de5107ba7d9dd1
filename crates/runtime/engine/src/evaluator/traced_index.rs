//! Indices that vary with the point, as in the backward pass of Viterbi's algorithm.
//!
//! A trace reads or writes every position that such an index could name, each under the condition
//! that it does.

use stan_autodiff::Real;
use stan_value::Value;

use super::Evaluator;
use super::assign::sizes;
use super::index::{OutOfRange, Selector, select};

/// With more positions than this, the evaluator is quicker than trying them all.
const MOST_CASES: usize = 64;

/// Plain selectors for each position, with the condition under which it is the one.
pub(super) fn cases(container: &Value, selectors: &[Selector]) -> Vec<(Real, Vec<Selector>)> {
    let sizes = sizes(container);
    let mut cases = vec![(Real::ONE, selectors.to_vec())];
    for (position, selector) in selectors.iter().enumerate() {
        let &Selector::Traced(index) = selector else { continue };
        let size = sizes.get(position).copied().filter(|&size| size * cases.len() <= MOST_CASES);
        let choices: Vec<(Real, i32)> =
            match size.filter(|&size| size > 0 && index.usually_within(1.0, size as f64)) {
                Some(size) => (1..=size as i32)
                    .map(|choice| (index.equals(f64::from(choice)), choice))
                    .collect(),
                None => vec![(Real::ONE, index.value() as i32)],
            };
        let refine = |(outer, selectors): &(Real, Vec<Selector>),
                      &(condition, choice): &(Real, i32)| {
            let mut selectors = selectors.clone();
            selectors[position] = Selector::One(choice);
            (outer.select(condition, 0.0), selectors)
        };
        cases = cases
            .iter()
            .flat_map(|case| choices.iter().map(move |choice| refine(case, choice)))
            .collect();
    }
    cases
}

impl Evaluator<'_> {
    #[inline]
    pub(super) fn has_traced_index(&self, selectors: &[Selector]) -> bool {
        self.has_traced_ints
            && selectors.iter().any(|selector| matches!(selector, Selector::Traced(_)))
    }

    pub(super) fn select_traced(
        &mut self,
        container: &Value,
        selectors: &[Selector],
    ) -> Result<Value, OutOfRange> {
        let cases = cases(container, selectors);
        cases[1..].iter().try_fold(
            select(container, &cases[0].1)?,
            |chosen, (condition, selectors)| {
                Ok(self.merge(*condition, &select(container, selectors)?, &chosen))
            },
        )
    }
}
