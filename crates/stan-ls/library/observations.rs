//! A model's observations, and the points of saved draws to evaluate them at.

use std::collections::HashMap;

use stan_engine::{Observations, Stop, in_parallel};
use stan_posterior::Draws;

use crate::stack::DeepStack;
use crate::{Error, Model};

impl Model {
    /// Finds which terms of the log density belong to which observation. A typical point helps,
    /// such as that of a draw.
    pub fn observations(&self, point: Option<&[f64]>) -> Result<Observations, Error> {
        point.map_or(Ok(()), |point| self.require_point(point))?;
        DeepStack::new()?
            .run(|| self.0.engine.observations(point))
            .map_err(|stop| self.stopped(stop))
    }

    /// The point of each draw of each chain.
    pub fn points(&self, draws: &Draws) -> Result<Vec<Vec<Vec<f64>>>, Error> {
        draws.chains.iter().map(|chain| self.points_in(&draws.names, &chain.values)).collect()
    }

    /// The point of each draw in a table, whose parameters are found by name. Values that were
    /// saved with few digits are put back onto their constraints.
    pub fn points_in(&self, names: &[String], values: &[f64]) -> Result<Vec<Vec<f64>>, Error> {
        let columns = self.parameter_columns(names)?;
        let unconstrain = self.0.engine.unconstrainer();
        let point = |_: &mut (), draw: usize| {
            let row = &values[draw * names.len()..];
            unconstrain(&Vec::from_iter(columns.iter().map(|&column| row[column]))).map_err(
                |mut error| {
                    error.message = format!("in draw {}, {}", draw + 1, error.message);
                    Stop::Failed(error)
                },
            )
        };
        let count = values.len() / names.len().max(1);
        DeepStack::new()?
            .run(|| in_parallel(count, || (), point))
            .map_err(|stop| self.stopped(stop))
    }

    /// Where each of the parameters' columns is among these names.
    fn parameter_columns(&self, names: &[String]) -> Result<Vec<usize>, Error> {
        let mut positions: HashMap<&str, usize> =
            names.iter().map(String::as_str).zip(0..).collect();
        let own = self.columns();
        let advice =
            "the draws must be of this model, with data that give its parameters the same sizes";
        let find = |name: &String| {
            let missing = || Error::Call(format!("the draws have no column `{name}`; {advice}"));
            positions.remove(name.as_str()).ok_or_else(missing)
        };
        let columns =
            own[..self.parameter_column_count()].iter().map(find).collect::<Result<_, _>>()?;
        let (engine, variable_of) = (&self.0.engine, stan_posterior::variable_of);
        let parameters = Vec::from_iter(
            engine.parameters().iter().map(|it| &*engine.program()[it.variable].name),
        );
        let is_spare = |name: &&String| {
            positions.contains_key(name.as_str()) && parameters.contains(&variable_of(name))
        };
        match names.iter().find(is_spare) {
            Some(name) => Err(Error::Call(format!(
                "the draws have `{name}`, which the model lacks; {advice}"
            ))),
            None => Ok(columns),
        }
    }

    pub(crate) fn stopped(&self, stop: Stop) -> Error {
        self.error(stop.into_diagnostic())
    }
}
