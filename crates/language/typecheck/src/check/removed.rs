//! Removed functions, statements and conditions. Each becomes its replacement, with a warning.

use stan_diagnostics::{Code, Diagnostic, Edit, Fix, Span, TextRange, TextSize};
use stan_program::{BinaryOp, Effect, Expr, ExprKind, Index, StmtKind, Type};
use stan_syntax::SyntaxKind;
use stan_syntax::view::{Call, Expression, Node, Token};

use super::calls::Site;
use super::indexing::is_single;
use super::types::promote;
use super::{Checker, error_expr};
use crate::codes::{INVALID_ASSIGNMENT, OLD_CONDITION, OLD_FUNCTION, OLD_NESTED_INDEX, OLD_TARGET};

/// Something that Stan has rejected since a version, and what to write instead.
pub(super) fn removal(
    code: &'static Code,
    span: Span,
    what: &str,
    version: &str,
    instead: &str,
) -> Diagnostic {
    Diagnostic::warning(code, span, format!("Stan has rejected {what} since {version}"))
        .with_help(format!("use {instead}"))
}

pub(super) fn use_instead(instead: &str, edits: Vec<Edit>, keeps_meaning: bool) -> Fix {
    Fix { title: format!("Use {instead}"), edits, keeps_meaning }
}

impl<'a> Checker<'a> {
    fn removed(
        &mut self,
        code: &'static Code,
        range: TextRange,
        what: &str,
        instead: &str,
        edits: Vec<Edit>,
    ) {
        let version = if code == &OLD_CONDITION { "2.34" } else { "2.33" };
        let warning = removal(code, self.span(range), what, version, instead);
        self.report(warning.with_fix(use_instead(instead, edits, true)));
    }

    /// Edits that put text around a node.
    fn wrap(&self, node: Node, before: &str, after: &str) -> Vec<Edit> {
        let ends = [(node.range().start(), before), (node.range().end(), after)];
        let needed = ends.into_iter().filter(|(_, text)| !text.is_empty());
        needed.map(|(offset, text)| self.edit(TextRange::empty(offset), text)).collect()
    }

    /// None where the name was never Stan's.
    pub(super) fn old_call(&mut self, call: Call<'a>, site: Site) -> Option<Expr> {
        let name = call.name.text;
        let nodes: Vec<Node> = call.arguments().collect();
        let (current, takes_bar) = match (name, &nodes[..]) {
            ("get_lp", []) => return Some(self.old_target(call.node.range(), "`get_lp()`")),
            ("if_else", &[condition, then, otherwise]) => {
                return Some(self.old_if_else(call, [condition, then, otherwise], site.span));
            }
            ("fabs", _) => ("abs".to_owned(), false),
            ("multiply_log", _) => ("lmultiply".to_owned(), false),
            ("binomial_coefficient_log", _) => ("lchoose".to_owned(), false),
            ("cov_exp_quad", _) => ("gp_exp_quad_cov".to_owned(), false),
            _ => (current_probability_function(name)?, true),
        };
        let mut arguments = self.arguments(call, false);
        let mut edits = vec![self.edit(call.name.range, &current)];
        if let Some(comma) =
            call.first_separator().filter(|it| takes_bar && it.kind == SyntaxKind::Comma)
        {
            edits.push(self.bar_edit(comma));
        }
        let mut keeps_meaning = true;
        if let ("fabs", [argument]) = (name, &mut arguments[..]) {
            // `abs` of an integer is an integer, which would change a division after it.
            match argument.ty.without_arrays() {
                (0, Type::Int) => {
                    *argument = promote(argument.clone(), &Type::Real);
                    edits.extend(match nodes[0].kind() {
                        SyntaxKind::Binary | SyntaxKind::Conditional => {
                            self.wrap(nodes[0], "1.0 * (", ")")
                        }
                        _ => self.wrap(nodes[0], "1.0 * ", ""),
                    });
                }
                // Arrays cannot be multiplied by 1.0.
                (dimensions, Type::Int) => {
                    *argument = promote(argument.clone(), &Type::Real.array_of(dimensions));
                    keeps_meaning = false;
                }
                (_, element) => keeps_meaning = *element != Type::Error,
            }
        }
        let (what, instead) = (format!("`{name}`"), format!("`{current}`"));
        if name == "cov_exp_quad"
            && arguments.first().is_some_and(|first| first.ty == Type::RowVector.array_of(1))
        {
            let instead = "`gp_exp_quad_cov`, with the points as an array of vectors";
            self.report(removal(&OLD_FUNCTION, site.name_span, &what, "2.33", instead));
            return Some(self.kernel_of_rows(&current, arguments, site));
        }
        let warning = removal(&OLD_FUNCTION, self.span(call.name.range), &what, "2.33", &instead);
        self.report(warning.with_fix(use_instead(&instead, edits, keeps_meaning)));
        Some(self.apply(&[&current], arguments, site))
    }

