//! Built-in functions of scalars, and their vectorised forms.

mod broadcast;
mod checks;
mod complex;
mod elementary;
mod factorials;
mod formulas;
mod hypergeometric;
mod integers;
mod logarithmic;
mod opaque;
mod special;

use stan_value::Registry;

pub use checks::{common_length, require, require_all};
pub use formulas::{
    branch, is_usually_above, lbeta, lchoose, log_diff_exp, log_inv_logit, log_rising_factorial,
    probability_from_logs, times,
};
pub use special::{log_bessel_i, log_beta_tail, log_beta_tail_at, log_gamma_tail};

pub fn register(registry: &mut Registry) {
    complex::register(registry);
    elementary::register(registry);
    factorials::register(registry);
    hypergeometric::register(registry);
    integers::register(registry);
    logarithmic::register(registry);
    special::register(registry);
}
