//! Integrals of smooth functions.

use crate::Dual;

/// The positive nodes of the 8-point Gauss–Legendre rule, and their weights.
pub const LEGENDRE_8: [(f64, f64); 4] = [
    (0.9602898564975363, 0.10122853629037626),
    (0.7966664774136267, 0.22238103445337448),
    (0.525532409916329, 0.31370664587788727),
    (0.1834346424956498, 0.362683783378362),
];

/// Those of the 16-point rule.
pub const LEGENDRE_16: [(f64, f64); 8] = [
    (0.9894009349916499, 0.027152459411754096),
    (0.9445750230732326, 0.062253523938647894),
    (0.8656312023878318, 0.09515851168249279),
    (0.755404408355003, 0.12462897125553388),
    (0.6178762444026438, 0.14959598881657674),
    (0.45801677765722737, 0.16915651939500254),
    (0.2816035507792589, 0.18260341504492358),
    (0.09501250983763744, 0.1894506104550685),
];

/// Each point of a rule between two limits, and its weight.
#[inline]
pub fn nodes(rule: &[(f64, f64)], from: f64, to: f64) -> impl Iterator<Item = (f64, f64)> {
    let (middle, half) = (0.5 * (from + to), 0.5 * (to - from));
    rule.iter().flat_map(move |&(node, weight)| {
        [-node, node].map(|node| (middle + half * node, half * weight))
    })
}

pub fn gauss_legendre<const N: usize>(
    rule: &[(f64, f64)],
    from: f64,
    to: f64,
    integrand: impl Fn(f64) -> Dual<N>,
) -> Dual<N> {
    nodes(rule, from, to).fold(Dual::from(0.0), |sum, (x, weight)| sum + integrand(x) * weight)
}

/// The integral from 0 to `length` of a function that falls from 0, and changes little within
/// `scale` of it. The panels double in width.
pub(crate) fn integrate_decay<const N: usize>(
    length: f64,
    scale: f64,
    integrand: impl Fn(f64) -> Dual<N>,
) -> Dual<N> {
    let (mut sum, mut from, mut to) = (Dual::from(0.0), 0.0, scale.min(length));
    loop {
        let panel = gauss_legendre(&LEGENDRE_16, from, to, &integrand);
        sum += panel;
        if to >= length || panel.is_negligible_beside(sum) {
            return sum;
        }
        (from, to) = (to, length.min(2.0 * to));
    }
}
