//! What all lints want to know: where each variable comes from and goes, and every density.

use std::ops::Index;

use rustc_hash::FxHashSet;
use stan_diagnostics::{Sources, Span};
use stan_program::{
    BlockKind, Constraint, Declaration, Expr, ExprKind, Origin, Program, Stmt, StmtKind, Tilde,
    VariableId,
};
use stan_signatures::{Distribution, distribution_of, for_each_read};

use crate::patterns::builtin;

/// Keeps the lints' time in proportion to the program's length.
const MOST_FOLLOWED: usize = 60;

pub struct Facts<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub densities: Vec<Density<'a>>,
    /// The statements of `transformed parameters` and `model` that may change the target.
    pub contributions: Vec<&'a Stmt>,
    /// Every call and infix operation, outer ones first. It spares each lint a walk.
    pub operations: Vec<&'a Expr>,
    usages: Vec<Usage<'a>>,
    guards: Vec<Guard<'a>>,
}

#[derive(Default)]
pub struct Usage<'a> {
    pub declaration: Option<&'a Declaration>,
    /// The two ends of a loop variable's range.
    pub range: Option<(&'a Expr, &'a Expr)>,
    /// Its initial value and all assignments to it or to its parts.
    pub assignments: Vec<Assignment<'a>>,
    /// How often it occurs other than as the place of an assignment.
    pub mentions: usize,
    /// How many of those are in `transformed parameters` and `model`.
    pub mentions_in_model: usize,
    pub reaches_target: bool,
    /// Whether it is a parameter or is computed from one.
    pub varies: bool,
    inputs: Vec<VariableId>,
}

pub struct Assignment<'a> {
    /// Absent for an initial value.
    pub place: Option<&'a Expr>,
    pub value: &'a Expr,
    /// Made with an operator such as `+=`, or by unpacking a tuple.
    pub is_indirect: bool,
}

/// A `~` statement, or a call of a `_lpdf` or `_lpmf` function.
pub struct Density<'a> {
    pub call: &'a Expr,
    /// Absent for a user's own.
    pub distribution: Option<&'static Distribution>,
    pub outcome: &'a Expr,
    pub arguments: &'a [Expr],
    pub tilde: Option<&'a Tilde>,
    /// Absent in a function.
    pub block: Option<BlockKind>,
    pub stored_in: Option<VariableId>,
    /// The nearest `if` statement around it.
    guard: Option<usize>,
}

/// The condition of an `if` statement.
struct Guard<'a> {
    condition: &'a Expr,
    outer: Option<usize>,
    /// Whether this condition or one around it depends on a parameter.
    varies: bool,
}

impl Density<'_> {
    pub fn name(&self) -> &'static str {
        self.distribution.map_or("", |distribution| distribution.name)
    }
}

impl<'a> Index<VariableId> for Facts<'a> {
    type Output = Usage<'a>;

    fn index(&self, variable: VariableId) -> &Usage<'a> {
        &self.usages[variable.0 as usize]
    }
}

impl<'a> Facts<'a> {
    pub fn gather(program: &'a Program, sources: &'a Sources) -> Self {
        let usages = program.variables.iter().map(|_| Usage::default()).collect();
        let (densities, contributions, operations, guards) = Default::default();
        let facts =
            Facts { program, sources, densities, contributions, operations, usages, guards };
        let mut walker = Walker { facts, block: None, guard: None, in_target: Vec::new() };
        program
            .functions
            .iter()
            .flat_map(|function| &function.body)
            .for_each(|body| walker.statement(body));
        for block in &program.blocks {
            walker.block = Some(block.kind);
            block.body.iter().for_each(|stmt| walker.statement(stmt));
        }
        let Walker { mut facts, mut in_target, .. } = walker;
        for usage in &mut facts.usages {
            usage.inputs.sort();
            usage.inputs.dedup();
        }
        while let Some(variable) = in_target.pop() {
            if !std::mem::replace(&mut facts.usage(variable).reaches_target, true) {
                in_target.extend(&facts[variable].inputs);
            }
        }
        facts.mark_what_varies();
        facts
    }

