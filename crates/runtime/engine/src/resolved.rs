//! The built-in functions that a program calls, and how the evaluator must treat each.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stan_distributions::{ScalarVariate, scalar_variate};
use stan_program::{Callee, Expr, ExprKind, Program, StmtKind, Type};
use stan_value::Builtin;

pub(crate) struct Resolved {
    pub function: &'static Builtin,
    pub is_unnormalized: bool,
    pub is_random: bool,
    /// Whether it draws in a way that a trace can follow.
    pub shapes_noise: bool,
    pub adds_jacobian: bool,
    /// Whether it sums one term of a distribution for each element of its arguments.
    pub is_univariate: bool,
    pub takes_function: bool,
    pub reads_sizes_only: bool,
    /// Whether it does to integers in its first argument just what it does to reals.
    pub treats_ints_as_reals: bool,
    pub variate: Option<ScalarVariate>,
}

pub(crate) fn resolve_calls(program: &Program) -> FxHashMap<Arc<str>, Resolved> {
    let mut builtins = FxHashMap::default();
    let mut add = |name: &str, arguments: &[Expr]| {
        if !builtins.contains_key(name) {
            builtins.extend(resolve(name, arguments).map(|resolved| (Arc::from(name), resolved)));
        }
    };
    add("mdivide_right", &[]);
    program.walk(&mut |stmt| {
        let mut calls: Vec<&Expr> = Vec::new();
        stmt.for_each_expression(&mut |expr| calls.push(expr));
        match &stmt.kind {
            StmtKind::Assign { operator: Some(operator), .. } => add(operator.function(), &[]),
            StmtKind::Tilde(tilde) => {
                calls.extend(tilde.truncation.iter().flat_map(|truncation| {
                    truncation
                        .lower
                        .iter()
                        .chain(&truncation.upper)
                        .map(|(_, tail)| tail)
                        .chain(&truncation.lcdf_at_lower)
                }))
            }
            _ => {}
        }
        for call in calls {
            call.walk(&mut |expr| match &expr.kind {
                ExprKind::Unary(operator, _) => add(operator.function(), &[]),
                ExprKind::Binary(operator, ..) => add(operator.function(), &[]),
                ExprKind::Call(Callee::Builtin(name), arguments) => add(name, arguments),
                _ => {}
            });
        }
    });
    builtins
}

fn resolve(name: &str, arguments: &[Expr]) -> Option<Resolved> {
    let normalized = stan_signatures::normalized(name);
    let is_random = name.ends_with("_rng");
    Some(Resolved {
        function: crate::library::builtin(&normalized)?,
        is_unnormalized: normalized != name,
        is_random,
        shapes_noise: crate::library::shapes_noise(name),
        adds_jacobian: name.ends_with("_jacobian"),
        is_univariate: is_univariate(&normalized),
        takes_function: arguments.iter().any(|argument| matches!(argument.ty, Type::Function(_))),
        reads_sizes_only: matches!(name, "size" | "dims" | "num_elements"),
        treats_ints_as_reals: matches!(
            name,
            "sum"
                | "min"
                | "max"
                | "abs"
                | "to_vector"
                | "to_row_vector"
                | "to_array_1d"
                | "head"
                | "tail"
                | "segment"
                | "reverse"
        ),
        variate: is_random.then(|| scalar_variate(name)).flatten(),
    })
}

fn is_univariate(name: &str) -> bool {
    let distribution = ["_lpdf", "_lpmf", "_lcdf", "_lccdf"]
        .into_iter()
        .find_map(|suffix| name.strip_suffix(suffix));
    distribution
        .is_some_and(|distribution| scalar_variate(&format!("{distribution}_rng")).is_some())
}
