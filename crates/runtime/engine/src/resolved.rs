//! The built-in functions that a program calls, and how the evaluator must treat each.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stan_distributions::{ScalarVariate, scalar_variate};
use stan_program::{Callee, Effect, Expr, ExprKind, Program, StmtKind, Type};
use stan_signatures::{Distribution, Trait};
use stan_value::Builtin;

pub(crate) struct Resolved {
    pub function: &'static Builtin,
    pub is_unnormalized: bool,
    pub is_random: bool,
    /// Whether it draws in a way that a trace can follow.
    pub shapes_noise: bool,
    pub adds_jacobian: bool,
    /// The distribution whose log density or log tail it gives.
    pub distribution: Option<&'static Distribution>,
    /// Whether it sums one term of a distribution for each element of its arguments.
    pub is_univariate: bool,
    pub is_elementwise: bool,
    pub is_discontinuous: bool,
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
    let (declared, effect) = (stan_signatures::function(name)?, Effect::of(name));
    let distribution = declared.distribution().map(|(distribution, _)| distribution);
    Some(Resolved {
        function: crate::library::builtin(declared.name())?,
        is_unnormalized: effect == Effect::Unnormalized,
        is_random: effect == Effect::Random,
        shapes_noise: declared.has(Trait::ShapesNoise),
        adds_jacobian: effect == Effect::Jacobian,
        distribution: distribution.filter(|_| effect.is_log_probability()),
        is_univariate: effect.is_log_probability()
            && distribution.is_some_and(Distribution::is_univariate),
        is_elementwise: declared.has(Trait::Elementwise),
        is_discontinuous: declared.has(Trait::Discontinuous),
        takes_function: arguments.iter().any(|argument| matches!(argument.ty, Type::Function(_))),
        reads_sizes_only: declared.has(Trait::ReadsSizes),
        treats_ints_as_reals: declared.has(Trait::TreatsIntsAsReals),
        variate: distribution
            .filter(|_| effect == Effect::Random)
            .and_then(|it| scalar_variate(it.name)),
    })
}
