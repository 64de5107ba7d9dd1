//! Ordered, unit, zero-sum and simplex vectors, from and to their free numbers.

use stan_autodiff::{Domain, Fault, Real, show};
use stan_value::matrix::{dot_self, log_sum_exp, softmax};

pub fn ordered(free: &[Real], is_positive: bool, log_jacobian: &mut Vec<Real>) -> Vec<Real> {
    let mut items = free.to_vec();
    for i in usize::from(!is_positive)..free.len() {
        log_jacobian.push(free[i]);
        items[i] = if i == 0 { free[i].exp() } else { items[i - 1] + free[i].exp() };
    }
    items
}

pub fn free_ordered(items: &[Real], is_positive: bool) -> Vec<Real> {
    let first = items.first().map(|&x| if is_positive { x.ln() } else { x });
    first.into_iter().chain(items.windows(2).map(|pair| (pair[1] - pair[0]).ln())).collect()
}

/// The length is free too, and a standard normal density keeps it finite.
pub fn unit(free: &[Real], log_jacobian: &mut Vec<Real>) -> Result<Vec<Real>, Fault> {
    let squares = dot_self(free);
    if !squares.must_lie_within(Domain::POSITIVE_FINITE.lower, Domain::POSITIVE_FINITE.upper) {
        let length = show(squares.current().sqrt());
        return Err(Fault::domain(format!(
            "has no direction, since its unconstrained length is {length}"
        )));
    }
    log_jacobian.push(-0.5 * squares);
    let reciprocal = 1.0 / squares.sqrt();
    Ok(free.iter().map(|&x| x * reciprocal).collect())
}

/// Helmert's contrast `n` sets `n` elements against the next, and this gives it unit length.
fn contrast_scale(n: usize) -> f64 {
    1.0 / (n as f64 * (n + 1) as f64).sqrt()
}

/// The sum of the contrasts, each times its free number.
pub fn zero_sum(free: &[Real]) -> Vec<Real> {
    let mut items = vec![Real::ZERO; free.len() + 1];
    for n in (1..=free.len()).rev() {
        let share = free[n - 1] * contrast_scale(n);
        items[n - 1] = items[n] + share;
        items[n] -= share * n as f64;
    }
    items
}

pub fn free_zero_sum(items: &[Real]) -> Vec<Real> {
    let mut earlier = Real::ZERO;
    let contrast = |n: usize| {
        earlier += items[n - 1];
        (earlier - items[n] * n as f64) * contrast_scale(n)
    };
    (1..items.len()).map(contrast).collect()
}

/// Along both sides of a matrix, Stan puts the first element last.
pub fn zero_sum_line(free: &[Real]) -> Vec<Real> {
    let mut items = zero_sum(free);
    items.rotate_left(1);
    items
}

pub fn free_zero_sum_line(items: &[Real]) -> Vec<Real> {
    let mut items = items.to_vec();
    items.rotate_right(1);
    free_zero_sum(&items)
}

/// The inverse of the isometric log ratio.
pub fn simplex(free: &[Real], log_jacobian: &mut Vec<Real>) -> Vec<Real> {
    let logits = zero_sum(free);
    let size = logits.len() as f64;
    log_jacobian.push(0.5 * size.ln() - size * log_sum_exp(&logits));
    softmax(&logits)
}

pub fn free_simplex(items: &[Real]) -> Vec<Real> {
    free_zero_sum(&items.iter().map(|x| x.ln()).collect::<Vec<Real>>())
}
