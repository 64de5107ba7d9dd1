//! What a program's statements say about each variable, whatever their order.

use std::collections::HashSet;
use std::rc::Rc;

use stan_program::{
    BlockKind, Constraint, Declaration, Expr, ExprKind, Origin, Program, Stmt, StmtKind, Type,
    VariableId,
};

/// An expression, with what decides whether and how often it is evaluated.
#[derive(Clone)]
pub struct Use<'a> {
    pub value: &'a Expr,
    pub context: Rc<Context<'a>>,
}

#[derive(Clone, Default)]
pub struct Context<'a> {
    /// The enclosing `for` statements, the outermost first.
    pub loops: Vec<&'a Stmt>,
    /// The variables in the conditions and ranges of the enclosing statements.
    pub controls: Vec<VariableId>,
}

#[derive(Clone, Default)]
pub struct VariableFacts<'a> {
    pub declaration: Option<(&'a Declaration, BlockKind, Rc<Context<'a>>)>,
    pub assignments: Vec<Use<'a>>,
    /// The variables in its bounds, or in the indices that it is assigned at.
    pub other_inputs: Vec<VariableId>,
}

pub struct Facts<'a> {
    pub program: &'a Program,
    variables: Vec<VariableFacts<'a>>,
    /// What is added to the log density.
    pub increments: Vec<Use<'a>>,
    /// The variables in declared sizes, in the ranges of loops and in conditions.
    counts: HashSet<VariableId>,
}

/// The variables whose values an expression reads.
pub fn reads(expr: &Expr) -> Vec<VariableId> {
    let mut found = Vec::new();
    stan_signatures::for_each_read(expr, &mut |variable| found.push(variable));
    found
}

impl<'a> Facts<'a> {
    pub fn of(program: &'a Program) -> Self {
        let variables = vec![VariableFacts::default(); program.variables.len()];
        let mut facts =
            Facts { program, variables, increments: Vec::new(), counts: HashSet::new() };
        for block in &program.blocks {
            block.body.iter().for_each(|stmt| facts.read(stmt, block.kind, &Rc::default()));
        }
        facts
    }

    pub fn about(&self, variable: VariableId) -> &VariableFacts<'a> {
        &self.variables[variable.0 as usize]
    }

    pub fn all_variables(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.variables.len() as u32).map(VariableId)
    }

    pub fn is_given(&self, variable: VariableId) -> bool {
        let origin = self.program[variable].origin;
        matches!(origin, Origin::Block(BlockKind::Data | BlockKind::TransformedData))
    }

    /// Whether it is one given integer that sets a size, or switches a part of the model on.
    pub fn is_size(&self, variable: VariableId) -> bool {
        let is_integer = self.program[variable].ty == Type::Int;
        is_integer && self.is_given(variable) && self.counts.contains(&variable)
    }

    /// The variables that a variable is computed from or bounded by.
    pub fn inputs(&self, variable: VariableId) -> Vec<VariableId> {
        let VariableFacts { assignments, other_inputs, .. } = self.about(variable);
        let of_assignment = |found: &Use| [reads(found.value), found.context.controls.clone()];
        assignments.iter().flat_map(of_assignment).flatten().chain(other_inputs.clone()).collect()
    }

    fn entry(&mut self, variable: VariableId) -> &mut VariableFacts<'a> {
        &mut self.variables[variable.0 as usize]
    }

    fn read(&mut self, stmt: &'a Stmt, block: BlockKind, context: &Rc<Context<'a>>) {
        let at = |value| Use { value, context: context.clone() };
        match &stmt.kind {
            StmtKind::Declare(declaration) => self.declare(declaration, block, context),
            StmtKind::Assign { place, value, .. } => self.assign(place, at(value)),
            StmtKind::Tilde(tilde) => {
                let mut context = Context::clone(context);
                let bounds =
                    tilde.truncation.iter().flat_map(|cut| cut.lower.iter().chain(&cut.upper));
                context.controls.extend(bounds.flat_map(|(bound, _)| reads(bound)));
                self.increments.push(Use { value: &tilde.density, context: context.into() });
            }
            StmtKind::TargetIncrement(value) => self.increments.push(at(value)),
            StmtKind::Call(call)
                if self.program.called(call).is_some_and(|(name, _)| name.ends_with("_lp")) =>
            {
                self.increments.push(at(call));
            }
            StmtKind::If { then, otherwise, .. } => {
                let inner = self.within(stmt, context).into();
                std::iter::once(then)
                    .chain(otherwise)
                    .for_each(|arm| self.read(arm, block, &inner));
            }
            StmtKind::While { body, .. } => {
                let inner = self.within(stmt, context).into();
                self.read(body, block, &inner);
            }
            StmtKind::For { body, .. } | StmtKind::ForEach { body, .. } => {
                let mut inner = self.within(stmt, context);
                inner.loops.push(stmt);
                if let StmtKind::ForEach { variable, container, .. } = &stmt.kind {
                    self.entry(*variable).assignments.push(at(container));
                }
                self.read(body, block, &inner.into());
            }
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => {
                body.iter().for_each(|inner| self.read(inner, block, context));
            }
            _ => {}
        }
    }

    fn declare(
        &mut self,
        declaration: &'a Declaration,
        block: BlockKind,
        context: &Rc<Context<'a>>,
    ) {
        self.counts.extend(declaration.ty.sizes().into_iter().flat_map(reads));
        let entry = self.entry(declaration.variable);
        entry.declaration = Some((declaration, block, context.clone()));
        let initial = declaration.initial.iter();
        entry.assignments.extend(initial.map(|value| Use { value, context: context.clone() }));
        // Elsewhere a bound is only a check, and an offset or a multiplier never changes the model.
        if let (BlockKind::Parameters, bounds @ Constraint::Bounds { .. }) =
            (block, declaration.ty.constraint())
        {
            entry.other_inputs.extend(bounds.expressions().flat_map(reads));
        }
    }

    fn assign(&mut self, place: &'a Expr, value: Use<'a>) {
        if let ExprKind::Tuple(places) = &place.kind {
            places.iter().for_each(|place| self.assign(place, value.clone()));
        } else if let Some(variable) = place.root_variable() {
            let entry = self.entry(variable);
            entry.assignments.push(value);
            entry.other_inputs.extend(reads(place));
        }
    }

    /// The context inside a branch or a loop.
    fn within(&mut self, stmt: &'a Stmt, outer: &Context<'a>) -> Context<'a> {
        let mut inner = outer.clone();
        stmt.for_each_expression(&mut |header| inner.controls.extend(reads(header)));
        self.counts.extend(&inner.controls[outer.controls.len()..]);
        inner
    }
}
