//! `~` statements and their truncation.

use stan_diagnostics::Span;
use stan_program::{Callee, Effect, Expr, ExprKind, StmtKind, Tilde, Truncation, Type};
use stan_signatures::normalized;
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Call, Node};

use super::Checker;
use super::calls::Site;
use super::types::{a, fits, has_error, listed};
use crate::codes::INVALID_TRUNCATION;

impl<'a> Checker<'a> {
    /// The name of a distribution's `_lpdf` or `_lpmf` function.
    pub(super) fn density_of(&mut self, distribution: &str) -> Option<String> {
        let names = ["_lpdf", "_lpmf"].map(|suffix| [distribution, suffix].concat());
        names.into_iter().find(|name| self.is_function(name))
    }

    pub(super) fn tilde(
        &mut self,
        statement: Node<'a>,
        outcome: Node<'a>,
        call: Option<Call<'a>>,
        truncation: Option<Node<'a>>,
    ) -> StmtKind {
        let mut arguments = Vec::with_capacity(1 + call.map_or(0, |call| call.arguments().count()));
        arguments.push(self.expression(outcome));
        let Some(call) = call else { return StmtKind::Error(arguments) };
        let (name, name_span) = self.without_old_suffix(call.name);
        let operator =
            statement.token(SyntaxKind::Tilde).map_or(name_span, |tilde| self.span(tilde.range));
        self.require_model("`~`", operator);
        arguments.extend(self.arguments(call, true));

        let spellings = ["_lupmf", "_lupdf"].map(|suffix| [name, suffix].concat());
        let mut names: Vec<&str> =
            spellings.iter().map(String::as_str).filter(|name| self.is_function(name)).collect();
        if Effect::of(name).takes_bar() || name.ends_with("_ccdf") {
            names.clear();
        }
        let old_spelling;
        if names.is_empty() {
            old_spelling = [name, "_log"].concat();
            if !self.is_old_distribution(&old_spelling, name_span) {
                self.unknown_distribution(name, name_span);
                return StmtKind::Error(arguments);
            }
            names.push(&old_spelling);
        }
        let site = Site {
            written: name,
            name_span,
            span: self.span(outcome.range().cover(call.node.range())),
        };
        let parameters = truncation.map(|_| arguments[1..].to_vec());
        let density = self.apply(&names, arguments, site);
        if let ExprKind::Call(Callee::Builtin(function), _) = &density.kind {
            self.deprecate_call(&normalized(function), call.name, &density);
        }
        let truncation = truncation.zip(parameters).and_then(|(node, parameters)| {
            let was_muted = self.muted;
            self.muted |= density.ty == Type::Error;
            let truncation = self.truncation(node, &parameters, site);
            self.muted = was_muted;
            truncation
        });
        StmtKind::Tilde(Box::new(Tilde { name: name.into(), name_span, density, truncation }))
    }

    fn truncation(
        &mut self,
        node: Node<'a>,
        parameters: &[Expr],
        site: Site,
    ) -> Option<Truncation> {
        let span = self.span(node.range());
        let site = Site { span, ..site };
        let (lower, upper) = node.truncation();
        let [lower, upper] =
            [lower, upper].map(|bound| bound.map(|node| self.truncation_bound(node)));
        if lower.is_none() && upper.is_none() {
            return None;
        }
        // Stan asks for both functions at each bound, whichever it then uses.
        let mut at = |bound: Option<Expr>| match bound {
            None => Some(None),
            Some(bound) => {
                let below = self.cumulative(["_lcdf", "_cdf_log"], &bound, parameters, site)?;
                let above = self.cumulative(["_lccdf", "_ccdf_log"], &bound, parameters, site)?;
                Some(Some((bound, below, above)))
            }
        };
        let (lower, upper) = (at(lower)?, at(upper)?);
        let (lower, lcdf_at_lower) =
            lower.map(|(bound, below, above)| ((bound, above), below)).unzip();
        Some(Truncation {
            lcdf_at_lower: lcdf_at_lower.filter(|_| upper.is_some()),
            lower,
            upper: upper.map(|(bound, below, _)| (bound, below)),
        })
    }

    fn truncation_bound(&mut self, node: Node<'a>) -> Expr {
        let bound = self.expression(node);
        if fits(&bound.ty, &Type::Real) {
            return bound;
        }
        let message = format!("a truncation bound must be one number, not {}", a(&bound.ty));
        self.error(&INVALID_TRUNCATION, bound.span, message, Some("loop over the elements"));
        Expr { ty: Type::Error, ..bound }
    }

    /// Calls one of a distribution's cumulative functions, given its suffix and its removed one.
    fn cumulative(
        &mut self,
        suffixes: [&str; 2],
        bound: &Expr,
        parameters: &[Expr],
        site: Site,
    ) -> Option<Expr> {
        let [name, old_name] = suffixes.map(|suffix| [site.written, suffix].concat());
        let name = if self.is_function(&name) {
            name
        } else if self.is_old_distribution(&old_name, site.name_span) {
            old_name
        } else {
            let help = "write the truncation out with `target +=`. For a parameter with fixed \
                bounds, \
                        declaring them is enough";
            self.cannot_truncate(
                site.span,
                site.written,
                format!("there is no `{name}`"),
                Some(help),
            );
            return None;
        };
        let mut arguments = [std::slice::from_ref(bound), parameters].concat();
        let choice = self.choose(&[&name], &mut arguments);
        if !choice.is_made() && !has_error(&bound.ty) {
            let types = listed(arguments.iter().map(|argument| &argument.ty));
            let is_discrete =
                stan_signatures::distribution(site.written).is_some_and(|it| it.is_discrete());
            let help = is_discrete.then_some("the bounds of a discrete distribution are integers");
            self.cannot_truncate(
                site.span,
                site.written,
                format!("`{name}` cannot take ({types})"),
                help,
            );
            return None;
        }
        Some(self.complete(&[&name], choice, arguments, site).0)
    }

    fn cannot_truncate(
        &mut self,
        span: Span,
        distribution: &str,
        reason: String,
        help: Option<&str>,
    ) {
        self.error(
            &INVALID_TRUNCATION,
            span,
            format!("`{distribution}` cannot be truncated: {reason}"),
            help,
        );
    }
}
