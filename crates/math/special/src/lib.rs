//! Special functions on plain numbers.
//!
//! A function that returns a [`Dual`] gives its derivatives by its real arguments, in their order.

mod bessel;
mod compound;
mod dual;
mod gamma;
mod hypergeometric;
mod incomplete;
mod lambert;
mod logistic;
mod normal;
mod quadrature;
mod skew;
mod stirling;
mod student;
mod von_mises;

pub use bessel::{bessel_i, bessel_k, log_bessel_i};
pub use compound::{
    log_beta_binomial_cdf, log_beta_negative_binomial_tail, log_yule_simon_upper_tail,
};
pub use dual::Dual;
pub use gamma::{digamma, lgamma, polygamma};
pub use hypergeometric::hypergeometric;
pub use incomplete::{Tail, beta_quantile_logit, log_beta_tail, log_beta_tail_at, log_gamma_tail};
pub use lambert::{lambert_w0, lambert_wm1};
pub use logistic::{inv_logit, log_sum_exp, log1m_exp, log1p_exp};
pub use normal::{
    LOG_SQRT_TWO_PI, inv_erfc, log_normal_cdf, normal_hazard, normal_log_quantile, normal_quantile,
};
pub use quadrature::{LEGENDRE_8, LEGENDRE_16, gauss_legendre, nodes};
pub use skew::{log_skew_normal_cdf, owens_t};
pub use stirling::{lbeta, log_rising_factorial};
pub use student::{log_student_cdf, student_quantile};
pub use von_mises::log_von_mises_mass;
