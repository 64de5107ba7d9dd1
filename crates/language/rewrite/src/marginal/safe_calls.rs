//! Finding the calls that would fail, or spoil the gradient, for an impossible state.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use stan_dataflow::Dependents;
use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, BlockKind, Callee, Constraint, Effect, Expr, ExprKind, FunctionId, Stmt, StmtKind,
    Type, VariableId,
};
use stan_signatures::{Domain, Shorthand, Trait, has_trait};

use super::{safe, zeros};
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::print::FileEdits;
use crate::tree::*;

/// How far a variable's definitions are followed.
const DEPTH: usize = 4;

pub struct SafeCalls {
    /// What may differ between the states.
    varying: Variables,
    /// The user's functions that are given a state, directly or not.
    reached: BTreeSet<FunctionId>,
    /// Each stand-in's name, by that of the built-in function. In a translation each call has its
    /// own, known by its spans, so that an error inside it is reported on that call.
    names: HashMap<(String, Vec<Span>), String>,
    definitions: Vec<String>,
}

impl SafeCalls {
    pub fn new(
        draft: &Draft,
        dependence: &Dependents,
        for_states: &[Stmt],
    ) -> Result<Self, Refusal> {
        let (mut reached, mut varying) = (BTreeSet::new(), dependence.variables.clone());
        let mut waiting: Vec<&Stmt> = for_states.iter().collect();
        while let Some(stmt) = waiting.pop() {
            for_each_part(stmt, &mut |_, part| {
                if let ExprKind::Call(Callee::User { function, .. }, _) = part.kind
                    && mentions(part, &varying)
                    && reached.insert(function)
                {
                    let definition = &draft.program[function];
                    varying.extend(
                        definition
                            .arguments
                            .iter()
                            .chain(&declared_under(definition.body.as_slice())),
                    );
                    waiting.extend(&definition.body);
                }
            });
        }
        for function in reached.iter().map(|&function| &draft.program[function]) {
            let mut rejection = None;
            function.body.iter().for_each(|body| {
                body.walk(&mut |stmt| {
                    rejection =
                        rejection.or(matches!(stmt.kind, StmtKind::Reject(_)).then_some(stmt.span))
                });
            });
            if let Some(span) = rejection {
                let reason = format!(
                    "`{}` is given a state, and rejecting one state here would reject them all",
                    function.name
                );
                return Err(refusal(
                    span,
                    reason,
                    "return `negative_infinity()` for an impossible state, or use `fatal_error` for a mistake",
                ));
            }
        }
        Ok(SafeCalls { varying, reached, names: HashMap::new(), definitions: Vec::new() })
    }

    /// Replaces the calls at risk by calls of their stand-ins.
    pub fn protect(&mut self, draft: &mut Draft, region: &mut [Stmt]) {
        change_expressions(region, &mut |expr| {
            change_upwards(expr, &mut |part| {
                if let (Some(name), ExprKind::Call(callee, _)) =
                    (self.stand_in(draft, part), &mut part.kind)
                {
                    *callee = Callee::Builtin(name.into());
                }
            });
        });
        if draft.is_translation {
            zeros::expose(draft, region);
        }
    }

    /// Protects the user's functions too, and gives the definitions of all the stand-ins.
    pub fn finish(mut self, draft: &mut Draft, file_edits: &mut FileEdits) -> Vec<String> {
        let program = draft.program;
        for body in std::mem::take(&mut self.reached)
            .into_iter()
            .filter_map(|function| program[function].body.as_ref())
        {
            for_each_part(body, &mut |_, part| {
                let written =
                    draft.sources.text(part.span).split('(').next().unwrap_or("").trim_end().len();
                if file_edits.holds(part.span)
                    && let Some(name) = self.stand_in(draft, part)
                {
                    let Range { start, .. } = Range::<usize>::from(part.span.range);
                    file_edits.replace(start..start + written, name);
                }
            });
        }
        self.definitions
    }

    fn stand_in(&mut self, draft: &mut Draft, call: &Expr) -> Option<String> {
        let (name, arguments) = builtin_call(call)?;
        let name = stan_signatures::normalized(name).into_owned();
        if !self.is_at_risk(draft, &name, arguments) {
            return None;
        }
        let parts = std::iter::once(call).chain(arguments).filter(|_| draft.is_translation);
        let key = (name.clone(), parts.map(|part| part.span).collect());
        let stand_in = self.names.get(&key).cloned().unwrap_or_else(|| {
            let number =
                if draft.is_translation { self.names.len().to_string() } else { String::new() };
            let prefixes = (1..).map(|count| format!("safe{number}_").repeat(count));
            prefixes
                .map(|prefix| prefix + &name)
                .find(|wanted| !draft.is_taken(wanted))
                .expect("the names have no end")
        });
        for definition in safe::definitions(draft, &name, &stand_in, arguments)? {
            let definition = draft.written_for(call.span, definition);
            if !self.definitions.contains(&definition) {
                self.definitions.push(definition);
            }
        }
        draft.own_names.insert(stand_in.clone(), name);
        self.names.insert(key, stand_in.clone());
        Some(stand_in)
    }

