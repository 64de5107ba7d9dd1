//! Statements and control flow.

use stan_autodiff::{Fault, FaultKind, Real};
use stan_diagnostics::Related;
use stan_program::{Expr, Stmt, StmtKind, Type, VariableId};
use stan_value::Value;
use stan_value::matrix::Matrix;

use super::fold::Stretch;
use super::{Evaluated, Evaluator, Mode, at};

/// Where control goes after a statement.
pub(crate) enum Flow {
    Next,
    Break,
    Continue,
    /// A `void` function returns 0.
    Return(Value),
    /// In a trace: returns where the condition holds, and elsewhere goes on.
    ReturnWhere(Real, Value),
}

impl Evaluator<'_> {
    pub fn run(&mut self, body: &[Stmt]) -> Evaluated<Flow> {
        for (done, stmt) in body.iter().enumerate() {
            match self.execute(stmt)? {
                Flow::Next => {}
                Flow::ReturnWhere(condition, value) => {
                    return self.run_unless_returned(condition, value, &body[done + 1..]);
                }
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    #[inline]
    pub(super) fn execute(&mut self, stmt: &Stmt) -> Evaluated<Flow> {
        let outcome = match self.tracker {
            None if self.obstacles.is_some() => self.trace_statement(stmt),
            None => self.execute_strictly(stmt),
            Some(_) => self.execute_tracked(stmt),
        };
        outcome.or_else(|fault| {
            // A full tape gives NaN, which may be all that a rejection means.
            if fault.kind == FaultKind::Domain {
                self.check_memory().map_err(|fault| at(fault, stmt.span))?;
            }
            let skips = self.mode == Mode::Probing
                && fault.kind == FaultKind::Domain
                && self.may_skip(stmt);
            let fault = at(fault, stmt.span);
            if !skips {
                return Err(fault);
            }
            self.note_rejection(fault);
            Ok(Flow::Next)
        })
    }

    /// Keeps the first rejection at each of the first few places.
    #[cold]
    fn note_rejection(&mut self, fault: Fault) {
        const MOST_PLACES: usize = 16;
        let is_new = self.rejections.iter().all(|known| known.place != fault.place);
        if is_new && self.rejections.len() < MOST_PLACES {
            self.rejections.push(fault);
        }
    }

    /// Whether leaving the statement undone can change no size and no index.
    fn may_skip(&self, stmt: &Stmt) -> bool {
        let is_real = |ty: &Type| !matches!(ty.without_arrays().1, Type::Int | Type::Tuple(_));
        match &stmt.kind {
            StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) | StmtKind::JacobianIncrement(_) => {
                true
            }
            StmtKind::Assign { place, .. } => is_real(&place.ty),
            StmtKind::Declare(declaration) => {
                let sized_plainly =
                    declaration.ty.sizes().iter().all(|size| size.root_variable().is_some());
                sized_plainly && is_real(&self.code.program[declaration.variable].ty)
            }
            _ => false,
        }
    }

    pub(super) fn execute_strictly(&mut self, stmt: &Stmt) -> Evaluated<Flow> {
        match &stmt.kind {
            StmtKind::Declare(declaration) => self.declare(declaration, stmt.span)?,
            StmtKind::Assign { place, operator, value } => {
                self.assignment(place, *operator, value, stmt.span)?
            }
            StmtKind::Call(call) => drop(self.evaluate(call)?),
            StmtKind::Tilde(tilde) => self.tilde(tilde, stmt.span)?,
            // As in Stan, what would be added is not even evaluated.
            StmtKind::JacobianIncrement(_) if !self.code.settings.terms.jacobian => {}
            StmtKind::TargetIncrement(amount) | StmtKind::JacobianIncrement(amount) => {
                self.increment(amount, stmt.span)?
            }
            StmtKind::If { condition, then, otherwise } => {
                return self.if_else(condition, then, otherwise.as_deref());
            }
            StmtKind::While { condition, body } => return self.while_loop(stmt, condition, body),
            StmtKind::For { variable, from, to, body } => {
                let mut counters = self.integer(from)?..=i32::MAX;
                return self.repeat(*variable, to, body, |end| {
                    counters.next().filter(|&counter| counter <= end.as_int()).map(Value::Int)
                });
            }
            StmtKind::ForEach { variable, container, body } => {
                let mut positions = 0..;
                return self.repeat(*variable, container, body, |container| {
                    item_at(container, positions.next()?)
                });
            }
            StmtKind::Block(body) => return self.run(body),
            StmtKind::Profile { name, body } => return self.run_profiled(name, body),
            StmtKind::Print(parts) => self.print(stmt, parts)?,
            StmtKind::Reject(parts) => {
                return Err(Fault::domain(format!("rejected: {}", self.message(parts)?)));
            }
            StmtKind::FatalError(parts) => return Err(Fault::fatal(self.message(parts)?)),
            StmtKind::Return(Some(result)) => {
                let value = self.evaluate(result)?;
                self.watch(&value, result);
                return Ok(Flow::Return(value));
            }
            StmtKind::Return(None) => return Ok(Flow::Return(Value::Int(0))),
            StmtKind::Break => return Ok(Flow::Break),
            StmtKind::Continue => return Ok(Flow::Continue),
            StmtKind::Empty => {}
            StmtKind::Error(_) => return Err(Fault::fatal("this statement has an error")),
        }
        Ok(Flow::Next)
    }

    fn while_loop(&mut self, stmt: &Stmt, condition: &Expr, body: &Stmt) -> Evaluated<Flow> {
        let mut stretch = self.begin_stretch();
        loop {
            let outcome = self.evaluate(condition)?.as_real();
            if self.mode == Mode::Tracing
                && !outcome.is_constant()
                && self.trace_loop_opaquely(stmt, condition)?
            {
                return Ok(Flow::Next);
            }
            if outcome.value() == 0.0 {
                return Ok(Flow::Next);
            }
            if let Some(exit) = self.pass(body, &mut stretch)? {
                return Ok(exit);
            }
        }
    }

    /// `next` gives the variable's next value, from that of the loop's end or container.
    fn repeat(
        &mut self,
        variable: VariableId,
        limit: &Expr,
        body: &Stmt,
        mut next: impl FnMut(&Value) -> Option<Value>,
    ) -> Evaluated<Flow> {
        let fixed =
            if self.code.is_moving_loop(variable) { None } else { Some(self.evaluate(limit)?) };
        let mut stretch = self.begin_stretch();
        loop {
            let item = match &fixed {
                Some(limit) => next(limit),
                None => next(&self.evaluate(limit)?),
            };
            let Some(item) = item else { return Ok(Flow::Next) };
            self.set(variable, item);
            if let Some(exit) =
                self.pass(body, &mut stretch).map_err(|fault| self.note_pass(fault, variable))?
            {
                return Ok(exit);
            }
        }
    }

    /// Runs a loop's body once, and says where control goes if it leaves the loop.
    #[inline]
    pub(super) fn pass(
        &mut self,
        body: &Stmt,
        stretch: &mut Option<Stretch>,
    ) -> Evaluated<Option<Flow>> {
        self.spend(1)?;
        let exit = match self.execute(body)? {
            Flow::Next | Flow::Continue => None,
            Flow::Break => Some(Flow::Next),
            Flow::Return(value) => Some(Flow::Return(value)),
            Flow::ReturnWhere(condition, value) => {
                (condition.value() != 0.0).then_some(Flow::Return(value))
            }
        };
        if let (None, Some(stretch)) = (&exit, stretch)
            && stretch.piece.is_full()
        {
            self.fold_loop(stretch, body);
        }
        Ok(exit)
    }

    #[cold]
    fn note_pass(&self, mut fault: Fault, variable: VariableId) -> Fault {
        let (declared, value) = (&self.code.program[variable], self.variable(variable));
        if value.is_scalar() && fault.notes.len() < super::wording::MOST_NOTES {
            fault.notes.push(Related {
                span: declared.span,
                message: format!("`{}` is {value} on this pass", declared.name),
            });
        }
        fault
    }
}

/// A matrix is walked row by row, as in CmdStan, though Stan's manual says column by column.
pub(super) fn item_at(container: &Value, position: usize) -> Option<Value> {
    fn by_rows<T: Copy + Into<Value>>(matrix: &Matrix<T>, position: usize) -> Option<Value> {
        (position < matrix.items.len())
            .then(|| matrix[(position / matrix.columns, position % matrix.columns)].into())
    }
    match container {
        Value::Dense(_, matrix) => by_rows(matrix, position),
        Value::ComplexDense(_, matrix) => by_rows(matrix, position),
        array => array.items().get(position).cloned(),
    }
}
