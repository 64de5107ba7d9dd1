//! Tracking statements: assignments, additions to the target, and what decides whether they run.

use std::mem::{replace, take};

use stan_autodiff::{Real, abandon_trace};
use stan_dataflow::statements::{
    Variables, assigned_in, bodies, declared_under, is_loop, written_by,
};
use stan_program::{
    BinaryOp, Declaration, Effect, Expr, ExprKind, Stmt, StmtKind, Type, VariableId,
};
use stan_value::Value;

use super::super::assign::store;
use super::super::expression::promote;
use super::super::index::{Selector, select};
use super::super::statement::{Flow, item_at};
use super::super::{Evaluated, Evaluator};
use super::Tagged;
use super::tags::list;
use crate::observations::ledger::Operand;
use crate::observations::outcomes::address;
use crate::observations::reads::Reads;

impl Evaluator<'_> {
    #[cold]
    pub(in crate::evaluator) fn execute_tracked(&mut self, stmt: &Stmt) -> Evaluated<Flow> {
        let tracker = self.tracker();
        if address(stmt) != tracker.loop_body {
            return self.track(stmt);
        }
        let outer = (tracker.enter_scope(Vec::new()), tracker.control.until_next_pass.clone());
        let flow = self.track(stmt);
        let tracker = self.tracker();
        (tracker.scope, tracker.control.until_next_pass) = outer;
        flow
    }

    fn track(&mut self, stmt: &Stmt) -> Evaluated<Flow> {
        self.tracker().statement = stmt.span;
        match &stmt.kind {
            StmtKind::Declare(declaration) => self.track_declaration(declaration, stmt)?,
            StmtKind::Assign { place, operator, value } => {
                self.track_assignment(place, *operator, value, stmt)?
            }
            StmtKind::Call(call) => drop(self.evaluate_tagged(call)?),
            StmtKind::Tilde(tilde) => {
                let amount = self.track_tilde(tilde)?;
                self.add_tagged(&amount, stmt)
            }
            StmtKind::TargetIncrement(amount) => {
                let amount = self.evaluate_tagged(amount)?;
                self.add_tagged(&amount, stmt)
            }
            StmtKind::If { condition, .. } => {
                let reads = self.reads_of(condition);
                let flow = self.under_control(&reads, |this| this.execute_strictly(stmt))?;
                self.note_arms_not_taken(stmt, &reads);
                return Ok(flow);
            }
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::ForEach { body, .. } => return self.track_loop(stmt, body),
            StmtKind::Block(_) | StmtKind::Profile { .. } => return self.execute_strictly(stmt),
            StmtKind::Return(Some(result)) => return self.track_return(result, stmt),
            _ => return self.untracked(|this| this.execute_strictly(stmt)),
        }
        Ok(Flow::Next)
    }

    fn add_tagged(&mut self, amount: &Tagged, stmt: &Stmt) {
        let condition = self.branches.condition().unwrap_or(Real::ONE);
        let (control, addend) = (self.tracker().control(), self.tracker().addend());
        for operand in amount.operands() {
            let added =
                (self.terms.len(), self.ledger().addend(operand, condition, &control, addend));
            self.ledger().additions.push(added);
            self.add_term(operand.value, stmt.span);
        }
    }

    fn track_loop(&mut self, stmt: &Stmt, body: &Stmt) -> Evaluated<Flow> {
        let mut reads = Reads::default();
        let mut items = None;
        match &stmt.kind {
            StmtKind::ForEach { variable, container, .. } => {
                items = self.evaluate_tagged(container).map(|all| Some((*variable, all)))?
            }
            _ => stmt.for_each_expression(&mut |limit| reads.add(&self.reads_of(limit))),
        }
        let tracker = self.tracker();
        let outer = (
            replace(&mut tracker.loop_body, address(body)),
            tracker.control.until_loop_ends.clone(),
        );
        let copied = self.numbers_copied;
        let flow = self.under_control(&reads, |this| match items {
            Some((variable, container)) => this.track_items(variable, &container, body),
            None => this.execute_strictly(stmt),
        });
        // A loop that became one node of the trace was not tracked.
        if self.numbers_copied != copied {
            abandon_trace();
        }
        let tracker = self.tracker();
        (tracker.loop_body, tracker.control.until_loop_ends) = outer;
        self.note_arms_not_taken(stmt, &reads);
        flow
    }

    fn track_items(&mut self, variable: VariableId, all: &Tagged, body: &Stmt) -> Evaluated<Flow> {
        for position in 0.. {
            let Some(item) = item_at(&all.value, position) else { break };
            self.set(variable, item);
            *self.tracker().tags_of(variable) =
                all.tags.as_ref().and_then(|tags| item_at(tags, position));
            if let Some(exit) = self.pass(body, &mut None)? {
                return Ok(exit);
            }
        }
        Ok(Flow::Next)
    }

    /// What a branch or a loop did not assign, and the jumps that it did not take, depend on its
    /// condition as much as what it did.
    fn note_arms_not_taken(&mut self, stmt: &Stmt, reads: &Reads) {
        if reads.is_empty() {
            return;
        }
        let outer = assigned_in(stmt);
        let mut pending = vec![(stmt, false)];
        while let Some((inner, is_in_loop)) = pending.pop() {
            let control = &mut self.tracker().control;
            match &inner.kind {
                StmtKind::Return(_) => control.until_return.add(reads),
                StmtKind::Break if !is_in_loop => control.until_loop_ends.add(reads),
                StmtKind::Continue if !is_in_loop => control.until_next_pass.add(reads),
                // An index may change from pass to pass.
                StmtKind::Assign { place, .. }
                    if place.root_variable().is_some_and(|root| outer.contains(&root))
                        && (!is_in_loop || matches!(place.kind, ExprKind::Variable(_))) =>
                {
                    self.note_unassigned(place, &outer, stmt, reads)
                }
                _ => {}
            }
            let within = bodies(inner).into_iter().flatten();
            pending.extend(within.map(|each| (each, is_in_loop || is_loop(inner))));
        }
    }

    fn note_unassigned(&mut self, place: &Expr, outer: &Variables, branch: &Stmt, reads: &Reads) {
        // A running total stays a sum of what was added to it.
        if place.ty != Type::Int {
            return;
        }
        let inner = declared_under(std::slice::from_ref(branch));
        let (root, mut is_known) = (place.root_variable(), true);
        place.walk(&mut |part| {
            is_known &= match part.kind {
                ExprKind::Variable(id) => {
                    Some(id) == root || !inner.contains(&id) && !outer.contains(&id)
                }
                ExprKind::Call(..) => false,
                _ => true,
            }
        });
        let mut selectors = Vec::new();
        if is_known
            && let Ok(variable) = self.resolve(place, &mut selectors)
            && !self.tracker().pinned.contains(&variable)
            && let Ok(old) = self.evaluate_tagged(place)
        {
            let old = self.controlled(old, reads);
            self.store_tags(variable, &selectors, &old);
        }
    }

    fn track_return(&mut self, result: &Expr, stmt: &Stmt) -> Evaluated<Flow> {
        let (result, control) = (self.evaluate_tagged(result)?, self.tracker().control());
        let (result, condition) = (self.controlled(result, &control), self.branches.condition());
        let (value, tracker) = (result.value.clone(), self.tracker());
        // A function that a condition or a size calls has no tags to give.
        let function = tracker.facts.function_of_return(stmt);
        if let Some(call) = tracker.call.as_mut().filter(|call| Some(call.function) == function) {
            call.results.push((condition, result));
        }
        Ok(Flow::Return(value))
    }

    fn track_declaration(&mut self, declaration: &Declaration, stmt: &Stmt) -> Evaluated<()> {
        let (variable, tracker) = (declaration.variable, self.tracker());
        if tracker.pinned.contains(&variable) {
            return Ok(());
        }
        *tracker.tags_of(variable) = None;
        let Some(initial) = declaration.initial.as_ref().filter(|it| tracker.is_involved(it))
        else {
            return self.untracked(|this| this.declare(declaration, stmt.span));
        };
        let bare = Declaration { initial: None, ty: declaration.ty.clone(), ..*declaration };
        self.untracked(|this| this.declare(&bare, stmt.span))?;
        let Tagged { value, tags } = self.evaluate_tagged(initial)?;
        self.write(variable, &[], &value)
            .map_err(|misfit| self.misfit_in_declaration(misfit, variable, initial, stmt.span))?;
        *self.tracker().tags_of(variable) = tags;
        Ok(())
    }

    fn track_assignment(
        &mut self,
        place: &Expr,
        operator: Option<BinaryOp>,
        source: &Expr,
        stmt: &Stmt,
    ) -> Evaluated<()> {
        let tracker = self.tracker();
        if !tracker.pinned.is_empty()
            && written_by(stmt).iter().any(|it| tracker.pinned.contains(it))
        {
            return Ok(());
        }
        let mut control = tracker.control();
        if control.is_empty() && !tracker.is_involved(place) && !tracker.is_involved(source) {
            return self.untracked(|this| this.assignment(place, operator, source, stmt.span));
        }
        let mut new = self.evaluate_tagged(source)?;
        let root = place.root_variable();
        let mut condition =
            root.and_then(|root| self.branches.condition_on_writing(self.code.slot(root)));
        if let Some(operator) = operator {
            let old = self.evaluate_tagged(place)?;
            let values = [old.value.clone(), new.value.clone()];
            let mut value =
                self.operate(operator, values, [place, source], &place.ty, stmt.span)?;
            if place.ty.is_scalar() {
                value = promote(value, &place.ty);
            }
            let adds = matches!(operator, BinaryOp::Add | BinaryOp::Subtract);
            if adds && place.ty != Type::Int {
                // What was added before does not depend on what decides this addition.
                new = self.as_addends(&new, take(&mut condition), &take(&mut control));
            }
            new = self.tag_operation(operator, value, [old, new]);
        }
        let new = self.controlled(new, &control);
        self.assign_tagged(place, new, condition, source, stmt)
    }

    pub(super) fn as_addends(
        &mut self,
        amount: &Tagged,
        condition: Option<Real>,
        control: &Reads,
    ) -> Tagged {
        let (addend, ledger) = (self.tracker().addend(), self.ledger());
        let added =
            |operand| ledger.addend(operand, condition.unwrap_or(Real::ONE), control, addend);
        let added: Vec<Operand> = amount.operands().into_iter().map(added).collect();
        let mut values = added.iter().map(|operand| operand.value);
        let value = promote(amount.value.clone(), &Type::Real)
            .map_reals(&mut |old| values.next().unwrap_or(old));
        Tagged::new(value, &Vec::from_iter(added.iter().map(|operand| operand.tag)))
    }

    /// `condition` is that under which a trace writes, unless the tags already allow for it.
    fn assign_tagged(
        &mut self,
        place: &Expr,
        mut new: Tagged,
        condition: Option<Real>,
        source: &Expr,
        stmt: &Stmt,
    ) -> Evaluated<()> {
        if let ExprKind::Tuple(places) = &place.kind {
            return places.iter().enumerate().try_for_each(|(member, place)| {
                let slot = place.root_variable().map(|root| self.code.slot(root));
                let condition = slot.and_then(|slot| self.branches.condition_on_writing(slot));
                let new = new.map(|tuple| tuple.items()[member].clone());
                self.assign_tagged(place, new, condition, source, stmt)
            });
        }
        let mut selectors = Vec::new();
        let variable = self.untracked(|this| this.resolve(place, &mut selectors))?;
        let old = condition.map(|_| self.evaluate_tagged(place)).transpose()?;
        self.write(variable, &selectors, &new.value)
            .map_err(|misfit| self.misfit(misfit, place, source, stmt.span))?;
        if let (Some(condition), Some(old)) = (condition, old) {
            new = self.chosen(condition, &new, &old);
        }
        self.store_tags(variable, &selectors, &new);
        Ok(())
    }

    fn store_tags(&mut self, variable: VariableId, selectors: &[Selector], new: &Tagged) {
        if selectors.is_empty() {
            return self.tracker().tags_of(variable).clone_from(&new.tags);
        }
        let mut tags = match self.tracker().tags_of(variable).take() {
            Some(tags) => tags,
            None if new.tags.is_none() => return,
            None => Tagged::from(self.variable(variable).clone()).tags_or_plain(),
        };
        // Where the tags go would differ from point to point.
        if selectors.iter().any(|selector| matches!(selector, Selector::Traced(_))) {
            abandon_trace();
        }
        // The value was written, so the tags fit.
        _ = store(&mut tags, &at_this_point(selectors), &new.tags_or_plain(), true);
        *self.tracker().tags_of(variable) = Some(tags);
    }

    /// What a condition, a limit or an index reads. It runs nothing that has an effect.
    pub(super) fn reads_of(&mut self, expr: &Expr) -> Reads {
        let mut reads = Reads::default();
        if !self.tracker().is_involved(expr) || stan_signatures::asks_for_sizes(expr) {
            return reads;
        }
        let mut has_effect = false;
        expr.walk(&mut |part| has_effect |= part.effect() != Effect::None);
        if expr.root_variable().is_none() || has_effect {
            expr.for_each_child(&mut |child| reads.add(&self.reads_of(child)));
        } else if let Ok(Tagged { tags: Some(tags), .. }) = self.evaluate_tagged(expr) {
            // It fails only where `&&` or `?:` keeps the program from evaluating it.
            reads = self.ledger().reads(list(&tags));
        }
        reads
    }
}

/// The tags that the selectors choose at this point.
pub(super) fn select_tags(tags: &Value, selectors: &[Selector]) -> Option<Value> {
    select(tags, &at_this_point(selectors)).ok()
}

fn at_this_point(selectors: &[Selector]) -> Vec<Selector> {
    let current = |selector: &Selector| match selector {
        Selector::Traced(index) => Selector::One(index.current() as i32),
        other => other.clone(),
    };
    selectors.iter().map(current).collect()
}
