//! The distribution of one number, vector or matrix of the parameters, given those drawn before.

use stan_autodiff::{Fault, Real, Rng};
use stan_diagnostics::Span;
use stan_distributions::variate::uniform;
use stan_program::{Constraint, Type};
use stan_signatures::{Distribution, Domain, Suffix};
use stan_value::{Builtin, Context, Value};

use super::{Miss, NotForward, Strategy, at, nodes_of, number_at};
use crate::evaluator::Stated;

/// After so many draws outside the bounds, the distribution function is inverted instead.
const TRIES_BEFORE_INVERTING: usize = 30;

pub(super) struct Conditional {
    /// The nodes that it draws.
    pub outcome: Vec<usize>,
    pub place: Span,
    arguments: Vec<Value>,
    /// Stan's generators of correlation matrices take the size first.
    size: Option<usize>,
    result: Type,
    generator: &'static Builtin,
    density: &'static Builtin,
    truncation: Option<Truncation>,
}

struct Truncation {
    bounds: [Real; 2],
    /// The `_lcdf` and the `_lccdf`.
    tails: [&'static Builtin; 2],
    /// Whether the mass between the bounds differs from draw to draw.
    varies: bool,
}

fn function(distribution: &Distribution, suffix: Suffix) -> Option<&'static Builtin> {
    crate::library::builtin(&format!("{}{}", distribution.name, suffix.text()))
}

fn call(
    function: &Builtin,
    values: &[Value],
    result: &Type,
    rng: &mut Rng,
) -> Result<Value, Fault> {
    function(values, &mut Context { result, drop_constants: false, log_jacobian: Real::ZERO, rng })
}

impl Conditional {
    /// `None` where the distribution has no generator.
    pub fn new(
        distribution: &Distribution,
        outcome: &Value,
        arguments: Vec<Value>,
        place: Span,
    ) -> Option<Conditional> {
        let support = distribution.outcome.domain;
        let is_correlation = matches!(support, Domain::Correlation | Domain::CholeskyCorrelation);
        let result = match outcome {
            Value::Dense(stan_value::Form::Matrix, _) => Type::Matrix,
            Value::Dense(..) => Type::Vector,
            _ => Type::Real,
        };
        Some(Conditional {
            outcome: nodes_of(outcome),
            place,
            arguments,
            size: is_correlation.then(|| outcome.as_matrix().rows),
            result,
            generator: function(distribution, Suffix::Rng)?,
            density: function(distribution, Suffix::Lpdf)?,
            truncation: None,
        })
    }

    /// `bounds` are those declared for the outcome.
    pub fn stated(stated: &Stated, bounds: [Real; 2], strategy: Strategy) -> Option<Conditional> {
        let Stated { call, distribution, outcome, arguments } = stated;
        // Its density repeats for ever, and its generator covers one turn.
        if distribution.name == "von_mises" {
            return None;
        }
        let mut conditional = Conditional::new(distribution, outcome, arguments.clone(), *call)?;
        let (least, most) = distribution.outcome.domain.ends();
        let bounds = [
            if bounds[0].as_constant().is_some_and(|x| x <= least) {
                Real::NEG_INFINITY
            } else {
                bounds[0]
            },
            if bounds[1].as_constant().is_some_and(|x| x >= most) {
                Real::INFINITY
            } else {
                bounds[1]
            },
        ];
        let varies = !conditional.reads().is_empty() || !bounds.iter().all(|x| x.is_constant());
        if bounds != [Real::NEG_INFINITY, Real::INFINITY]
            && (strategy == Strategy::Truncate || !varies)
            && let Some(lower) = function(distribution, Suffix::Lcdf)
            && let Some(upper) = function(distribution, Suffix::Lccdf)
        {
            conditional.truncation = Some(Truncation { bounds, tails: [lower, upper], varies });
        }
        Some(conditional)
    }

    /// For a simplex or a correlation matrix that no statement gives a distribution.
    pub fn uniform_over(
        constraint: &Constraint,
        value: &Value,
        place: Span,
    ) -> Option<Conditional> {
        let (name, argument) = match constraint {
            _ if nodes_of(value).is_empty() => return None,
            Constraint::Simplex => ("dirichlet", value.map_reals(&mut |_| Real::ONE)),
            Constraint::Correlation => ("lkj_corr", Real::ONE.into()),
            _ => return None,
        };
        Conditional::new(Distribution::named(name), value, vec![argument], place)
    }

