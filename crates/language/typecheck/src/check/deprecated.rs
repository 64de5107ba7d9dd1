//! What Stan still accepts, and has said that it will remove.

use stan_diagnostics::{Diagnostic, Fix, Span, TextRange, TextSize};
use stan_program::{BlockKind, Callee, Expr, ExprKind};
use stan_syntax::view::{Node, Token};

use super::Checker;
use super::removed::use_instead;
use crate::codes::DEPRECATED;

impl Checker<'_> {
    pub(super) fn deprecate_call(&mut self, name: &str, written: Token, call: &Expr) {
        let ExprKind::Call(Callee::Builtin(_), arguments) = &call.kind else { return };
        let (current, note) = match name {
            "algebra_solver" => ("solve_powell", ""),
            "algebra_solver_newton" => ("solve_newton", ""),
            "integrate_ode" | "integrate_ode_rk45" => ("ode_rk45", ", whose states are vectors"),
            "integrate_ode_adams" => ("ode_adams", ", whose states are vectors"),
            "integrate_ode_bdf" => ("ode_bdf", ", whose states are vectors"),
            "lkj_cov_lpdf" => ("lkj_corr", " for the correlations, and `lognormal` for the scales"),
            _ => return,
        };
        let message = format!("`{}` is deprecated, and will go in Stan 3", written.text);
        let warning = Diagnostic::warning(&DEPRECATED, self.span(written.range), message);
        self.report(match arguments.len() {
            5 if note.is_empty() => {
                let instead = format!("`{current}`");
                // `solve_powell` gives up after 200 steps, and `algebra_solver` after 1,000.
                let keeps_meaning = name != "algebra_solver";
                let edits = vec![self.edit(written.range, current)];
                let fix = use_instead(&instead, edits, keeps_meaning);
                warning.with_help(format!("use {instead}")).with_fix(fix)
            }
            _ if note.is_empty() => warning
                .with_help(format!("use `{current}_tol`, with the tolerances after the guess")),
            _ => warning.with_help(format!("use `{current}`{note}")),
        });
    }

    pub(super) fn deprecate_forward_declaration(&mut self, node: Node, name: Token) {
        let text = self.parse.text();
        let (before, after) =
            (&text[..node.range().start().into()], &text[node.range().end().into()..]);
        let indent = before.len() - before.trim_end_matches([' ', '\t']).len();
        let ending = ["\r\n", "\n"].into_iter().find(|ending| after.starts_with(ending));
        let range = match ending {
            Some(ending) if before[..before.len() - indent].ends_with('\n') => TextRange::new(
                node.range().start() - TextSize::new(indent as u32),
                node.range().end() + TextSize::of(ending),
            ),
            _ => node.range(),
        };
        let message = format!("`{}` need not be declared before its definition", name.text);
        let edits = vec![self.edit(range, "")];
        self.report(
            Diagnostic::warning(&DEPRECATED, self.span(name.range), message)
                .with_help("functions can call one another in any order")
                .with_fix(Fix {
                    title: "Remove the declaration".to_owned(),
                    edits,
                    keeps_meaning: true,
                }),
        );
    }

    pub(super) fn deprecate_target_in_transformed_parameters(&mut self, name: &str, span: Span) {
        if self.is_in(BlockKind::TransformedParameters) {
            let message = format!("calling `{name}` in `transformed parameters` is deprecated");
            let help = "for a change of variables, write a function ending in `_jacobian` that \
                uses \
                        `jacobian +=`; otherwise call it in `model`";
            self.report(Diagnostic::warning(&DEPRECATED, span, message).with_help(help));
        }
    }
}
