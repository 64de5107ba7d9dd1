//! Covariance functions of Gaussian processes.
//!
//! They are scalar formulas, so that a plan computes each distinct distance once, in vector lanes.

use std::borrow::Cow;
use std::f64::consts::PI;

use crate::elementwise::require_all;
use stan_autodiff::{Domain, Fault, Real};
use stan_value::Registry;
use stan_value::matrix::{About, Matrix, check, dot_self};

use crate::call::{Call, Outcome, add, must_match, require_memory_for};

pub fn register(registry: &mut Registry) {
    add(registry, "gp_exp_quad_cov", |call| {
        stationary(call, |separation| separation.square(-0.5).exp())
    });
    add(registry, "gp_exponential_cov", |call| {
        stationary(call, |separation| separation.length(-1.0).exp())
    });
    add(registry, "gp_matern32_cov", |call| {
        stationary(call, |separation| {
            let exponent = separation.length(-3.0_f64.sqrt());
            (1.0 - exponent) * exponent.exp()
        })
    });
    add(registry, "gp_matern52_cov", |call| {
        stationary(call, |separation| {
            let exponent = separation.length(-5.0_f64.sqrt());
            (1.0 - exponent + exponent.square() * (1.0 / 3.0)) * exponent.exp()
        })
    });
    add(registry, "gp_periodic_cov", periodic);
    add(registry, "gp_dot_prod_cov", |call| {
        let points = Points::read(&call, Domain::FINITE)?;
        let variance =
            call.real(points.arguments, Domain::NON_NEGATIVE_FINITE, "magnitude")?.square();
        call.give(points.covariances(|a, b| variance + Real::dot(a, b)))
    });
}

struct Points<'a> {
    /// The first set, and the second if there is one.
    sets: Vec<Vec<Cow<'a, [Real]>>>,
    /// How many arguments they take up.
    arguments: usize,
}

impl<'a> Points<'a> {
    fn read(call: &'a Call<'_>, domain: Domain) -> Result<Points<'a>, Fault> {
        let arguments = if call[1].is_scalar() { 1 } else { 2 };
        let mut sets: Vec<Vec<Cow<'a, [Real]>>> = Vec::new();
        for (position, set) in call[..arguments].iter().enumerate() {
            check::each_within(&set.numbers(), domain).about("array of points", position)?;
            sets.push(set.items().iter().map(|point| point.numbers()).collect());
        }
        if let (Some(a), Some(b)) = (sets[0].first(), sets[arguments - 1].first()) {
            must_match(
                ("the size of the first points", a.len()),
                ("that of the second", b.len()),
                1,
            )?;
        }
        require_memory_for::<Real>(sets[0].len(), sets[arguments - 1].len())?;
        Ok(Points { sets, arguments })
    }

    fn covariances(&self, mut covariance: impl FnMut(&[Real], &[Real]) -> Real) -> Matrix {
        let (first, second, is_symmetric) =
            (&self.sets[0], &self.sets[self.arguments - 1], self.arguments == 1);
        let item = |i: usize, j: usize| {
            if is_symmetric && i < j { Real::ZERO } else { covariance(&first[i], &second[j]) }
        };
        let matrix = Matrix::from_fn(first.len(), second.len(), item);
        if is_symmetric { matrix.mirrored() } else { matrix }
    }

    /// `correlation` is given the differences between two points, unless they are the same point.
    fn by_differences(&self, variance: Real, correlation: impl Fn(&[Real]) -> Real) -> Matrix {
        let mut differences = Vec::new();
        self.covariances(|a, b| {
            if a == b {
                return variance;
            }
            differences.clear();
            differences.extend(a.iter().zip(b).map(|(&a, &b)| a - b));
            variance * correlation(&differences)
        })
    }
}

fn distance(differences: &[Real]) -> Real {
    match differences {
        [only] => only.abs(),
        _ => dot_self(differences).sqrt(),
    }
}

/// The differences between two points, and the reciprocals of one length scale or of one each.
struct Separation<'a> {
    differences: &'a [Real],
    rates: &'a [Real],
}

impl Separation<'_> {
    /// A multiple of the squared distance in length scales.
    fn square(&self, factor: f64) -> Real {
        match self.rates {
            [rate] => dot_self(self.differences) * (factor * rate.square()),
            rates => self
                .differences
                .iter()
                .zip(rates)
                .map(|(d, rate)| d.square() * (factor * rate.square()))
                .sum(),
        }
    }

    /// A multiple of the distance in length scales.
    fn length(&self, factor: f64) -> Real {
        match self.rates {
            [rate] => distance(self.differences) * (factor * *rate),
            _ => factor * self.square(1.0).sqrt(),
        }
    }
}

fn stationary(call: Call<'_>, correlation: fn(Separation<'_>) -> Real) -> Outcome {
    let points = Points::read(&call, Domain::NOT_NAN)?;
    let variance = call.real(points.arguments, Domain::POSITIVE_FINITE, "magnitude")?.square();
    let position = points.arguments + 1;
    let scales = call[position].numbers();
    require_all(&call, position, Domain::POSITIVE_FINITE, "length scale")?;
    if let Some(point) = points.sets[0].first().filter(|_| !call[position].is_scalar()) {
        must_match(
            ("the number of length scales", scales.len()),
            ("the size of the points", point.len()),
            position,
        )?;
    }
    let rates: Vec<Real> = scales.iter().map(|&scale| 1.0 / scale).collect();
    call.give(points.by_differences(variance, |differences| {
        correlation(Separation { differences, rates: &rates })
    }))
}

fn periodic(call: Call<'_>) -> Outcome {
    let points = Points::read(&call, Domain::NOT_NAN)?;
    let positive = |offset, role| call.real(points.arguments + offset, Domain::POSITIVE, role);
    let variance = positive(0, "magnitude")?.square();
    let (decay, frequency) =
        (-2.0 / positive(1, "length scale")?.square(), PI / positive(2, "period")?);
    let correlation =
        |differences: &[Real]| ((distance(differences) * frequency).sin().square() * decay).exp();
    call.give(points.by_differences(variance, correlation))
}