    pub fn variables(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.usages.len() as u32).map(VariableId)
    }

    pub fn is_parameter(&self, variable: VariableId) -> bool {
        self.program[variable].origin == Origin::Block(BlockKind::Parameters)
    }

    /// The parameter that an expression is, or is a part of. Tuples are left out.
    pub fn parameter_in(&self, expr: &Expr) -> Option<VariableId> {
        let variable = expr.root_variable().filter(|&variable| self.is_parameter(variable))?;
        let (_, element) = self.program[variable].ty.without_arrays();
        (!matches!(element, stan_program::Type::Tuple(_))).then_some(variable)
    }

    pub fn name(&self, variable: VariableId) -> &'a str {
        &self.program[variable].name
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.sources.text(span)
    }

    /// An expression in backticks, on one line and short enough for a message.
    pub fn quote(&self, expr: &Expr) -> String {
        format!("`{}`", self.sources.excerpt(expr.span, 50))
    }

    pub fn constraint(&self, variable: VariableId) -> &'a Constraint {
        self[variable]
            .declaration
            .map_or(&Constraint::None, |declaration| declaration.ty.constraint())
    }

    /// The value of a variable, or of its elements, that only one statement assigns.
    pub fn definition(&self, variable: VariableId) -> Option<&'a Expr> {
        match self[variable].assignments[..] {
            [Assignment { value, is_indirect: false, .. }] => Some(value),
            _ => None,
        }
    }

    pub fn varies(&self, expr: &Expr) -> bool {
        let mut varies = false;
        for_each_read(expr, &mut |variable| varies |= self[variable].varies);
        varies
    }

    /// The variables that an expression is computed from, unless there are too many.
    pub fn variables_behind(&self, expr: &Expr) -> Option<Vec<VariableId>> {
        let mut read = Vec::new();
        for_each_read(expr, &mut |variable| read.push(variable));
        let behind: Vec<_> = self.with_all_inputs(read).take(MOST_FOLLOWED + 1).collect();
        (behind.len() <= MOST_FOLLOWED).then_some(behind)
    }

    pub fn parameters_behind(&self, expr: &Expr) -> Option<FxHashSet<VariableId>> {
        let behind = self.variables_behind(expr)?;
        Some(behind.into_iter().filter(|&each| self.is_parameter(each)).collect())
    }

    pub fn is_in_target(&self, density: &Density) -> bool {
        is_model(density.block) && density.stored_in.is_none_or(|store| self[store].reaches_target)
    }

    /// Whether the parameters decide if the density is evaluated at all.
    pub fn is_guarded_by_parameter(&self, density: &Density) -> bool {
        density.guard.is_some_and(|guard| self.guards[guard].varies)
    }

    fn usage(&mut self, variable: VariableId) -> &mut Usage<'a> {
        &mut self.usages[variable.0 as usize]
    }

    /// The variables and all that they are computed from, each once.
    pub fn with_all_inputs(
        &self,
        mut pending: Vec<VariableId>,
    ) -> impl Iterator<Item = VariableId> {
        let mut seen = FxHashSet::default();
        std::iter::from_fn(move || {
            let variable = std::iter::from_fn(|| pending.pop()).find(|&each| seen.insert(each))?;
            pending.extend(&self[variable].inputs);
            Some(variable)
        })
    }

    fn mark_what_varies(&mut self) {
        let mut outputs = vec![Vec::new(); self.usages.len()];
        for variable in self.variables() {
            self[variable].inputs.iter().for_each(|input| outputs[input.0 as usize].push(variable));
        }
        let mut pending: Vec<_> =
            self.variables().filter(|&each| self.is_parameter(each)).collect();
        while let Some(variable) = pending.pop() {
            if !std::mem::replace(&mut self.usage(variable).varies, true) {
                pending.extend(&outputs[variable.0 as usize]);
            }
        }
        for position in 0..self.guards.len() {
            let Guard { condition, outer, .. } = self.guards[position];
            self.guards[position].varies =
                outer.is_some_and(|outer| self.guards[outer].varies) || self.varies(condition);
        }
    }
}

fn is_model(block: Option<BlockKind>) -> bool {
    matches!(block, Some(BlockKind::TransformedParameters | BlockKind::Model))
}

struct Walker<'a> {
    facts: Facts<'a>,
    block: Option<BlockKind>,
    guard: Option<usize>,
    /// The variables that the target reads directly.
    in_target: Vec<VariableId>,
}

