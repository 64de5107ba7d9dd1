//! Giving the selected expression a name, in a declaration just before its statement.

use stan_dataflow::Density;
use stan_program::{Expr, Stmt};

use super::safety::Risk;
use super::selection::may_be_skipped;
use super::{Request, bytes};
use crate::Rewrite;
use crate::tree::{assigned_in, is_loop, mentions};

impl Request<'_> {
    pub(super) fn extract_variable(&self) -> Option<Rewrite> {
        let (site, nesting) = self.selected_value()?;
        let (value, stmt) = (*nesting.last()?, site.stmt);
        // A loop evaluates its condition, and its upper end, again for each pass.
        let changes = is_loop(stmt) && mentions(value, &assigned_in(stmt));
        let is_protected = may_be_skipped(&nesting) && self.risk(value) != Risk::None;
        if changes || is_protected || !self.is_pure(value) || !self.may_be_named(value) {
            return None;
        }
        let wanted = self.name_after_call(value).or_else(|| self.name_as_argument(stmt, value));
        let name = self.free_name(wanted.as_deref().unwrap_or("value"), "");
        let (whole, part) = (bytes(stmt.span), bytes(self.with_parentheses(value.span)));
        let text = format!(
            "{} {name} = {};\n{}{name}{}",
            self.sized_type(value, |_| true)?,
            self.written(value.span),
            &self.text[whole.start..part.start],
            &self.text[part.end..whole.end],
        );
        let mut edits = self.edits();
        let code = edits.as_code(&text, whole.start);
        self.replace(&mut edits, site, stmt.span, &code);
        self.offer(format!("Extract into the variable `{name}`"), edits)
    }

    /// Such as `mu` for the first argument of `normal`.
    fn name_as_argument(&self, stmt: &Stmt, value: &Expr) -> Option<String> {
        let density = Density::stated_by(&self.checked.program, stmt)?;
        let position = density.arguments.iter().position(|argument| argument.span == value.span)?;
        Some(density.distribution?.arguments.get(position)?.name.to_owned())
    }
}
