//! Moving the selected expression or statements into a function of the variables that they read.

use stan_program::{BlockKind, Effect, Expr, ExprKind, Origin, Stmt, StmtKind, Type, VariableId};
use stan_syntax::SyntaxKind;

use super::safety::is_integer;
use super::selection::holds;
use super::{Request, bytes};
use crate::Rewrite;
use crate::print::FileEdits;
use crate::sites::Site;
use crate::tree::*;

/// The parts of the new function.
struct Extracted {
    name: String,
    result: Type,
    /// Each variable that it takes, and the name that it has there.
    arguments: Vec<(VariableId, String)>,
    body: String,
}

/// The suffix that allows a function to hold the expression.
fn suffix_for(part: &Expr) -> Option<&'static str> {
    match part.effect() {
        Effect::Random => Some("_rng"),
        Effect::Jacobian => Some("_jacobian"),
        Effect::Target => Some("_lp"),
        _ => (part.kind == ExprKind::Target).then_some("_lp"),
    }
}

fn suffix_under(statements: &[Stmt]) -> Option<&'static str> {
    let mut suffix = None;
    for stmt in statements {
        for_each_part(stmt, &mut |stmt, part| {
            suffix = suffix.or(match stmt.kind {
                StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) => Some("_lp"),
                StmtKind::JacobianIncrement(_) => Some("_jacobian"),
                _ => suffix_for(part),
            })
        });
    }
    suffix
}

impl<'a> Request<'a> {
    pub(super) fn extract_function(&self) -> Option<Rewrite> {
        let mut edits = self.edits();
        let function = match self.selected_statements() {
            Some((first, statements)) => self.extract_statements(&mut edits, first, statements)?,
            None => self.extract_expression(&mut edits)?,
        };
        let declare = |(id, name): &(VariableId, String)| {
            let is_data = self.variable(*id).origin == Origin::Argument { is_data: true };
            format!("{}{} {name}", if is_data { "data " } else { "" }, self.variable(*id).ty)
        };
        let arguments: Vec<String> = function.arguments.iter().map(declare).collect();
        let head = format!("{} {}({})", function.result, function.name, arguments.join(", "));
        let code = edits.braced(&head, &function.body);
        match self.region.block {
            Some(_) => {
                edits.add_to_block(&self.checked.parse, SyntaxKind::FunctionsBlock, false, &code)?
            }
            None => edits.add_below(bytes(self.region.span), &code),
        }
        self.offer(format!("Extract into the function `{}`", function.name), edits)
    }

    fn function_of(&self, suffix: Option<&str>, read: &Variables) -> Extracted {
        Extracted {
            name: self.free_name("extracted", suffix.unwrap_or("")),
            result: Type::Void,
            arguments: read.iter().map(|&id| (id, self.draft.name(id).to_owned())).collect(),
            body: String::new(),
        }
    }

    fn call_of(&self, function: &Extracted) -> String {
        let given: Vec<&str> =
            function.arguments.iter().map(|(id, _)| self.draft.name(*id)).collect();
        format!("{}({})", function.name, given.join(", "))
    }

    fn extract_expression(&self, edits: &mut FileEdits) -> Option<Extracted> {
        let value = *self.selected_value()?.1.last()?;
        let (mut suffix, read) = (None, variables_in(value));
        value.walk(&mut |part| suffix = suffix.or(suffix_for(part)));
        if read.is_empty() || !self.may_be_named(value) {
            return None;
        }
        let text = format!("return {};", self.written(value.span));
        let body = edits.as_code(&text, bytes(value.span).start);
        let function =
            Extracted { result: value.ty.clone(), body, ..self.function_of(suffix, &read) };
        edits.replace(bytes(self.with_parentheses(value.span)), self.call_of(&function));
        Some(function)
    }

