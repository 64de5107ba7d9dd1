//! Student's t distribution function and its inverse.

use std::f64::consts::LN_2;

use crate::{Dual, Tail, beta_quantile_logit, lbeta, log_beta_tail, log1p_exp};

/// The derivative by the degrees of freedom is 0 unless `by_freedom`.
pub fn log_student_cdf(t: f64, freedom: f64, by_freedom: bool) -> Dual<2> {
    let logit = freedom.ln() - 2.0 * t.abs().ln();
    let both = log_beta_tail(Tail::Lower, 0.5 * freedom, 0.5, logit, by_freedom);
    let slope = if by_freedom { 0.5 * both.slopes[0] + both.slopes[2] / freedom } else { 0.0 };
    let beyond = Dual { value: both.value - LN_2, slopes: [slope] };
    let log = if t > 0.0 { beyond.log1m_exp() } else { beyond };
    let log_density =
        -0.5 * (freedom + 1.0) * log1p_exp(-logit) - 0.5 * freedom.ln() - lbeta(0.5 * freedom, 0.5);
    Dual { value: log.value, slopes: [(log_density - log.value).exp(), log.slopes[0]] }
}

pub fn student_quantile(p: f64, freedom: f64) -> Dual<2> {
    let beyond = p.min(1.0 - p);
    let logit = beta_quantile_logit(0.5 * freedom, 0.5, 2.0 * beyond);
    let distance = freedom.sqrt() * (-0.5 * logit).exp();
    let [by_t, by_freedom] = log_student_cdf(-distance, freedom, true).slopes;
    let side = if p < 0.5 { -1.0 } else { 1.0 };
    Dual { value: side * distance, slopes: [1.0 / (beyond * by_t), side * by_freedom / by_t] }
}
