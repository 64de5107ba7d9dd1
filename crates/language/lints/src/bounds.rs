//! Advice to bound a parameter, given only where the bounds would compile and change nothing else.

use stan_dataflow::Factor;
use stan_diagnostics::{Fix, Span, TextRange, TextSize};
use stan_program::{Constraint, Effect, Expr, ExprKind, Index, Origin, StmtKind, Type, VariableId};
use stan_signatures::{Domain, asks_for_sizes};

use crate::context::Facts;
use crate::patterns::{literal, plain_variable, replacement};
use crate::reach::Reach;

/// An end of the allowed values.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    /// NaN where it is finite and not a constant.
    pub value: f64,
    pub text: &'a str,
    /// Absent where the table gives the number.
    pub expr: Option<&'a Expr>,
}

impl<'a> Limit<'a> {
    pub fn at(facts: &Facts<'a>, expr: &'a Expr) -> Limit<'a> {
        let value = Reach::of(facts, expr).constant().unwrap_or(f64::NAN);
        Limit { value, text: facts.text(expr.span), expr: Some(expr) }
    }
}

/// A parameter, or a part of one, that can pass the limits of one density.
pub struct Excess<'f, 'a> {
    pub facts: &'f Facts<'a>,
    pub factor: &'f Factor<'a>,
    pub parameter: VariableId,
    pub expr: &'a Expr,
    /// The lower and the upper limit.
    pub limits: [Option<Limit<'a>>; 2],
    /// Which of them it can pass.
    pub passes: [bool; 2],
}

impl<'a> Excess<'_, 'a> {
    /// The help, and the edit if there is a safe one.
    pub fn advice(&self) -> (String, Option<Fix>) {
        let (name, quoted) = (self.facts.name(self.parameter), self.facts.quote(self.expr));
        let constraint = self.facts.constraint(self.parameter);
        let ends = self.ends(constraint);
        let named = ["lower", "upper"].into_iter().zip(ends);
        let listed: Vec<String> =
            named.filter_map(|(side, end)| Some(format!("{side}={}", end?.text))).collect();
        let bounds = format!("<{}>", listed.join(", "));
        let help = match constraint {
            _ if !ends.iter().flatten().all(|end| self.can_declare(end)) => format!(
                "these limits cannot stand in the declaration of `{name}`. Compute them before it, \
                 or compute {quoted} from a parameter with fixed bounds"
            ),
            _ if !self.is_whole() => format!(
                "bounds on `{name}` would hold for all its elements, so make {quoted} a parameter \
                 of its own, with `{bounds}`"
            ),
            _ if self.has_other_arm() => format!(
                "bounds on `{name}` would hold in the other branch too, so give this branch a \
                 parameter of its own, with `{bounds}`"
            ),
            Constraint::None | Constraint::Bounds { .. } => {
                let fix = self.insertion(&bounds).filter(|_| *constraint == Constraint::None);
                return (format!("declare `{name}` with `{bounds}`"), fix);
            }
            Constraint::Affine { .. } => {
                format!("declare `{name}` with `{bounds}`, in place of its offset and multiplier")
            }
            Constraint::Ordered if bounds == "<lower=0>" => {
                format!("declare `{name}` with the type `positive_ordered`")
            }
            _ => format!(
                "the type of `{name}` takes no bounds, so transform it, or choose a distribution \
                 without these limits"
            ),
        };
        (help, None)
    }

    /// The limits that it passes, and its own bounds at the other ends, unless those leave nothing.
    fn ends(&self, constraint: &'a Constraint) -> [Option<Limit<'a>>; 2] {
        let Constraint::Bounds { lower, upper } = constraint else { return self.limits };
        let declared =
            [lower, upper].map(|end| end.as_deref().map(|end| Limit::at(self.facts, end)));
        match [0, 1].map(|end| if self.passes[end] { self.limits[end] } else { declared[end] }) {
            [Some(low), Some(high)] if low.value >= high.value => self.limits,
            merged => merged,
        }
    }

