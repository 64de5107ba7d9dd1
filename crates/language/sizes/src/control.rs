//! Branches and loops: what holds inside them, and what is still known after.

use stan_program::{Expr, ExprKind, Stmt, StmtKind, Type, VariableId};

use crate::analysis::{Analysis, Path};
use crate::arithmetic::Size;
use crate::symbols::{Bounds, Role};
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continues,
    /// The statement ends in `return`, `break` or `continue`.
    Leaves,
    /// The statement ends in `reject` or `fatal_error`.
    Fails,
}

/// What one side of an `if` did. Its assignments are undone before the other side is walked.
struct Arm {
    holds: bool,
    /// Absent where the arm is never taken.
    flow: Option<Flow>,
    may_exit: bool,
    assigned: Vec<(VariableId, Value)>,
}

impl Path {
    fn after_possible_exit(self) -> Path {
        Path { is_conditional: true, vague_guards: self.vague_guards + 1, ..self }
    }
}

impl Analysis<'_> {
    pub fn sequence(&mut self, body: &[Stmt]) -> Flow {
        let (mut flow, was_unreachable) = (Flow::Continues, self.path.is_unreachable);
        for stmt in body {
            let next = self.statement(stmt);
            if flow == Flow::Continues && next != flow {
                (flow, self.path.is_unreachable) = (next, true);
            }
        }
        self.path.is_unreachable = was_unreachable;
        flow
    }

    pub fn leave(&mut self) -> Flow {
        self.exits += u32::from(!self.path.is_unreachable);
        Flow::Leaves
    }

    /// Goes on along the path on which the condition is as given.
    fn enter_guard(&mut self, condition: Size, holds: bool) {
        match self.symbols.decide(condition) {
            Some(decided) => self.path.is_unreachable |= decided != holds,
            None => {
                self.path.is_conditional = true;
                self.path.vague_guards += u32::from(!self.symbols.assume(condition, holds));
            }
        }
    }

    /// Walks something that happens only where the condition is as given.
    pub fn guarded<T>(
        &mut self,
        condition: Size,
        holds: bool,
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (path, mark) = (self.path, self.symbols.assumptions());
        self.enter_guard(condition, holds);
        let result = walk(self);
        self.path = path;
        self.symbols.lift(mark);
        result
    }

    fn arm(&mut self, condition: Size, holds: bool, body: Option<&Stmt>) -> Arm {
        let (mark, exits) = (self.overwritten.len(), self.exits);
        let flow = self.guarded(condition, holds, |this| {
            let is_taken = !this.path.is_unreachable;
            let flow = body.map_or(Flow::Continues, |body| this.statement(body));
            is_taken.then_some(flow)
        });
        let mut earlier = self.overwritten.split_off(mark);
        earlier.sort_by_key(|(variable, _)| *variable);
        earlier.dedup_by_key(|(variable, _)| *variable);
        for (variable, value) in &mut earlier {
            std::mem::swap(&mut self.values[variable.0 as usize], value);
        }
        Arm { holds, flow, may_exit: self.exits != exits, assigned: earlier }
    }

    /// Whether integers in the data choose between two arms, or turn one on. An arm that runs
    /// unless it is turned off, as under `if (!prior_only)`, is the model's usual path.
    fn is_switch(&self, condition: Size, has_two_arms: bool) -> bool {
        let with_zeros = || self.symbols.evaluate(condition, &|_| Some(0));
        condition.as_number().is_none()
            && with_zeros().is_some_and(|holds| holds == 0 || has_two_arms)
    }

    pub fn branch(&mut self, condition: &Expr, then: &Stmt, otherwise: Option<&Stmt>) -> Flow {
        let condition = self.integer(condition);
        let was_optional = self.path.is_optional;
        self.path.is_optional |= self.is_switch(condition, otherwise.is_some());
        let arms = [self.arm(condition, true, Some(then)), self.arm(condition, false, otherwise)];
        self.path.is_optional = was_optional;
        let goes_on = |arm: &&Arm| arm.flow == Some(Flow::Continues);
        let is_left = arms.iter().any(|arm| arm.may_exit);
        if arms.iter().filter(goes_on).any(|arm| arm.may_exit) {
            self.path = self.path.after_possible_exit();
        }
        match arms.iter().filter(goes_on).collect::<Vec<_>>()[..] {
            [] if is_left => return Flow::Leaves,
            [] if !self.path.is_unreachable => return Flow::Fails,
            [only] => {
                only.assigned.iter().for_each(|&(variable, value)| self.overwrite(variable, value));
                if is_left {
                    self.enter_guard(condition, only.holds);
                } else {
                    // The other arm fails, so a failure on this one leaves no way through.
                    self.symbols.assume(condition, only.holds);
                }
            }
            _ => arms
                .iter()
                .flat_map(|arm| &arm.assigned)
                .for_each(|(variable, _)| self.forget(*variable)),
        }
        Flow::Continues
    }

    /// Walks a loop's body once, for all passes. `enter` learns whether every pass is made.
    fn repeat(&mut self, body: &Stmt, enter: impl FnOnce(&mut Self, bool)) {
        let (mut places, mut finishes) = (Vec::new(), true);
        body.walk(&mut |stmt| match &stmt.kind {
            StmtKind::Assign { place, .. } => places.push(place),
            StmtKind::Break | StmtKind::Return(_) | StmtKind::Error(_) => finishes = false,
            _ => {}
        });
        for place in &places {
            self.forget_place(place);
            if let ExprKind::Variable(variable) = place.kind {
                self.resize_if_empty(variable);
            }
        }
        let returns = |this: &Self| this.frames.last().map_or(0, |frame| frame.returns);
        let (path, mark, exits, returned) =
            (self.path, self.symbols.assumptions(), self.exits, returns(self));
        enter(self, finishes);
        self.statement(body);
        self.symbols.lift(mark);
        self.exits = exits + returns(self) - returned;
        self.path = if self.exits == exits { path } else { path.after_possible_exit() };
        places.iter().for_each(|place| self.forget_place(place));
    }

    /// Goes on along the path on which a loop over this range makes at least one pass.
    fn enter_loop(&mut self, first: Size, last: Size) {
        self.path.is_unreachable |= self.symbols.less(last, first);
        self.path.vague_guards += u32::from(!self.symbols.assume_at_most(first, last));
    }

    pub fn while_loop(&mut self, condition: &Expr, body: &Stmt) {
        self.repeat(body, |this, _| {
            let condition = this.integer(condition);
            this.enter_guard(condition, true);
        });
    }

    pub fn for_loop(&mut self, variable: VariableId, from: &Expr, to: &Expr, body: &Stmt) {
        let first = self.integer(from);
        self.repeat(body, |this, finishes| {
            // Stan evaluates the upper end again before each pass.
            let last = this.integer(to);
            this.note_order(first, last);
            this.findings.note_count(last);
            this.enter_loop(first, last);
            let role = Role::Counter { finishes, vague_guards: this.path.vague_guards };
            let bounds = Bounds { span: Some(to.span), ..Bounds::between(first, last) };
            let counter = this.symbols.fresh(role, this.name(this.program[variable].span), bounds);
            this.bind(variable, Value::of_integer(counter));
        });
    }

    pub fn for_each(&mut self, variable: VariableId, container: &Expr, body: &Stmt) {
        let whole = self.expression(container);
        self.repeat(body, |this, _| {
            let mut element = Value::default();
            if matches!(container.ty, Type::Array(_)) {
                let position = this.symbols.unknown();
                let integer = this.element(whole.integer, Some(position));
                element = Value { dimensions: whole.dimensions.skip(1), integer, ..whole };
            }
            if let Some(length) = this.store.dimension(whole, 0).size {
                this.enter_loop(Size::ONE, length);
            }
            this.bind(variable, element);
        });
    }
}