    fn is_at_risk(&self, draft: &Draft, name: &str, arguments: &[Expr]) -> bool {
        let varies = |expr: &Expr| mentions(expr, &self.varying);
        let is_safe =
            |expr: &Expr| draft.is_fixed(expr) && !varies(expr) || is_interior(draft, expr, DEPTH);
        let Some(distribution) = distribution_of(name).and_then(stan_signatures::distribution)
        else {
            return match name {
                "log" if safe::needs_no_check(draft, Domain::NonNegative, &arguments[0]) => false,
                "log" | "log1m" => !is_safe(&arguments[0]),
                _ => name == "lchoose" && arguments.iter().any(varies),
            };
        };
        let roles = std::iter::once(&distribution.outcome).chain(distribution.arguments);
        roles.zip(arguments).any(|(role, argument)| match role.domain {
            domain
                if distribution.is_discrete() && safe::needs_no_check(draft, domain, argument) =>
            {
                false
            }
            Domain::Real => {
                matches!(distribution.shorthand, Some(Shorthand::Link { inverse_link: "exp", .. }))
                    && varies(argument)
                    && takes_logarithm(argument)
            }
            Domain::Probability | Domain::Simplex | Domain::NonNegative
                if distribution.is_discrete() =>
            {
                !is_safe(argument)
            }
            Domain::CountUpTo(_) | Domain::AtLeast(_) | Domain::Above(_) => {
                varies(argument) || varies(&arguments[1])
            }
            Domain::Between(..) | Domain::Integer => false,
            Domain::Binary | Domain::Count | Domain::Category | Domain::PositiveInteger => {
                varies(argument) && !fits(draft, argument, role.domain, arguments)
            }
            _ => varies(argument) && !is_interior(draft, argument, DEPTH),
        })
    }
}

fn takes_logarithm(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| {
        found |= builtin_call(part).is_some_and(|(name, _)| name.ends_with("log"))
    });
    found
}

/// Whether a state's declared bounds keep it in the domain.
fn fits(draft: &Draft, state: &Expr, domain: Domain, arguments: &[Expr]) -> bool {
    let declared = access(state).and_then(|(variable, _)| draft.declared_type(variable));
    let Some(Constraint::Bounds { lower: Some(lower), upper }) = declared.map(|ty| ty.constraint())
    else {
        return false;
    };
    let (least, most) = match domain {
        Domain::Binary => (0, Some(integer(1))),
        Domain::Category => (1, arguments.last().map(|chances| draft.length(chances))),
        Domain::PositiveInteger => (1, None),
        _ => (0, None),
    };
    let is_in_order =
        |low: &Expr, high: &Expr| draft.difference(high, low).is_some_and(|gap| gap >= 0);
    is_in_order(&integer(least), lower)
        && most.is_none_or(|most| upper.as_ref().is_some_and(|upper| is_in_order(upper, &most)))
}

/// Whether the value is evidently never exactly 0 or 1, as a continuous parameter never is.
fn is_interior(draft: &Draft, expr: &Expr, depth: usize) -> bool {
    if let ExprKind::Conditional(_, then, otherwise) = &expr.kind {
        return [then, otherwise].into_iter().all(|arm| is_interior(draft, arm, depth));
    }
    match (builtin_call(expr), expr.root_variable()) {
        (Some(("not_a_number", _)), _) => true,
        _ if *expr.unpromoted().ty.without_arrays().1 == Type::Int => false,
        (Some((name, [argument])), _) if has_trait(name, Trait::StaysInsideRange) => {
            !takes_logarithm(argument)
        }
        (_, Some(variable)) if draft.is_from(variable, BlockKind::Parameters) => true,
        (_, Some(variable)) => depth > 0 && has_interior_values(draft, variable, depth - 1),
        _ => false,
    }
}

fn has_interior_values(draft: &Draft, variable: VariableId, depth: usize) -> bool {
    let assignments = draft.assignments(variable);
    let is_plain = |each: &stan_dataflow::Assignment| each.operator.is_none() && !each.is_indirect;
    !assignments.is_empty()
        && assignments.iter().all(|each| is_plain(each) && is_interior(draft, each.value, depth))
}

/// Whether the expression may make sense only for the states that earlier terms allow, as
/// `lgamma(N - y + 1)` does after `y ~ binomial(N, p)`.
pub fn may_fail(dependence: &Dependents, expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| {
        let is_partial = match &part.kind {
            ExprKind::Index(..) | ExprKind::Call(Callee::User { .. }, _) => true,
            ExprKind::Binary(
                BinaryOp::Divide | BinaryOp::IntDivide | BinaryOp::Modulo,
                _,
                divisor,
            ) => dependence.affects(divisor),
            _ => builtin_call(part).is_some_and(|(name, _)| {
                has_trait(name, Trait::FailsBelowZero) && !safe::has_scalar_stand_in(name)
                    || matches!(part.effect(), Effect::LogTail | Effect::Cdf)
            }),
        };
        if is_partial {
            part.walk(&mut |inner| {
                found |= matches!(inner.kind, ExprKind::Binary(BinaryOp::Subtract, ..))
                    && inner.ty == Type::Int
                    && dependence.affects(inner);
            });
        }
    });
    found
}
