//! Calls the signatures of the built-in table: a seeded sample, or all with `STAN_ALL_SIGNATURES=1`.

mod arguments;
mod roles;
mod traits;

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use stan_autodiff::{Fault, Graph, Real, Rng, input};
use stan_plan::{Backend, Plan, Refusal};
use stan_program::{Effect, Type};
use stan_signatures::{Function, Signature};
use stan_value::{Context, Value};

use arguments::{Maker, Manner, has_type};

/// How many draws of arguments each function gets, which its signatures share.
const SAMPLE: usize = 5;
const THOROUGH_SAMPLE: usize = 300;

struct Call {
    function: &'static Function,
    signature: Signature,
    arguments: Vec<Value>,
}

impl Call {
    fn on(&self, arguments: &[Value]) -> Result<Value, Fault> {
        let mut context = Context {
            result: &self.signature.result,
            drop_constants: false,
            log_jacobian: Real::ZERO,
            rng: &mut Rng::seed_from_u64(1),
        };
        stan_engine::library::builtin(self.function.name()).unwrap()(arguments, &mut context)
    }

    /// With every real that need not be data changed, in order.
    fn changed(&self, change: &mut dyn FnMut(Real) -> Real) -> Result<Value, Fault> {
        let pairs = self.arguments.iter().zip(&self.signature.parameters);
        let arguments: Vec<Value> = pairs
            .map(|(value, parameter)| match parameter.is_data {
                true => value.clone(),
                false => value.map_reals(change),
            })
            .collect();
        self.on(&arguments)
    }

    fn taped(&self, tape: &mut Graph) -> Result<Value, Fault> {
        tape.record(|| self.changed(&mut |x| input(x.current())))
    }

    fn wrong_type(&self) -> Option<String> {
        let mut tape = Graph::tape();
        let taped = self.taped(&mut tape).inspect(|value| {
            // The reverse sweep must not panic on these arguments either.
            tape.pull_back(value.numbers().iter().map(|&x| (x, 1.0)), &mut Vec::new());
        });
        let mut results = [self.on(&self.arguments), taped].into_iter();
        let is_wrong = |value: &Value| !has_type(value, &self.signature.result);
        results
            .any(|result| result.as_ref().is_ok_and(is_wrong))
            .then(|| format!("gives no {}", self.signature.result))
    }

    /// Compares the slope of a weighted sum of the result, in one direction, with a difference.
    fn wrong_slope(&self) -> Option<String> {
        const STEP: f64 = 1e-6;
        let weighted = |value: &Value, read: &dyn Fn(Real) -> f64| -> f64 {
            value.numbers().iter().zip(0..).map(|(&x, k)| read(x) * weight(k)).sum()
        };
        let height = |step: f64| {
            let mut weights = (0..).map(weight);
            let value = self.changed(&mut |x| x + step * weights.next().unwrap()).ok()?;
            Some(weighted(&value, &Real::current))
        };
        let (mut tape, mut adjoints, mut inputs) = (Graph::tape(), Vec::new(), 0);
        let value = self.taped(&mut tape).ok()?;
        let (below, here, above) =
            (height(-STEP)?, weighted(&value, &|x| tape.value(x)), height(STEP)?);
        let (left, right) = ((here - below) / STEP, (above - here) / STEP);
        let tolerance = 1e-3 * (1.0 + right.abs());
        let is_smooth = (left - right).abs() < tolerance && here.abs().max(right.abs()) < 100.0;

        self.changed(&mut |x| (inputs += 1, x).1).ok()?;
        tape.pull_back(value.numbers().iter().copied().zip((0..).map(weight)), &mut adjoints);
        let slope: f64 = (0..inputs).map(|k| adjoints[k] * weight(k)).sum();
        let agrees = (slope - right).abs() < tolerance;
        (is_smooth && !agrees).then(|| format!("has the slope {slope}, and not {right}"))
    }

    /// The weighted sum of the result, with these numbers for the arguments' reals.
    fn recorded_sum(&self, graph: &mut Graph, point: &[f64]) -> Result<Real, Fault> {
        graph.record(|| {
            let mut inputs = point.iter().map(|&x| input(x)).collect::<Vec<Real>>().into_iter();
            let value = self.changed(&mut |_| inputs.next().unwrap())?;
            Ok(value.numbers().iter().zip(0..).map(|(&x, k)| x * weight(k)).sum())
        })
    }

