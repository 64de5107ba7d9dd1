//! Every built-in function, by name.

use std::sync::LazyLock;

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
