//! How the engine calls a built-in function.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stan_autodiff::{Fault, Real, Rng};
use stan_program::Type;

use crate::Value;

/// All the overloads of one name. The arguments have exactly the types of one of its signatures.
pub type Builtin = Arc<dyn Fn(&[Value], &mut Context<'_>) -> Result<Value, Fault> + Send + Sync>;

pub struct Context<'a> {
    /// The signature's result, which empty arguments do not reveal.
    pub result: &'a Type,
    /// Whether a density may leave out the terms that are constant, as for `~` and `_lupdf`.
    pub drop_constants: bool,
    /// What a `_jacobian` function adds to the log Jacobian. Zero on entry.
    pub log_jacobian: Real,
    pub rng: &'a mut Rng,
}

/// A user's function, passed to a higher-order built-in. It captures nothing.
pub trait Callable: Send + Sync {
    /// `drop_constants` applies where the function was passed as `_lupdf` or `_lupmf`.
    fn call(&self, arguments: &[Value], drop_constants: bool) -> Result<Value, Fault>;
}

/// Built-ins by name. `_lupdf` and `_lupmf` are found under `_lpdf` and `_lpmf`.
#[derive(Default)]
pub struct Registry {
    functions: FxHashMap<String, Builtin>,
}

impl Registry {
    pub fn add(
        &mut self,
        name: impl Into<String>,
        function: impl Fn(&[Value], &mut Context<'_>) -> Result<Value, Fault> + Send + Sync + 'static,
    ) {
        let replaced = self.functions.insert(name.into(), Arc::new(function));
        debug_assert!(replaced.is_none(), "a built-in is registered twice");
    }

    pub fn get(&self, name: &str) -> Option<&Builtin> {
        self.functions.get(name)
    }
}
