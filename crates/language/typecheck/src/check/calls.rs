//! Calls of functions by name.

use stan_diagnostics::{Diagnostic, Fix, Span};
use stan_program::{Effect, Expr, ExprKind, FunctionId, Type};
use stan_signatures::normalized;
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Call, Node, Token};

use super::{Checker, error_expr};
use crate::codes::{INVALID_FUNCTION_USE, NO_OVERLOAD, VERTICAL_BAR};

/// Where a call stands, and what it is called in messages.
#[derive(Clone, Copy)]
pub(super) struct Site<'s> {
    pub written: &'s str,
    pub name_span: Span,
    pub span: Span,
}

impl<'a> Checker<'a> {
    /// Its type is `Void` for a function without a result.
    pub(super) fn call(&mut self, call: Call<'a>) -> Expr {
        let name = call.name.text;
        let site = Site {
            written: name,
            name_span: self.span(call.name.range),
            span: self.span(call.node.range()),
        };
        if name == "target" {
            return self.target_call(call, site.span);
        }
        if !self.is_function(name) {
            return self.old_call(call, site).unwrap_or_else(|| {
                self.unknown_function(name, site.name_span);
                // The arguments may have mistakes of their own, or name functions.
                self.arguments(call, true);
                error_expr(site.span)
            });
        }
        if let Some(variable) = self.scope.get(name)
            && self.builtins.get(name).is_none()
        {
            let message = format!("here `{name}` is a variable, which hides the function");
            self.report(
                Diagnostic::error(&INVALID_FUNCTION_USE, site.name_span, message)
                    .with_related(self.program[variable].span, "the variable is declared here")
                    .with_help("rename one of them"),
            );
        }
        self.check_bar(call);
        self.check_effect(name, site.name_span);
        let takes_functions = self.builtins.get(name).is_some();
        let arguments = self.arguments(call, takes_functions);
        let value = self.apply(&[name], arguments, site);
        self.deprecate_call(name, call.name, &value);
        self.note_log_call(call, &value);
        value
    }

    pub(super) fn is_function(&mut self, name: &str) -> bool {
        self.builtins.get(name).is_some() || self.user_functions.contains_key(&*normalized(name))
    }

    pub(super) fn arguments(&mut self, call: Call<'a>, may_be_functions: bool) -> Vec<Expr> {
        let mut arguments = Vec::with_capacity(call.arguments().count());
        for node in call.arguments() {
            let function = if may_be_functions { self.function_argument(node) } else { None };
            arguments.push(function.unwrap_or_else(|| self.expression(node)));
        }
        arguments
    }

    /// The first overload stands in until the call has chosen one.
    fn function_argument(&mut self, node: Node<'a>) -> Option<Expr> {
        let name = node.tokens().next().filter(|_| node.kind() == SyntaxKind::Name)?;
        if self.scope.get(name.text).is_some() {
            return None;
        }
        let first = *self.user_functions.get(&*normalized(name.text))?.first()?;
        let span = self.span(name.range);
        let effect = Effect::of(name.text);
        if effect == Effect::Unnormalized {
            self.check_effect(name.text, span);
        }
        Some(self.function_value(first, effect, span))
    }

    pub(super) fn function_value(&self, function: FunctionId, effect: Effect, span: Span) -> Expr {
        let signature = &self.signatures[function.0 as usize];
        let ty =
            if signature.is_damaged { Type::Error } else { Type::Function(signature.ty.clone()) };
        Expr { kind: ExprKind::Function(function, effect), ty, span, is_data: true }
    }

    /// A function argument, now standing for the overload that its call has chosen.
    pub(super) fn with_overload(&self, argument: &Expr, overload: FunctionId) -> Expr {
        match argument.kind {
            ExprKind::Function(_, effect) => self.function_value(overload, effect, argument.span),
            _ => argument.clone(),
        }
    }

    /// The overloads that a function argument may stand for.
    pub(super) fn overloads_of(&self, argument: &Expr) -> &[FunctionId] {
        match argument.kind {
            ExprKind::Function(first, _) => &self.user_functions[&*self.program[first].name],
            _ => &[],
        }
    }

    fn target_call(&mut self, call: Call<'a>, span: Span) -> Expr {
        if !self.arguments(call, false).is_empty() {
            let help = "to add to the log density, write `target += …;`";
            self.error(&NO_OVERLOAD, span, "`target()` takes no arguments", Some(help));
            return error_expr(span);
        }
        self.target(span)
    }

    pub(super) fn target(&mut self, span: Span) -> Expr {
        self.require_target("`target()`", span);
        Expr { kind: ExprKind::Target, ty: Type::Real, span, is_data: false }
    }

    fn check_bar(&mut self, call: Call) {
        let Some(separator) = call.first_separator() else { return };
        let name = call.name.text;
        let effect = Effect::of(name);
        let (message, edit) = match (separator.kind == SyntaxKind::Bar, effect.takes_bar()) {
            (false, true) if effect == Effect::Cdf => return self.old_cdf_comma(call, separator),
            (false, true) => {
                (format!("`{name}` needs `|` after its first argument"), self.bar_edit(separator))
            }
            (true, false) => (
                format!("`{name}` is not a probability function, so it takes no `|`"),
                self.edit(separator.range, ","),
            ),
            _ => return,
        };
        let mark = edit.text.trim().to_owned();
        self.report(
            Diagnostic::error(&VERTICAL_BAR, self.span(separator.range), message)
                .with_help(format!("write `{mark}` here"))
                .with_fix(Fix {
                    title: format!("Replace with `{mark}`"),
                    edits: vec![edit],
                    keeps_meaning: false,
                }),
        );
    }

    /// Turns the comma after a first argument into a bar.
    pub(super) fn bar_edit(&self, comma: Token) -> stan_diagnostics::Edit {
        let after = &self.parse.text()[comma.range.end().into()..];
        self.edit(comma.range, if after.starts_with(char::is_whitespace) { " |" } else { " | " })
    }
}