    /// The old kernel also took row vectors, which are checked as if they were vectors.
    fn kernel_of_rows(&mut self, name: &str, mut arguments: Vec<Expr>, site: Site) -> Expr {
        let (rows, vectors) = (Type::RowVector.array_of(1), Type::Vector.array_of(1));
        let points = arguments.iter().take_while(|argument| argument.ty == rows).count();
        arguments[..points].iter_mut().for_each(|argument| argument.ty = vectors.clone());
        let mut value = self.apply(&[name], arguments, site);
        if let ExprKind::Call(_, arguments) = &mut value.kind {
            arguments[..points].iter_mut().for_each(|argument| argument.ty = rows.clone());
        }
        value
    }

    fn old_if_else(&mut self, call: Call<'a>, nodes: [Node<'a>; 3], span: Span) -> Expr {
        let mut edits = vec![self.edit(call.name.range, "")];
        if nodes[0].kind() == SyntaxKind::Conditional {
            edits.extend(self.wrap(nodes[0], "(", ")"));
        }
        let commas = call.parentheses.into_iter().flat_map(Node::tokens).skip(1);
        edits.extend(commas.zip([" ?", " :"]).map(|(comma, text)| self.edit(comma.range, text)));
        self.removed(&OLD_FUNCTION, call.name.range, "`if_else`", "`condition ? a : b`", edits);
        self.conditional(nodes, span)
    }

    pub(super) fn old_cdf_comma(&mut self, call: Call, comma: Token) {
        let what = format!("a comma after the first argument of `{}`", call.name.text);
        self.removed(&OLD_FUNCTION, comma.range, &what, "`|`", vec![self.bar_edit(comma)]);
    }

    /// The distribution that a name after `~` stands for: `normal`, for `normal_lpdf` too.
    pub(super) fn without_old_suffix(&mut self, name: Token<'a>) -> (&'a str, Span) {
        let (stem, effect) = Effect::split(name.text);
        if effect != Effect::Density || !self.is_function(name.text) {
            return (name.text, self.span(name.range));
        }
        let (what, instead) = (format!("`{}` after `~`", name.text), format!("`{stem}`"));
        let warning = removal(&OLD_FUNCTION, self.span(name.range), &what, "2.22", &instead);
        let edits = vec![self.edit(name.range, stem)];
        self.report(warning.with_fix(use_instead(&instead, edits, true)));
        (stem, self.span(TextRange::at(name.range.start(), TextSize::of(stem))))
    }

    pub(super) fn old_target(&mut self, range: TextRange, what: &str) -> Expr {
        self.removed(&OLD_TARGET, range, what, "`target()`", vec![self.edit(range, "target()")]);
        self.target(self.span(range))
    }

    pub(super) fn old_increment(&mut self, call: Call<'a>) -> Option<StmtKind> {
        if call.name.text != "increment_log_prob" || self.is_function(call.name.text) {
            return None;
        }
        let &[value] = &call.arguments().collect::<Vec<_>>()[..] else { return None };
        let mut parentheses = call.parentheses?.tokens();
        let (open, close) = (parentheses.next()?, parentheses.last()?);
        let gap = if open.range.end() == value.range().start() { " " } else { "" };
        let edits = vec![
            self.edit(call.name.range.cover(open.range), format!("target +={gap}")),
            self.edit(close.range, ""),
        ];
        self.removed(&OLD_TARGET, call.name.range, "`increment_log_prob`", "`target +=`", edits);
        self.require_model("`increment_log_prob`", self.span(call.name.range));
        Some(StmtKind::TargetIncrement(self.expression(value)))
    }

    /// `lp__ <- lp__ + …`, the oldest way to add to the log density.
    pub(super) fn old_target_assignment(
        &mut self,
        place: Node<'a>,
        operator: Token,
        value: Node<'a>,
    ) -> StmtKind {
        let span = self.span(place.range());
        let assigns = matches!(operator.kind, SyntaxKind::Equal | SyntaxKind::LeftArrow);
        if let Some(Expression::Binary(first, rest)) = value.expression()
            && let Some((sign, _)) = rest.clone().next()
            && matches!(sign.kind, SyntaxKind::Plus | SyntaxKind::Minus)
            && assigns
            && self.text(first) == "lp__"
        {
            let replaced = place.range().cover(if sign.kind == SyntaxKind::Plus {
                sign.range
            } else {
                first.range()
            });
            self.removed(
                &OLD_TARGET,
                place.range(),
                "`lp__`",
                "`target +=`",
                vec![self.edit(replaced, "target +=")],
            );
            self.require_model("`lp__`", span);
            let zero = Expr {
                kind: ExprKind::Int(0),
                ty: Type::Int,
                ..error_expr(self.span(first.range()))
            };
            return StmtKind::TargetIncrement(self.chain(first, zero, rest));
        }
        let help = "add to the log density with `target += …;`";
        self.error(&INVALID_ASSIGNMENT, span, "`lp__` cannot be assigned to", Some(help));
        StmtKind::Error(Vec::new())
    }

    /// Makes a real condition `value != 0`, and leaves any other alone.
    pub(super) fn old_real_condition(&mut self, node: Node, value: Expr, is_negated: bool) -> Expr {
        if value.ty != Type::Real {
            return value;
        }
        let (open, close) = if is_negated { ("(", ")") } else { ("", "") };
        let edits = match node.kind() {
            SyntaxKind::Conditional => self.wrap(node, "(", ") != 0"),
            _ => self.wrap(node, open, &format!(" != 0{close}")),
        };
        self.removed(
            &OLD_CONDITION,
            node.range(),
            "a `real` as a condition",
            "a comparison with 0",
            edits,
        );
        let (span, is_data) = (value.span, value.is_data);
        let zero = Expr { kind: ExprKind::Real(0.0), ty: Type::Real, span, is_data: true };
        Expr {
            kind: ExprKind::Binary(BinaryOp::NotEqual, Box::new(value), Box::new(zero)),
            ty: Type::Int,
            span,
            is_data,
        }
    }

    /// On the left of an assignment, `a[:][1]` meant `a[:, 1]`.
    pub(super) fn flatten_old_indices(
        &mut self,
        node: Node,
        base_node: Node,
        base: Expr,
        outer: Vec<Index>,
    ) -> (Expr, Vec<Index>) {
        match base.kind {
            ExprKind::Index(inner, mut indices) if !indices.iter().all(is_single) => {
                let brackets = base_node
                    .token(SyntaxKind::RightBracket)
                    .zip(node.token(SyntaxKind::LeftBracket));
                let edits = brackets.map(|(close, open)| {
                    vec![self.edit(close.range, ","), self.edit(open.range, " ")]
                });
                let what = "an index after a range on the left of an assignment";
                self.removed(
                    &OLD_NESTED_INDEX,
                    node.range(),
                    what,
                    "one pair of brackets",
                    edits.unwrap_or_default(),
                );
                indices.extend(outer);
                (*inner, indices)
            }
            _ => (base, outer),
        }
    }
}

/// Today's name for a built-in that ended in `_log`.
fn current_probability_function(name: &str) -> Option<String> {
    let stem = name.strip_suffix("_log")?;
    let candidates = match stem.rsplit_once('_') {
        Some((family, suffix @ ("cdf" | "ccdf"))) => vec![format!("{family}_l{suffix}")],
        _ => vec![format!("{stem}_lpdf"), format!("{stem}_lpmf")],
    };
    candidates.into_iter().find(|name| stan_signatures::function(name).is_some())
}
