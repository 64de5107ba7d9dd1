//! Declarations, assignments and other plain statements.

use stan_program::{
    BinaryOp, BlockKind, Constraint, Declaration, Expr, ExprKind, Origin, SizedType, Stmt,
    StmtKind, Type, VariableId,
};

use crate::analysis::Analysis;
use crate::arithmetic::Size;
use crate::checks::Operand;
use crate::control::Flow;
use crate::symbols::{Bounds, Name, Role};
use crate::value::{Dimension, Value, holds_integers, rank};

impl Analysis<'_> {
    pub fn statement(&mut self, stmt: &Stmt) -> Flow {
        self.allowance -= i64::from(self.visible(stmt.span).is_none());
        match &stmt.kind {
            StmtKind::Declare(declaration) => self.declare(declaration),
            StmtKind::Assign { place, operator, value } => {
                self.assign(place, *operator, value, stmt)
            }
            StmtKind::If { condition, then, otherwise } => {
                return self.branch(condition, then, otherwise.as_deref());
            }
            StmtKind::While { condition, body } => self.while_loop(condition, body),
            StmtKind::For { variable, from, to, body } => self.for_loop(*variable, from, to, body),
            StmtKind::ForEach { variable, container, body } => {
                self.for_each(*variable, container, body)
            }
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => return self.sequence(body),
            StmtKind::Return(value) => return self.leave_function(value.as_ref()),
            StmtKind::Break | StmtKind::Continue => return self.leave(),
            StmtKind::Error(found) => {
                // It may have been an assignment.
                for expr in found {
                    self.expression(expr);
                    expr.root_variable().into_iter().for_each(|variable| self.forget(variable));
                }
            }
            _ => stmt.for_each_expression(&mut |expr| _ = self.expression(expr)),
        }
        if matches!(stmt.kind, StmtKind::Reject(_) | StmtKind::FatalError(_)) {
            Flow::Fails
        } else {
            Flow::Continues
        }
    }

    fn declare(&mut self, declaration: &Declaration) {
        let variable = declaration.variable;
        let declared = &self.program[variable];
        let mut value = self.sized_type(&declaration.ty, variable);
        let place = Operand { span: declared.span, ty: &declared.ty, value };
        let bounds = self.constraint(declaration.ty.constraint(), place);
        if holds_integers(&declared.ty) {
            let is_data = declared.origin == Origin::Block(BlockKind::Data);
            let role = match declared.ty {
                Type::Int if is_data => Role::Given,
                Type::Int => Role::Computed,
                _ => Role::Ranged,
            };
            let size = self.symbols.fresh(role, self.name(declared.span), bounds);
            if let Some(symbol) = self.symbols.as_symbol(size).filter(|_| role == Role::Given) {
                self.symbols[symbol].variable = Some(variable);
            }
            value.integer = Some(size);
        }
        self.bind(variable, value);
        if let Some(initial) = &declaration.initial {
            let initial = self.operand(initial);
            self.store_whole(variable, place, initial);
        }
    }

    fn sized_type(&mut self, ty: &SizedType, variable: VariableId) -> Value {
        match ty {
            SizedType::Array { size, element } => {
                let length = self.declared_size(size, variable);
                let element = self.sized_type(element, variable);
                self.store.array_of(length, element)
            }
            SizedType::Tuple(members) => {
                let members =
                    members.iter().map(|member| self.sized_type(member, variable)).collect();
                self.store.tuple(members)
            }
            SizedType::Vector { size, .. } | SizedType::RowVector { size, .. } => {
                let length = self.declared_size(size, variable);
                self.store.container([length])
            }
            SizedType::Matrix { rows, columns, .. } => {
                let sizes = [rows, columns].map(|size| self.declared_size(size, variable));
                self.store.container(sizes)
            }
            SizedType::Int(_) | SizedType::Real(_) | SizedType::Complex(_) => Value::default(),
        }
    }

    fn declared_size(&mut self, expr: &Expr, variable: VariableId) -> Dimension {
        if expr.ty != Type::Int {
            return Dimension::default();
        }
        let size = self.integer(expr);
        if !self.check_size(size, expr.span) {
            return Dimension::default();
        }
        self.symbols.assume_at_most(Size::ZERO, size);
        self.findings.note_size(size, self.program[variable].origin);
        self.note_order(Size::ZERO, size);
        Dimension { size: Some(size), written: Some(expr.span), declared: Some(variable) }
    }

    /// Checks the sizes of bounds that are containers, and returns those that are integers.
    fn constraint(&mut self, constraint: &Constraint, place: Operand) -> Bounds {
        let mut bounds = Bounds::default();
        for expr in constraint.expressions() {
            let bound = self.operand(expr);
            let skipped = rank(place.ty).saturating_sub(rank(bound.ty));
            for position in 0..rank(bound.ty).min(rank(place.ty)) {
                let sides = (self.side(place, skipped + position), self.side(bound, position));
                self.check_equal(sides.0, sides.1, expr.span, true);
            }
            let size = bound.value.integer.filter(|_| expr.ty == Type::Int);
            match constraint {
                Constraint::Bounds { upper: Some(upper), .. } if std::ptr::eq(&**upper, expr) => {
                    (bounds.upper, bounds.span) = (size, Some(expr.span));
                    size.into_iter().for_each(|size| self.findings.note_count(size));
                }
                _ => bounds.lower = size,
            }
        }
        bounds
    }

    fn assign(&mut self, place: &Expr, operator: Option<BinaryOp>, value: &Expr, stmt: &Stmt) {
        let (target, mut source) = (self.operand(place), self.operand(value));
        if let Some(operator) = operator {
            let value = self.binary(operator, target, source, &place.ty, stmt.span);
            source = Operand { span: stmt.span, ty: &place.ty, value };
        }
        if let ExprKind::Variable(variable) = place.kind {
            return self.store_whole(variable, target, source);
        }
        self.check_assignment(target, source, true);
        self.forget_place(place);
    }

    /// Stan lets an empty container take a value of any size. Returns whether this is one.
    pub fn resize_if_empty(&mut self, variable: VariableId) -> bool {
        let value = self.value_of(variable);
        let is_empty = (self.store.dimensions(value, 0..value.dimensions.len()))
            .any(|each| each.size == Some(Size::ZERO));
        if is_empty {
            self.values[variable.0 as usize] = Value::default();
        }
        is_empty
    }

    fn store_whole(&mut self, variable: VariableId, place: Operand, source: Operand) {
        if self.resize_if_empty(variable) {
            return;
        }
        self.check_assignment(place, source, true);
        let declares_range = |size| {
            self.symbols
                .as_symbol(size)
                .is_some_and(|symbol| self.symbols[symbol].bounds.upper.is_some())
        };
        let keeps_range = *place.ty != Type::Int
            && matches!(self.program[variable].origin, Origin::Block(_))
            && self.value_of(variable).integer.is_some_and(declares_range);
        match source.value.integer {
            Some(_) if !holds_integers(place.ty) => {}
            Some(size) if !keeps_range => {
                self.overwrite(variable, Value { integer: Some(size), ..self.value_of(variable) });
            }
            _ => self.forget(variable),
        }
    }

    /// Inside an array Stan does not always compare sizes, so there a mismatch is not certain to fail.
    fn check_assignment(&mut self, place: Operand, source: Operand, is_enforced: bool) {
        if rank(place.ty) != rank(source.ty) {
            return;
        }
        let is_array = matches!(place.ty, Type::Array(_));
        let span = place.span.cover(source.span);
        for position in 0..rank(place.ty) {
            let sides = (self.side(place, position), self.side(source, position));
            if !self.check_equal(
                sides.0,
                sides.1,
                span,
                is_enforced && (position == 0 || !is_array),
            ) {
                return;
            }
        }
        if let (Type::Tuple(places), Type::Tuple(sources)) =
            (place.ty.without_arrays().1, source.ty.without_arrays().1)
        {
            for (position, types) in places.iter().zip(sources.iter()).enumerate() {
                let [place, source] =
                    [(place, types.0), (source, types.1)].map(|(whole, ty)| Operand {
                        span: whole.span,
                        ty,
                        value: self.store.member(whole.value, position),
                    });
                self.check_assignment(place, source, false);
            }
        }
    }

    pub fn forget_place(&mut self, place: &Expr) {
        match &place.kind {
            ExprKind::Tuple(places) => places.iter().for_each(|place| self.forget_place(place)),
            _ => place.root_variable().into_iter().for_each(|variable| self.forget(variable)),
        }
    }

    /// Gives a variable's integers unknown values. An array of a block keeps its declared range.
    pub fn forget(&mut self, variable: VariableId) {
        let (declared, value) = (&self.program[variable], self.value_of(variable));
        if !holds_integers(&declared.ty) || declared.origin == Origin::Block(BlockKind::Data) {
            return;
        }
        let old = value
            .integer
            .and_then(|size| self.symbols.as_symbol(size))
            .map(|old| &self.symbols[old]);
        let is_own = |name| matches!(name, Some(Name::Written(span)) if span == declared.span);
        let (role, bounds) = match old {
            Some(old) if old.role == Role::Ranged && is_own(old.name) => (Role::Ranged, old.bounds),
            _ => Default::default(),
        };
        let integer = Some(self.symbols.fresh(role, self.name(declared.span), bounds));
        self.overwrite(variable, Value { integer, ..value });
    }
}
