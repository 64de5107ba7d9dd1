//! Taking the additions to the target apart, as far as they are sums.

use stan_autodiff::{Fault, Real};

use super::ledger::{Addend, Contents, Form, Ledger, OUTERMOST, Operand, PLAIN};
use super::reads::Reads;

/// A sum that is used twice is taken apart twice, which could take exponential time.
const STEPS_PER_ENTRY: usize = 64;
const LEAST_STEPS: usize = 1 << 20;

/// A number that is no sum, times its weight in the log density.
#[derive(Clone)]
pub(crate) struct Term {
    pub operand: Operand,
    pub weight: Real,
    pub is_subtracted: bool,
    pub contents: Contents,
    /// What its weight and the branches around its addition read.
    pub context: Reads,
    /// All that it reads.
    pub reads: Reads,
    /// The innermost group that it is in.
    pub group: usize,
}

/// The terms that the program added as a whole. Outer groups come first.
pub(crate) struct Group {
    pub addend: Addend,
    pub outer: usize,
}

impl Term {
    pub fn amount(&self) -> Real {
        times(self.weight, self.operand.value)
    }

    /// Only a tape or a trace knows.
    pub fn varies(&self) -> bool {
        !self.operand.value.is_constant() || !self.weight.is_constant()
    }

    /// The element that it gives a distribution. A tail that is subtracted only normalises.
    pub fn outcome(&self) -> Option<usize> {
        self.contents.outcome.or(self.contents.tail_outcome.filter(|_| !self.is_subtracted))
    }
}

/// A weight of 0 stands for a branch that is not taken, whose number may be NaN.
fn times(weight: Real, number: Real) -> Real {
    match (weight, number) {
        (Real::ONE, only) | (only, Real::ONE) => only,
        _ => weight.scale(number),
    }
}

pub(crate) fn take_apart(ledger: &Ledger) -> Result<(Vec<Term>, Vec<Group>), Fault> {
    let addend = Addend { statement: Default::default(), scope: OUTERMOST };
    let (mut terms, mut groups) = (Vec::new(), vec![Group { addend, outer: OUTERMOST }]);
    let start = |&(_, operand): &(usize, Operand)| (operand, Real::ONE, false, Reads::default(), 0);
    let mut pending = Vec::from_iter(ledger.additions.iter().rev().map(start));
    for _ in 0..LEAST_STEPS + STEPS_PER_ENTRY * ledger.entries.len() {
        let Some((operand, weight, is_subtracted, context, mut group)) = pending.pop() else {
            return Ok((terms, groups));
        };
        let entry = &ledger.entries[operand.tag];
        let is_unset = operand.tag == PLAIN && operand.value.as_constant().is_some_and(f64::is_nan);
        match &entry.form {
            Form::Sum { parts, context: inner, addend } => {
                if let &Some(addend) = addend {
                    groups.push(Group { addend, outer: group });
                    group = groups.len() - 1;
                }
                let context = context.with(inner);
                pending.extend(parts.iter().rev().map(|&(factor, part)| {
                    let is_subtracted = is_subtracted != (factor.current() < 0.0);
                    (part, times(weight, factor), is_subtracted, context.clone(), group)
                }));
            }
            Form::Formula if is_unset || operand.value == Real::ZERO => {}
            _ => {
                let (contents, reads) = (entry.contents, entry.reads.with(&context));
                terms.push(Term {
                    operand,
                    weight,
                    is_subtracted,
                    contents,
                    context,
                    reads,
                    group,
                });
            }
        }
    }
    Err(Fault::fatal("the log density reuses its sums too often to be taken apart"))
}