    /// Whether a limit is in scope at the declaration, and of a form and a type that a bound may have.
    fn can_declare(&self, limit: &Limit) -> bool {
        let Some(expr) = limit.expr.map(Expr::unpromoted) else { return true };
        let declared = &self.facts.program[self.parameter].ty;
        let mut can = expr.ty.is_scalar() || expr.ty == *declared;
        // The grammar of a bound ends at a comparison.
        can &= !limit.text.contains(['<', '>', '?', '=', '&']);
        expr.walk(&mut |part| {
            can &= match part.kind {
                // Variables are numbered in the order of their declarations.
                ExprKind::Variable(variable) => {
                    variable < self.parameter
                        && matches!(self.facts.program[variable].origin, Origin::Block(_))
                }
                ExprKind::Target => false,
                _ => !part.effect().changes_target() && part.effect() != Effect::Unnormalized,
            }
        });
        can
    }

    /// Whether the expression stands for every element in turn, as far as its indices show.
    fn is_whole(&self) -> bool {
        let sizes =
            self.facts[self.parameter].declaration.map(|it| it.ty.sizes()).unwrap_or_default();
        let mut indices = Vec::new();
        let mut part = self.expr.unpromoted();
        while let ExprKind::Index(base, own) = &part.kind {
            indices.splice(..0, own);
            part = base;
        }
        let spans = |from: Option<&Expr>, to: Option<&Expr>, size: &Expr| {
            let is_size = |to: &Expr| {
                let letters = |expr: &Expr| self.facts.text(expr.span).replace(' ', "");
                letters(to) == letters(size) || asks_for_sizes(to)
            };
            from.is_none_or(|from| literal(from) == Some(1.0)) && to.is_none_or(is_size)
        };
        indices.into_iter().zip(sizes).all(|(index, size)| match index {
            Index::Range(from, to) => spans(from.as_ref(), to.as_ref(), size),
            Index::Single(index) => match plain_variable(index).and_then(|it| self.facts[it].range)
            {
                Some((from, to)) => spans(Some(from), Some(to), size),
                // `group[n]` is taken to reach every group.
                None => matches!(index.kind, ExprKind::Index(..)) || literal(size) == Some(1.0),
            },
            Index::Multiple(indices) => indices.root_variable().is_some(),
        })
    }

    /// Whether the density is in one arm of an `if`, and the other arm uses the parameter otherwise.
    fn has_other_arm(&self) -> bool {
        let own = self.factor;
        let arm_of = |factor: &Factor<'a>, branch| {
            let mut inner = factor.density.stmt;
            for (stmt, _) in self.facts.around_factor(factor) {
                if let (true, StmtKind::If { then, .. }) = (std::ptr::eq(stmt, branch), &stmt.kind)
                {
                    return Some(then.span.range.contains_range(inner.span.range));
                }
                inner = stmt;
            }
            None
        };
        let mut branches = self.facts.around_factor(own).map(|(stmt, _)| stmt);
        self.facts[self.parameter].mentions > 1
            && branches.any(|branch| {
                let Some(arm) = arm_of(own, branch) else { return false };
                self.facts.factors.iter().any(|other| {
                    other.density.outcome.root_variable() == Some(self.parameter)
                        && other.density.distribution.is_none_or(|it| {
                            it.outcome.domain == Domain::Real && !other.density.is_truncated()
                        })
                        && arm_of(other, branch) == Some(!arm)
                })
            })
    }

    /// The edit, unless the declaration is shared with another variable.
    fn insertion(&self, bounds: &str) -> Option<Fix> {
        let (facts, parameter) = (self.facts, self.parameter);
        let type_span = facts[parameter].declaration?.type_span;
        let neighbours = [parameter.0.wrapping_sub(1), parameter.0 + 1];
        let mut neighbours =
            neighbours.into_iter().filter(|&id| (id as usize) < facts.program.variables.len());
        if neighbours
            .any(|id| facts[VariableId(id)].declaration.is_some_and(|it| it.type_span == type_span))
        {
            return None;
        }
        let (_, element) = facts.program[parameter].ty.without_arrays();
        let keyword =
            if *element == Type::Real { "real".to_owned() } else { format!("{element}[") };
        let start = facts.text(type_span).rfind(&keyword)?;
        let end =
            type_span.range.start() + TextSize::new((start + element.to_string().len()) as u32);
        let title = format!("Declare `{}` with `{bounds}`", facts.name(parameter));
        let span = Span::new(type_span.file, TextRange::empty(end));
        Some(replacement(title, span, bounds.to_owned(), false))
    }
}