    /// The nodes that must be known first.
    pub fn reads(&self) -> Vec<usize> {
        let bounds = self.truncation.iter().flat_map(|it| it.bounds).map(Value::from);
        self.arguments.iter().cloned().chain(bounds).flat_map(|value| nodes_of(&value)).collect()
    }

    /// Sets its nodes, and gives their log density up to a constant.
    pub fn draw(&self, numbers: &mut [f64], rng: &mut Rng) -> Result<f64, Miss> {
        let mut values = vec![Value::Int(self.size.unwrap_or(0) as i32)];
        values.extend(self.arguments.iter().map(|argument| at(argument, numbers)));
        let (drawn, log_mass) = match &self.truncation {
            Some(truncation) => self.draw_between(truncation, numbers, &values, rng)?,
            None => (self.generate(&values, rng)?, 0.0),
        };
        for (&node, x) in self.outcome.iter().zip(drawn.numbers().iter()) {
            numbers[node] = x.current();
        }
        values[0] = drawn;
        let log_density = call(self.density, &values, &Type::Real, rng);
        match log_density.map(|value| value.as_real().current() - log_mass) {
            Ok(log_density) if log_density.is_finite() => Ok(log_density),
            _ => Err(Miss::Overflow(self.place)),
        }
    }

    fn generate(&self, values: &[Value], rng: &mut Rng) -> Result<Value, Fault> {
        call(self.generator, &values[usize::from(self.size.is_none())..], &self.result, rng)
    }

    /// A draw, and the log of the mass between the bounds where that varies.
    fn draw_between(
        &self,
        truncation: &Truncation,
        numbers: &[f64],
        values: &[Value],
        rng: &mut Rng,
    ) -> Result<(Value, f64), Miss> {
        let bounds = truncation.bounds.map(|bound| number_at(bound, numbers));
        if !(bounds[0] < bounds[1]) {
            return Err(Miss::Rejected);
        }
        let mut inside = None;
        for _ in 0..TRIES_BEFORE_INVERTING {
            let x = self.generate(values, rng)?.as_real().current();
            if (bounds[0]..=bounds[1]).contains(&x) {
                inside = Some(x);
                break;
            }
        }
        if let (Some(x), false) = (inside, truncation.varies) {
            return Ok((x.into(), 0.0));
        }
        let (share, mut values) = (uniform(rng), values.to_vec());
        let mut log_tail = |side: usize, x: f64| {
            if x.is_infinite() {
                return Ok(if (x > 0.0) == (side == 0) { 0.0 } else { f64::NEG_INFINITY });
            }
            values[0] = x.into();
            let tail = call(truncation.tails[side], &values, &Type::Real, rng);
            tail.map(|tail| tail.as_real().current()).map_err(|_| {
                Miss::Failed(NotForward::because(self.place, "this cannot be drawn within bounds"))
            })
        };
        // The smaller tail keeps its precision.
        let side = usize::from(log_tail(0, bounds[0])? > -std::f64::consts::LN_2);
        let (outer, inner) = (log_tail(side, bounds[side])?, log_tail(side, bounds[1 - side])?);
        let log_mass = inner + (-(outer - inner).exp_m1()).ln();
        if !log_mass.is_finite() {
            return Err(Miss::Rejected);
        }
        let x = match inside {
            Some(x) => x,
            None => {
                let wanted = inner + (share + (1.0 - share) * (outer - inner).exp()).ln();
                bisect(bounds, |x| Ok((log_tail(side, x)? < wanted) == (side == 0)))?
            }
        };
        Ok((x.into(), if truncation.varies { log_mass } else { 0.0 }))
    }
}

/// The least number between the bounds that is not too low. It halves the count of floating-point
/// numbers between them, so that 64 steps do for any range.
fn bisect(
    bounds: [f64; 2],
    mut is_too_low: impl FnMut(f64) -> Result<bool, Miss>,
) -> Result<f64, Miss> {
    // Turns a number's bits into an integer that has its order, and back.
    let flip = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let number = |key: i64| f64::from_bits(flip(key) as u64);
    let [mut low, mut high] = bounds.map(|bound| flip(bound.to_bits() as i64));
    while high.abs_diff(low) > 1 {
        let middle = low.midpoint(high);
        *(if is_too_low(number(middle))? { &mut low } else { &mut high }) = middle;
    }
    Ok(number(high))
}