impl<'a> Walker<'a> {
    fn statement(&mut self, stmt: &'a Stmt) {
        let mut changes_target = matches!(
            stmt.kind,
            StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) | StmtKind::JacobianIncrement(_)
        );
        stmt.for_each_expression(&mut |root| {
            root.walk(&mut |expr| changes_target |= self.expression(expr, stmt));
        });
        // A branch may skip or reject, so its condition counts as a part of the target.
        let steers = matches!(
            stmt.kind,
            StmtKind::If { .. } | StmtKind::While { .. } | StmtKind::For { .. } | StmtKind::Call(_)
        );
        if is_model(self.block) && (changes_target || steers)
            || self.block == Some(BlockKind::Parameters)
        {
            stmt.for_each_expression(&mut |expr| {
                for_each_read(expr, &mut |read| self.in_target.push(read))
            });
            self.facts.contributions.extend(changes_target.then_some(stmt));
        }
        match &stmt.kind {
            StmtKind::Declare(declaration) => {
                self.facts.usage(declaration.variable).declaration = Some(declaration);
                if let Some(value) = &declaration.initial {
                    self.assign(
                        declaration.variable,
                        Assignment { place: None, value, is_indirect: false },
                    );
                }
            }
            StmtKind::Assign { place, operator, value } => {
                let is_indirect = operator.is_some() || matches!(place.kind, ExprKind::Tuple(_));
                place.for_each_written(&mut |variable| {
                    self.assign(variable, Assignment { place: Some(place), value, is_indirect });
                    let usage = self.facts.usage(variable);
                    usage.mentions -= 1;
                    usage.mentions_in_model -= usize::from(is_model(self.block));
                });
            }
            StmtKind::If { condition, then, otherwise } => {
                let outer = self.guard.replace(self.facts.guards.len());
                self.facts.guards.push(Guard { condition, outer, varies: false });
                std::iter::once(then).chain(otherwise).for_each(|arm| self.statement(arm));
                self.guard = outer;
            }
            StmtKind::For { variable, body, .. } | StmtKind::ForEach { variable, body, .. } => {
                if let StmtKind::For { from, to, .. } = &stmt.kind {
                    self.facts.usage(*variable).range = Some((from, to));
                }
                stmt.for_each_expression(&mut |source| self.flow(source, *variable));
                self.statement(body);
            }
            StmtKind::While { body, .. } => self.statement(body),
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => {
                body.iter().for_each(|inner| self.statement(inner));
            }
            _ => {}
        }
    }

    fn assign(&mut self, variable: VariableId, assignment: Assignment<'a>) {
        let guard = self.guard.map(|guard| self.facts.guards[guard].condition);
        for source in [Some(assignment.value), assignment.place, guard].into_iter().flatten() {
            self.flow(source, variable);
        }
        self.facts.usage(variable).assignments.push(assignment);
    }

    fn flow(&mut self, source: &Expr, into: VariableId) {
        let inputs = &mut self.facts.usage(into).inputs;
        for_each_read(source, &mut |read| inputs.push(read));
    }

    /// Notes one expression, and says whether it changes the target by itself.
    fn expression(&mut self, expr: &'a Expr, stmt: &'a Stmt) -> bool {
        if let ExprKind::Call(..) | ExprKind::Binary(..) = expr.kind {
            self.facts.operations.push(expr);
        }
        if let ExprKind::Variable(variable) = expr.kind {
            let usage = self.facts.usage(variable);
            usage.mentions += 1;
            usage.mentions_in_model += usize::from(is_model(self.block));
        }
        let Some((name, arguments)) = self.facts.program.called(expr) else { return false };
        if let Some(family) = distribution_of(name)
            && let [outcome, arguments @ ..] = arguments
        {
            let (tilde, stored_in) = match &stmt.kind {
                StmtKind::Tilde(tilde) if std::ptr::eq(&tilde.density, expr) => {
                    (Some(&**tilde), None)
                }
                StmtKind::Assign { place, .. } => (None, place.root_variable()),
                StmtKind::Declare(declaration) => (None, Some(declaration.variable)),
                _ => (None, None),
            };
            self.facts.densities.push(Density {
                call: expr,
                distribution: builtin(expr).and_then(|_| stan_signatures::distribution(family)),
                outcome,
                arguments,
                tilde,
                block: self.block,
                stored_in,
                guard: self.guard,
            });
        }
        stan_signatures::changes_target(name)
    }
}
