//! A program's own `y_rep`, which comes before the replicates that its likelihood gives.

use std::borrow::Cow;
use std::collections::HashMap;

use stan_engine::{Observed, Prediction};
use stan_posterior::{Draws, Labels};

use crate::Fitted;

pub struct OwnReplicates<'a> {
    draws: &'a Draws,
    /// For each observed variable whose replicates the draws hold, each element with its column.
    columns: Vec<Option<Vec<(usize, usize)>>>,
}

impl<'a> OwnReplicates<'a> {
    pub fn of(Fitted { observations, draws, .. }: Fitted<'a>) -> Self {
        let positions: HashMap<&String, usize> = draws.names.iter().zip(0..).collect();
        let columns = |observed: &Observed| {
            observed.own_replicate.as_ref()?;
            let (name, unlabelled) = (format!("{}_rep", observed.name), Labels::default());
            let column = |element: usize| {
                Some((
                    element,
                    *positions.get(&unlabelled.element(&name, &observed.indices(element)))?,
                ))
            };
            observed.elements.clone().map(column).collect()
        };
        OwnReplicates { draws, columns: observations.variables().iter().map(columns).collect() }
    }

    pub fn covers(&self, variable: usize) -> bool {
        self.columns[variable].is_some()
    }

    /// One draw's replicates of all elements, if the prediction has any.
    pub fn or<'p>(&self, draw: usize, prediction: &'p Prediction) -> Cow<'p, [f64]> {
        let (length, mut replicates) = (self.draws.length(), Cow::from(&prediction.replicates));
        if !replicates.is_empty() {
            let row =
                &self.draws.chains[draw / length].values[draw % length * self.draws.names.len()..];
            for &(element, column) in self.columns.iter().flatten().flatten() {
                replicates.to_mut()[element] = row[column];
            }
        }
        replicates
    }
}