    /// Compiles a trace of the call, and holds it to a tape at other arguments.
    fn wrong_plan(&self) -> Option<String> {
        let reals = |values: &[Value]| -> Vec<f64> {
            let mut reals = Vec::new();
            let pairs = values.iter().zip(&self.signature.parameters);
            pairs
                .filter(|(_, parameter)| !parameter.is_data)
                .for_each(|(value, _)| value.append_reals(&mut reals));
            reals.into_iter().map(Real::current).collect()
        };
        let (mut trace, start) = (Graph::trace(), reals(&self.arguments));
        let sum = self.recorded_sum(&mut trace, &start).ok()?;
        if trace.peeked {
            return None;
        }
        let backend = Backend { native_code: false, ..Backend::default() };
        let plan = Plan::for_gradient(trace, start.len(), sum, backend).unwrap();
        let mut rng = Rng::seed_from_u64(start.first()?.to_bits());
        [Manner::Even(2), Manner::Extreme].repeat(3).into_iter().find_map(|manner| {
            let mut maker = Maker { manner, rng: &mut rng };
            let others = maker.arguments(&self.signature);
            let (point, mut tape) = (reals(&others), Graph::tape());
            // A plan sums in another order, so a huge term that cancels swallows the others.
            if point.iter().any(|x| x.is_finite() && x.abs() > 1e100) {
                return None;
            }
            let taped = self.recorded_sum(&mut tape, &point).map(|sum| tape.value(sum));
            let planned = plan.gradient(&mut plan.workspace(), &point, &mut start.clone());
            let is_moderate = |x: &f64| x.abs() < 1e100;
            let agrees = match (planned, taped.as_ref().ok().filter(|x| is_moderate(x))) {
                (Err(Refusal::Unsure), _) | (Err(_), None) => true,
                // A term whose weight is 0 leaves the plan, and so do its infinite arguments.
                (Ok(planned), None) => !is_moderate(&planned) || !point.iter().all(is_moderate),
                (Ok(planned), Some(taped)) => (planned - taped).abs() < 1e-7 * (1.0 + taped.abs()),
                (Err(_), Some(_)) => false,
            };
            (!agrees).then(|| format!("at {point:?} is {planned:?} by plan and {taped:?} by tape"))
        })
    }
}

fn weight(position: usize) -> f64 {
    (position as f64 + 1.0).sin()
}

/// Fails with the first complaint, or panic, about each function that `wanted` keeps.
fn assert_no_complaint(
    manners: &[Manner],
    wanted: fn(&str) -> bool,
    complaint: fn(&Call) -> Option<String>,
) {
    let wants_all = std::env::var_os("STAN_ALL_SIGNATURES").is_some();
    let first_complaint = |function: &'static Function| {
        let mut rng = Rng::seed_from_u64(1);
        let mut signatures: Vec<Signature> = function.signatures().collect();
        // Those that take a function are tested through programs.
        signatures.retain(|signature| {
            signature.parameters.iter().all(|parameter| !matches!(parameter.ty, Type::Function(_)))
        });
        signatures.shuffle(&mut rng);
        let draws = if wants_all { THOROUGH_SAMPLE.max(signatures.len()) } else { SAMPLE };
        let cases = signatures.iter().cycle().take(draws);
        cases.flat_map(|signature| manners.iter().map(move |manner| (signature, *manner))).find_map(
            |(signature, manner)| {
                let arguments = Maker { manner, rng: &mut rng }.arguments(signature);
                let call = Call { function, signature: signature.clone(), arguments };
                let found = catch_unwind(AssertUnwindSafe(|| complaint(&call)));
                let found = found.unwrap_or(Some("panics".to_owned()))?;
                Some(format!("{function:?} of {:?} {found}", call.arguments))
            },
        )
    };
    let functions = stan_signatures::functions().filter(|function| wanted(function.name()));
    let complaints: Vec<String> = functions.filter_map(first_complaint).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn every_built_in_has_an_implementation_and_a_description() {
    let is_missing = |function: &&Function| {
        function.description().is_empty()
            || stan_engine::library::builtin(function.name()).is_none()
    };
    let missing: Vec<&Function> = stan_signatures::functions().filter(is_missing).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn any_sizes_give_a_fault_or_the_signatures_type() {
    let manners = [Manner::Even(2), Manner::Even(1), Manner::Even(0), Manner::Ragged];
    assert_no_complaint(&manners, |_| true, Call::wrong_type);
}

#[test]
fn any_numbers_give_a_fault_or_the_signatures_type() {
    assert_no_complaint(&[Manner::Extreme], |_| true, Call::wrong_type);
}

#[test]
fn derivatives_agree_with_differences() {
    assert_no_complaint(
        &[Manner::Even(2)],
        |name| Effect::of(name) != Effect::Random,
        Call::wrong_slope,
    );
}

#[test]
fn a_trace_holds_at_other_arguments() {
    assert_no_complaint(
        &[Manner::Even(2)],
        |name| Effect::of(name) != Effect::Random,
        Call::wrong_plan,
    );
}
