//! Replicates from a built-in distribution's own generator.

use stan_autodiff::{Fault, Real, Rng};
use stan_distributions::variate::uniform;
use stan_distributions::{ScalarVariate, scalar_variate};
use stan_program::Type;
use stan_signatures::{Distribution, Domain, Role, Shorthand, Suffix};
use stan_value::{Builtin, Context, Shape, Value};

use super::ledger::Density;
use crate::library::builtin;

/// How often a draw outside a truncation is repeated before the tail is inverted.
const REDRAWS: usize = 40;
const BISECTIONS: usize = 200;

pub(super) struct Generator {
    distribution: &'static Distribution,
    variate: Option<ScalarVariate>,
    rng_function: &'static Builtin,
    /// Those of the `_rng` function's arguments.
    shapes: Vec<Shape>,
}

fn call(name: &str, arguments: &[Value], rng: &mut Rng) -> Result<Value, Fault> {
    let function = builtin(name).ok_or_else(|| Fault::fatal(format!("there is no `{name}`")))?;
    apply(function, arguments, rng)
}

fn apply(function: &Builtin, arguments: &[Value], rng: &mut Rng) -> Result<Value, Fault> {
    let log_jacobian = Real::ZERO;
    function(
        arguments,
        &mut Context { result: &Type::Real, drop_constants: false, log_jacobian, rng },
    )
}

/// The distribution that draws an outcome, with any regression and link undone, and its arguments.
fn drawn_by(density: &Density, rng: &mut Rng) -> Option<(&'static Distribution, Vec<Value>)> {
    let (mut distribution, mut arguments) = (density.distribution?, density.arguments.clone());
    if arguments.len() != distribution.arguments.len() {
        return None;
    }
    // A row of a vectorised call may be a container of one.
    for (argument, declared) in arguments.iter_mut().zip(distribution.arguments) {
        match &*argument {
            Value::Array(items) if items.len() == 1 => *argument = items[0].clone(),
            Value::Dense(_, one) if declared.is_number() && one.items.len() == 1 => {
                *argument = one.items[0].into()
            }
            _ => {}
        }
    }
    loop {
        let base = match distribution.shorthand {
            Some(Shorthand::Regression { base }) => {
                let at = distribution.position(Role::Predictors)?;
                let [x, alpha, beta] = [0, 1, 2].map(|offset| arguments[at + offset].numbers());
                if alpha.len() != 1 || x.len() != beta.len() {
                    return None;
                }
                let predictor = alpha[0] + Real::dot(&x, &beta);
                arguments.splice(at..at + 3, [predictor.into()]);
                base
            }
            _ if distribution.has(Suffix::Rng) => break,
            Some(Shorthand::Link { base, inverse_link }) => {
                let at = distribution.position(Role::Linked)?;
                arguments[at] = call(inverse_link, &arguments[at..=at], rng).ok()?;
                base
            }
            None => return None,
        };
        distribution = stan_signatures::distribution(base)?;
    }
    match distribution.outcome.domain {
        Domain::Count if distribution.counts_to_total() => {
            arguments.push(Value::int_from(Real::total(&density.outcome.numbers())))
        }
        Domain::Correlation | Domain::CholeskyCorrelation => return None,
        _ => {}
    }
    Some((distribution, arguments))
}

impl Generator {
    pub fn of(density: &Density, rng: &mut Rng) -> Option<Generator> {
        let (distribution, arguments) = drawn_by(density, rng)?;
        let shapes = arguments.iter().map(Shape::of).collect();
        let rng_function = builtin(&[distribution.name, Suffix::Rng.text()].concat())?;
        Some(Generator {
            distribution,
            rng_function,
            variate: scalar_variate(distribution.name),
            shapes,
        })
    }

    pub fn argument_count(&self) -> usize {
        self.shapes.iter().map(Shape::numbers).sum()
    }

    /// The numbers that `draw` takes, if the density is still one of this generator's.
    pub fn arguments(&self, density: &Density, rng: &mut Rng) -> Option<Vec<Real>> {
        let (distribution, arguments) = drawn_by(density, rng)?;
        let numbers = Vec::from_iter(arguments.iter().flat_map(|each| each.numbers().into_owned()));
        let is_same = std::ptr::eq(distribution, self.distribution);
        (is_same && numbers.len() == self.argument_count()).then_some(numbers)
    }

    fn values(&self, arguments: &[f64]) -> impl Iterator<Item = Value> {
        let mut numbers = arguments.iter().map(|&x| Real::from(x));
        self.shapes.iter().map(move |shape| shape.fill(&mut || numbers.next().unwrap_or(Real::NAN)))
    }

    fn name(&self, suffix: Suffix) -> String {
        [self.distribution.name, suffix.text()].concat()
    }

    /// Gives `put` each number of one outcome between the bounds.
    pub fn draw(
        &self,
        arguments: &[f64],
        [lower, upper]: [f64; 2],
        rng: &mut Rng,
        mut put: impl FnMut(f64),
    ) -> Result<(), Fault> {
        for _ in 0..REDRAWS {
            if let Some(variate) = self.variate {
                let drawn = variate.draw(arguments, rng)?;
                if (lower..=upper).contains(&drawn) {
                    put(drawn);
                    return Ok(());
                }
                continue;
            }
            let drawn = apply(self.rng_function, &Vec::from_iter(self.values(arguments)), rng)?;
            let numbers = drawn.numbers();
            if numbers.iter().all(|x| (lower..=upper).contains(&x.current())) {
                numbers.iter().for_each(|x| put(x.current()));
                return Ok(());
            }
        }
        self.invert_tail(arguments, [lower, upper], rng).map(put)
    }

    /// Draws between bounds that leave too little mass to be hit by chance.
    fn invert_tail(
        &self,
        arguments: &[f64],
        bounds: [f64; 2],
        rng: &mut Rng,
    ) -> Result<f64, Fault> {
        let (is_discrete, share) = (self.distribution.is_discrete(), uniform(rng));
        let mut tail = |suffix: Suffix, x: f64| {
            let outcome = if is_discrete { Value::Int(x as i32) } else { x.into() };
            let all = Vec::from_iter(std::iter::once(outcome).chain(self.values(arguments)));
            call(&self.name(suffix), &all, rng).map(|value| value.as_real().current())
        };
        let [mut low, mut high] = [bounds[0] - f64::from(is_discrete), bounds[1]];
        // The tail that is small between the bounds keeps its digits.
        let is_upper =
            high.is_infinite() || low.is_finite() && tail(Suffix::Lcdf, low)? > 0.5_f64.ln();
        let suffix = if is_upper { Suffix::Lccdf } else { Suffix::Lcdf };
        let mut at_end =
            |x: f64| if x.is_finite() { tail(suffix, x) } else { Ok(f64::NEG_INFINITY) };
        let ends = [share.ln() + at_end(low)?, (1.0 - share).ln() + at_end(high)?];
        let goal = Real::from(ends[0]).log_sum_exp(ends[1]).current();
        let mut step = 1.0;
        for _ in 0..BISECTIONS {
            let middle = match (low.is_finite(), high.is_finite()) {
                (true, true) => low.midpoint(high),
                (true, false) => low + step,
                _ => high - step,
            };
            let middle = if is_discrete { middle.floor() } else { middle };
            if middle <= low || middle >= high {
                break;
            }
            step *= 2.0;
            let is_below = (tail(suffix, middle)? < goal) != is_upper;
            *if is_below { &mut low } else { &mut high } = middle;
        }
        Ok(if high.is_finite() { high } else { f64::NAN })
    }
}
