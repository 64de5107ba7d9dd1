//! Sums of exponentials, without overflow.

use stan_autodiff::{Node, Op, Real, is_exact_trace};

/// A finite number near the largest term, through which no derivative flows.
fn shift(terms: &[Real]) -> Real {
    let largest = terms.iter().fold(Real::from(f64::MIN), |largest, &term| largest.max(term));
    let finite = largest.min(f64::MAX);
    if finite.is_constant() || is_exact_trace() { finite } else { finite.floor() }
}

/// Terms may be minus infinity, and the empty sum is.
pub fn log_sum_exp(terms: &[Real]) -> Real {
    let terms: Vec<Real> = terms.iter().copied().filter(|&x| x != Real::NEG_INFINITY).collect();
    match terms[..] {
        [only] => only,
        [a, b] => a.log_sum_exp(b),
        _ => {
            let shift = shift(&terms);
            let total: Real = terms.iter().map(|&term| (term - shift).exp()).sum();
            // The `scale` changes nothing, but tells a plan that a term of log(0) has no derivative.
            shift + Real::ONE.scale(total).ln()
        }
    }
}

pub fn softmax(terms: &[Real]) -> Vec<Real> {
    // With one possible term the result is constant, and a trace needs nothing that follows from it.
    let is_possible = |term: Real| term != Real::NEG_INFINITY;
    let mut possible = terms.iter().filter(|&&term| is_possible(term));
    if let (Some(only), None) = (possible.next(), possible.next())
        && only.vanishes_times_zero()
    {
        return terms.iter().map(|&term| f64::from(is_possible(term)).into()).collect();
    }
    let shift = shift(terms);
    let weights: Vec<Real> = terms.iter().map(|&term| (term - shift).exp()).collect();
    let reciprocal = 1.0 / Real::total(&weights);
    weights.into_iter().map(|weight| weight * reciprocal).collect()
}

/// If recorded numbers are exponentials over their sum, as [`softmax`] leaves them, that sum.
pub(crate) fn normaliser(shares: &[Real]) -> Option<Real> {
    let operands = |x: Real, wanted: Op| match x.definition()? {
        Node::Operation(op, a, b) if op == wanted => Some((a, b)),
        _ => None,
    };
    let reciprocal = operands(*shares.first()?, Op::Mul)?.1;
    let (one, total) = operands(reciprocal, Op::Div)?;
    let weight = |&share: &Real| {
        let (weight, factor) = operands(share, Op::Mul)?;
        (factor == reciprocal && operands(weight, Op::Exp).is_some()).then_some(weight)
    };
    let weights: Vec<Real> = shares.iter().map(weight).collect::<Option<_>>()?;
    // A trace holds each sum once.
    (one == Real::ONE && Real::total(&weights) == total).then_some(total)
}

pub fn log_softmax(terms: &[Real]) -> Vec<Real> {
    let shift = shift(terms);
    let log_total = terms.iter().map(|&term| (term - shift).exp()).sum::<Real>().ln();
    // The `min` changes nothing, but keeps a plan from adding up large terms and shifts apart.
    terms.iter().map(|&term| (term - shift).min(f64::INFINITY) - log_total).collect()
}
