//! Every built-in function, by name.

use std::sync::LazyLock;

pub use stan_distributions::multivariate::shapes_noise;
use stan_value::{Builtin, Registry};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    stan_functions::register(&mut registry);
    stan_distributions::register(&mut registry);
    stan_higher_order::register(&mut registry);
    registry
});

/// `_lupdf` and `_lupmf` are found under `_lpdf` and `_lpmf`.
pub fn builtin(name: &str) -> Option<&'static Builtin> {
    REGISTRY.get(name)
}

/// Whether a built-in that gives a vector computes each element from those at its position alone.
pub fn is_elementwise(name: &str) -> bool {
    static ELEMENTWISE: LazyLock<Registry> = LazyLock::new(|| {
        let mut registry = Registry::default();
        stan_functions::elementwise::register(&mut registry);
        registry
    });
    ELEMENTWISE.get(name).is_some()
}
