//! A Stan model as the density of the search for modes.

use rand::RngExt;
use stan_density::{Density, Failure, Point, Random, Stopped, USUAL_RADIUS};
use stan_engine::Stop;
use stan_program::{ExprKind, Program, StmtKind};

use crate::target::Target;

/// Starts take turns in these multiples of the usual radius, since a mode may lie far out.
const WIDENINGS: [f64; 4] = [1.0, 3.0, 1.0, 8.0];
/// About this many coordinates of a start are widened. With more, its climb mostly gets lost.
const WIDE_COORDINATES: f64 = 3.0;

/// The search goes where no chain does, so whatever fails there only rules out the point.
pub struct Search<'t, 'a> {
    target: &'t mut Target<'a>,
    /// Absent where only the chains' own kind of start is safe.
    widenings: Option<std::iter::Cycle<std::array::IntoIter<f64, 4>>>,
}

impl<'t, 'a> Search<'t, 'a> {
    pub fn new(target: &'t mut Target<'a>) -> Self {
        let widenings =
            (!may_iterate(target.model.program())).then(|| WIDENINGS.into_iter().cycle());
        Search { target, widenings }
    }
}

/// A solver or a `while` loop may take very long at absurd values.
fn may_iterate(program: &Program) -> bool {
    let mut found = false;
    program.walk(&mut |statement| {
        found |= matches!(statement.kind, StmtKind::While { .. });
        statement.for_each_expression(&mut |expression| {
            expression.walk(&mut |part| found |= matches!(part.kind, ExprKind::Function(..)));
        });
    });
    found
}

impl Density for Search<'_, '_> {
    fn dimension(&self) -> usize {
        self.target.dimension()
    }

    fn nanoseconds(&self) -> f64 {
        self.target.nanoseconds()
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        if self.target.halt.is_set() {
            return Err(Failure::Fatal);
        }
        self.target.worker.log_density(position, gradient).map_err(|stop| match stop {
            Stop::Cancelled => Failure::Fatal,
            _ => Failure::Rejected,
        })
    }

    /// Leaves the position as it is if it finds no start.
    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped> {
        if let Some(widening) = self.widenings.as_mut().and_then(Iterator::next) {
            let share = WIDE_COORDINATES / position.len() as f64;
            let coordinate = |_| {
                let widening = if random.random::<f64>() < share { widening } else { 1.0 };
                widening * USUAL_RADIUS * random.random_range(-1.0..1.0)
            };
            let point = Point::at(self, (0..position.len()).map(coordinate).collect())?;
            if point.is_finite() {
                position.copy_from_slice(&point.position);
                return Ok(());
            }
        }
        let (model, start) = (self.target.model, self.target.init);
        if let Ok(point) = start.find(self, model, random, &mut Vec::new())? {
            position.copy_from_slice(&point.position);
        }
        Ok(())
    }
}
