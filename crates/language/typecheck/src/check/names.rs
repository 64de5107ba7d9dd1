//! Declaring variables and looking them up.

use rustc_hash::{FxBuildHasher, FxHashMap};
use stan_diagnostics::{Diagnostic, Span};
use stan_program::{BlockKind, Expr, ExprKind, Origin, Type, Variable, VariableId};
use stan_signatures::normalized;
use stan_syntax::view::Token;
use stan_syntax::{is_reserved, reserved_since};

use super::types::is_discrete;
use super::{Checker, Context, error_expr};
use crate::codes::{DUPLICATE_NAME, INVALID_FUNCTION_USE, RESERVED_NAME};
use crate::{Role, Target};

pub(super) struct Scope<'a> {
    visible: FxHashMap<&'a str, VariableId>,
    /// Each declaration in force, with the one that it wrongly hides.
    declared: Vec<(&'a str, Option<VariableId>)>,
}

impl<'a> Scope<'a> {
    /// With room for a small program.
    pub fn new() -> Self {
        Scope {
            visible: FxHashMap::with_capacity_and_hasher(48, FxBuildHasher),
            declared: Vec::with_capacity(48),
        }
    }

    pub fn get(&self, name: &str) -> Option<VariableId> {
        self.visible.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.visible.keys().copied()
    }
}

impl<'a> Checker<'a> {
    /// Runs a check whose declarations end with it.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.declared.len();
        let result = check(self);
        for (name, hidden) in self.scope.declared.drain(outer..).rev() {
            match hidden {
                Some(variable) => self.scope.visible.insert(name, variable),
                None => self.scope.visible.remove(name),
            };
        }
        result
    }

    pub(super) fn check_new_name(&mut self, name: Token, target: Target) {
        if reserved_since(name.text).is_some() {
            self.note_newly_reserved(target, self.span(name.range));
        } else {
            self.check_unreserved(name);
        }
    }

    /// Reports a name that neither a variable nor a function may have.
    pub(super) fn check_unreserved(&mut self, name: Token) {
        let (text, span) = (name.text, self.span(name.range));
        let reason = if text.ends_with("__") {
            "names that end in `__` are kept for Stan's own output"
        } else if is_reserved(text) {
            "it is a reserved word"
        } else if text.strip_suffix("_model").is_some_and(|stem| stem == self.file_stem) {
            "Stan gives that name to the model in this file"
        } else if normalized(text) != text {
            "a function is defined with `_lpdf` or `_lpmf`, and Stan derives the other suffix"
        } else {
            return;
        };
        self.error(&RESERVED_NAME, span, format!("`{text}` cannot be a name: {reason}"), None);
    }

    /// Adds a variable to the program without putting it in scope.
    pub(super) fn new_variable(
        &mut self,
        name: &str,
        span: Span,
        ty: Type,
        origin: Origin,
    ) -> VariableId {
        let is_data = match (origin, self.context) {
            (Origin::Argument { is_data }, _) => is_data,
            (_, context) => {
                matches!(context, Context::Block(BlockKind::Data | BlockKind::TransformedData))
            }
        };
        self.is_data.push(is_data || is_discrete(&ty));
        self.program.variables.push(Variable { name: name.into(), ty, origin, span });
        VariableId(self.program.variables.len() as u32 - 1)
    }

    pub(super) fn declare(&mut self, name: Token<'a>, ty: Type, origin: Origin) -> VariableId {
        let variable = self.new_variable(name.text, self.span(name.range), ty, origin);
        self.bring_into_scope(name, variable);
        variable
    }

    pub(super) fn bring_into_scope(&mut self, name: Token<'a>, variable: VariableId) {
        let span = self.program[variable].span;
        self.check_new_name(name, Target::Variable(variable));
        self.note(span, Target::Variable(variable), Role::Definition);
        if let Some(earlier) = self.scope.get(name.text) {
            if self.muted {
                return;
            }
            let help = match self.program[variable].origin {
                Origin::Loop => "a loop declares its own variable: choose another name for it",
                Origin::Argument { .. } => "give each argument its own name",
                _ => "choose another name, or leave out the type to assign to the first",
            };
            self.report(
                Diagnostic::error(
                    &DUPLICATE_NAME,
                    span,
                    format!("`{}` is already declared", name.text),
                )
                .with_related(self.program[earlier].span, "it is first declared here")
                .with_help(help),
            );
        }
        let hidden = self.scope.visible.insert(name.text, variable);
        self.scope.declared.push((name.text, hidden));
    }

    /// A name that stands for a value.
    pub(super) fn variable(&mut self, name: Token<'a>) -> Expr {
        let (text, span) = (name.text, self.span(name.range));
        if let Some(variable) = self.scope.get(text) {
            self.note(span, Target::Variable(variable), Role::Use);
            let is_data =
                self.is_data[variable.0 as usize] || self.is_in(BlockKind::GeneratedQuantities);
            let ty = self.program[variable].ty.clone();
            return Expr { kind: ExprKind::Variable(variable), ty, span, is_data };
        }
        if text == "lp__" {
            return self.old_target(name.range, "`lp__`");
        }
        if let Some(&[function, ..]) =
            self.user_functions.get(&*normalized(text)).map(Vec::as_slice)
        {
            self.note(span, Target::Function(function), Role::Use);
            let help = format!("call it with its arguments in parentheses: `{text}(…)`");
            let message = format!("`{text}` is a function, not a value");
            self.error(&INVALID_FUNCTION_USE, span, message, Some(&help));
        } else {
            self.unknown_variable(text, span);
        }
        error_expr(span)
    }
}
