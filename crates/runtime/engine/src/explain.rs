//! Why a point has no finite log density or gradient.

use stan_autodiff::{Fault, FaultKind, Graph, Real, input, show};
use stan_diagnostics::{Diagnostic, Severity, Span};

use crate::codes::diagnostic;
use crate::evaluator::Mode;
use crate::model::Model;

impl Model {
    /// An error on the statement that fails at this point, gives log(0) or NaN, or has a gradient
    /// that is not finite. `None` where the point is fine.
    pub fn explain(&self, point: &[f64]) -> Option<Diagnostic> {
        let fault = self.first_fault(point).filter(|fault| fault.kind != FaultKind::Interrupted)?;
        Some(diagnostic(&fault, Severity::Error))
    }

    fn first_fault(&self, point: &[f64]) -> Option<Fault> {
        let mut rng = self.fixed_rng();
        let mut evaluator = self.evaluator(Mode::Explaining, &mut rng);
        let mut tape = Graph::tape();
        let outcome = tape.record(|| {
            self.run_density(
                &mut evaluator,
                &point.iter().map(|&x| input(x)).collect::<Vec<Real>>(),
            )
        });
        if let Err(fault) = outcome {
            return Some(fault);
        }

        let mut places: Vec<Span> = Vec::new();
        for place in &evaluator.term_places {
            if !places.contains(place) {
                places.push(*place);
            }
        }
        let mut adjoints = Vec::new();
        places.into_iter().find_map(|place| {
            let terms = evaluator
                .terms
                .iter()
                .zip(&evaluator.term_places)
                .filter(|(_, from)| **from == place);
            let total: f64 = terms.clone().map(|(&term, _)| tape.value(term)).sum();
            tape.pull_back(terms.map(|(&term, _)| (term, 1.0)), &mut adjoints);
            let message = match adjoints[..point.len()].iter().position(|slope| !slope.is_finite())
            {
                _ if !total.is_finite() => format!("this adds {} to the log density", show(total)),
                Some(coordinate) => {
                    format!(
                        "the gradient of this statement by {} is {}",
                        self.coordinate_name(coordinate),
                        show(adjoints[coordinate])
                    )
                }
                None => return None,
            };
            let mut fault = Fault::domain(message);
            fault.place = Some(place);
            Some(fault)
        })
    }

    fn coordinate_name(&self, coordinate: usize) -> String {
        let parameter =
            self.parameters().iter().find(|parameter| parameter.coordinates.contains(&coordinate));
        parameter.map_or(String::new(), |parameter| {
            let name = &self.program()[parameter.variable].name;
            match parameter.coordinates.len() {
                1 => format!("`{name}`"),
                _ => {
                    format!("element {} of `{name}`", coordinate - parameter.coordinates.start + 1)
                }
            }
        })
    }
}
