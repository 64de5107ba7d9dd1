//! Transformed parameters that depend on a state. They become locals of the model, and generated
//! quantities of the state's draw.

use stan_dataflow::Dependents;
use stan_program::{BlockKind, Constraint, Stmt, StmtKind};

use super::intervals::keeps_to;
use super::limits::limit;
use super::prepare::by_index;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::print::{FileEdits, Printer};
use crate::sites::Sites;
use crate::slice::{hidden_term, slice};
use crate::tree::*;

pub struct Transformed {
    staying: Vec<Stmt>,
    moving: Vec<Stmt>,
    /// The states, and the variables that follow from them.
    pub dependent: Variables,
}

impl Transformed {
    pub fn split(draft: &mut Draft, states: &Variables) -> Result<Self, Refusal> {
        let body = by_index(draft, draft.program.body(BlockKind::TransformedParameters), states);
        let dependence = Dependents::of(&body, states);
        let outputs: Variables =
            body.iter().filter(|stmt| !is_loop(stmt)).filter_map(declared_by).collect();
        let fixed = &outputs - &dependence.variables;
        let moving = slice(&body, &fixed, &|stmt| dependence.involves(stmt));
        let staying = slice(&body, &Variables::new(), &|stmt| {
            let sets_output = written_by(stmt).iter().any(|variable| fixed.contains(variable));
            !dependence.involves(stmt)
                && (sets_output
                    || written_by(stmt).is_empty()
                    || hidden_term(draft, std::slice::from_ref(stmt)).is_some())
        });

        let moved = Sites::of(&moving);
        let jacobian = moved
            .all
            .iter()
            .map(|site| site.stmt)
            .find(|stmt| matches!(stmt.kind, StmtKind::JacobianIncrement(_)));
        if let Some(stmt) = jacobian.or(hidden_term(draft, &moving).map(|(stmt, _)| stmt)) {
            let reason = "this adds to the density from `transformed parameters`, and an integer parameter needs it";
            return Err(refusal(stmt.span, reason, "add the term in the model, with `target +=`"));
        }
        // Once moved, a statement sees only the last values of what stays.
        let sites = Sites::of(&body);
        for site in sites
            .all
            .iter()
            .filter(|site| moved.all.iter().any(|other| other.stmt.span == site.stmt.span))
        {
            let mut changing = None;
            for expr in expressions(site.stmt)
                .into_iter()
                .filter(|_| written_by(site.stmt).iter().all(|id| !fixed.contains(id)))
            {
                for_each_access(expr, &mut |_, variable, indices| {
                    if fixed.contains(&variable) && !sites.is_final(draft, variable, indices, site)
                    {
                        changing = Some(draft.name(variable));
                    }
                });
            }
            if let Some(name) = changing {
                let reason = format!(
                    "`{name}` is combined with an integer parameter here, and changes afterwards"
                );
                return Err(refusal(
                    site.stmt.span,
                    reason,
                    "keep the later value in a variable of its own",
                ));
            }
        }
        Ok(Transformed { staying, moving, dependent: dependence.variables })
    }

    pub fn as_locals(&self) -> Vec<Stmt> {
        let mut locals = self.moving.clone();
        for stmt in &mut locals {
            if let StmtKind::Declare(declaration) = &mut stmt.kind {
                remove_constraints(&mut declaration.ty);
            }
        }
        locals
    }

    /// Statements that rule out the states for which one of them breaks a bound.
    pub fn limits(&self, draft: &mut Draft) -> Vec<Stmt> {
        let mut limits = Vec::new();
        for declaration in draft.program.declarations(BlockKind::TransformedParameters) {
            let variable = declaration.variable;
            if let Constraint::Bounds { lower, upper } = declaration.ty.constraint()
                && self.dependent.contains(&variable)
            {
                for (bound, is_lower) in [(lower, true), (upper, false)] {
                    if let Some(bound) = bound
                        && !keeps_to(draft, variable, bound, is_lower)
                    {
                        limits.push(limit(draft, variable, bound, is_lower));
                    }
                }
            }
        }
        regular(&limits)
    }

    /// Rewrites the block, and gives the statements that left it.
    pub fn finish(&self, draft: &Draft, file_edits: &mut FileEdits) -> String {
        let block =
            draft.block(BlockKind::TransformedParameters).filter(|_| !self.moving.is_empty());
        block.map_or(String::new(), |block| {
            let mut printer = Printer::new(draft, block);
            file_edits.replace_block(block, &printer.some(&self.staying));
            printer.rest(&self.moving)
        })
    }
}