    fn extract_statements(
        &self,
        edits: &mut FileEdits,
        first: &Site<'a>,
        statements: &[Stmt],
    ) -> Option<Extracted> {
        let (declared, mut leaves) = (declared_under(statements), jump_out(statements).is_some());
        for stmt in statements {
            stmt.walk(&mut |inner| leaves |= matches!(inner.kind, StmtKind::Return(_)));
        }
        let mut read =
            &statements.iter().flat_map(variables_under).collect::<Variables>() - &declared;
        let changed =
            statements.iter().flat_map(assigned_in).chain(statements.iter().flat_map(written_by));
        let results: Variables =
            changed.filter(|&id| !declared.contains(&id) || self.outlives_selection(id)).collect();
        // A function's own reals count as data if its arguments all do.
        let has_reals =
            declared.iter().chain(&results).any(|&id| !is_integer(&self.variable(id).ty));
        let may_become_data =
            has_reals && !read.iter().any(|&id| self.is_never_data(id) && !results.contains(&id));
        let is_varying_integer =
            |&id: &VariableId| self.draft.flow[id].varies && is_integer(&self.variable(id).ty);
        let is_constant = self.region.block == Some(BlockKind::GeneratedQuantities)
            || !read.iter().any(is_varying_integer) && self.drops_only_constants();
        let (suffix, start) = (suffix_under(statements), bytes(self.selection).start);
        // Data that are passed to a function may stop counting as data for its `~` statements.
        let may_drop_others = may_become_data || suffix == Some("_lp");
        if leaves || results.len() > 1 || may_drop_others && !is_constant {
            return None;
        }
        let mut text = self.written(self.selection).to_owned();
        let Some(&result) = results.first() else {
            let function =
                Extracted { body: edits.as_code(&text, start), ..self.function_of(suffix, &read) };
            self.replace(edits, first, self.selection, &format!("{};", self.call_of(&function)));
            return Some(function);
        };

        let (name, declaration) = (self.draft.name(result), self.draft.flow[result].declaration?);
        let mut unconstrained = declaration.ty.clone();
        remove_constraints(&mut unconstrained);
        let local_type = self.draft.type_text(&unconstrained);
        let (mut target, mut copied) = (name.to_owned(), None);
        if declared.contains(&result) {
            self.sole_declaration(result)?;
            // The declaration stays behind too, where its sizes must have the same values.
            declaration
                .ty
                .sizes()
                .iter()
                .all(|size| self.is_settled(size, self.selection))
                .then_some(())?;
            target = format!("{} {name}", self.written(declaration.type_span));
            if unconstrained != declaration.ty {
                let range = bytes(declaration.type_span);
                text.replace_range(range.start - start..range.end - start, &local_type);
            }
        } else {
            for dimension in 0..unconstrained.sizes().len() {
                read.extend(variables_in(self.declared_size(result, dimension)?));
            }
            // A function cannot assign to its arguments, so it works on a copy.
            if self.is_first_set_here(result, first) {
                read.remove(&result);
            } else {
                copied = Some(self.free_name(&format!("{name}_before"), ""));
            }
            let initial = copied.as_ref().map_or(String::new(), |before| format!(" = {before}"));
            text = format!("{local_type} {name}{initial};\n{text}");
        }
        let body = format!("{}\nreturn {name};", edits.as_code(&text, start));
        let mut function = Extracted {
            result: self.variable(result).ty.clone(),
            body,
            ..self.function_of(suffix, &read)
        };
        for (argument, before) in
            function.arguments.iter_mut().filter(|each| each.0 == result).zip(copied)
        {
            argument.1 = before;
        }
        self.replace(
            edits,
            first,
            self.selection,
            &format!("{target} = {};", self.call_of(&function)),
        );
        Some(function)
    }

    /// Whether a variable that the selection declares is needed after it.
    fn outlives_selection(&self, variable: VariableId) -> bool {
        let mut outside =
            self.checked.occurrences.iter().filter(|found| !holds(self.selection, found.span));
        self.variable(variable).origin != Origin::Local
            || outside.any(|found| found.target == stan_typecheck::Target::Variable(variable))
    }

    /// Whether the variable has no value yet when the selected statements start.
    fn is_first_set_here(&self, variable: VariableId, first: &Site) -> bool {
        let mut assignments = self.draft.assignments(variable).iter();
        self.sites.writes(variable).next().is_some_and(|declaration| declaration.path == first.path)
            && assignments.all(|each| each.value.span.range.start() > self.selection.range.start())
    }
}
