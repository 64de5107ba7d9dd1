//! Special functions on plain numbers.

mod gamma;
mod logistic;
mod normal;

pub use gamma::{digamma, lgamma, polygamma};
pub use logistic::{inv_logit, log_sum_exp, log1m_exp, log1p_exp};
pub use normal::{log_normal_cdf, normal_hazard};
