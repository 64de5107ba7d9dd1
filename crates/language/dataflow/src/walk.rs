//! The one pass over a program. A function is read once, and its summary stands in at each call.

use stan_program::{BlockKind, Expr, ExprKind, FunctionId, Origin, Stmt, StmtKind, VariableId};
use stan_signatures::{asks_for_sizes, for_each_read};

use crate::edges::Node;
use crate::flow::{Control, Position};
use crate::frames::UserCall;
use crate::{Assignment, Density, Flow, Usage};

/// What a function does, or the blocks that make the log density.
#[derive(Default)]
pub(crate) struct Body<'a> {
    /// What is added to the target, in order.
    pub additions: Vec<(Addition<'a>, Position<'a>)>,
    pub returns: Vec<(&'a Expr, Position<'a>)>,
    /// Whether a density is stored or returned.
    pub may_return_density: bool,
    /// False while it is being read, so that a recursive call counts as reading every argument.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
pub enum Addition<'a> {
    Increment(&'a Expr),
    /// Of a function that adds to the target by itself.
    Call(&'a Expr),
}

pub(crate) struct Blocks<'a> {
    pub model: Body<'a>,
    /// What the target reads directly.
    pub in_target: Vec<Node>,
}

pub(crate) fn program<'a>(flow: &mut Flow<'a>) -> Blocks<'a> {
    let program = flow.program;
    (0..program.functions.len() as u32).for_each(|id| summarise(flow, FunctionId(id)));
    let mut walker = Walker::new(flow);
    for block in &program.blocks {
        walker.block = Some(block.kind);
        block.body.iter().for_each(|stmt| walker.statement(stmt));
    }
    let Walker { body, mut in_target, steering, .. } = walker;
    // A branch may skip or reject, so its condition counts as a part of the target.
    in_target.extend(steering);
    Blocks { model: body, in_target }
}

fn summarise(flow: &mut Flow, id: FunctionId) {
    let (function, slot) = (&flow.program[id], id.0 as usize);
    let (Some(stmt), None) = (&function.body, &flow.bodies[slot]) else { return };
    flow.bodies[slot] = Some(Body::default());

    let mut walker = Walker::new(flow);
    walker.whole = Some(walker.add_control(stmt));
    walker.control = walker.whole;
    walker.statement(stmt);
    let Walker { body, mut in_target, mut in_result, steering, .. } = walker;
    if !body.additions.is_empty() {
        in_target.extend(&steering);
    }
    in_result.extend(steering);
    // An argument's inputs are in the callers.
    let variables = &flow.program.variables;
    let is_own = |node: Node| {
        variables
            .get(node as usize)
            .is_none_or(|each| !matches!(each.origin, Origin::Argument { .. }))
    };
    flow.edges.mark_upstream(in_result, &mut flow.reaches_result, is_own);
    flow.edges.mark_upstream(in_target, &mut flow.reaches_target, is_own);
    flow.bodies[slot] = Some(Body { is_complete: true, ..body });
}

struct Walker<'f, 'a> {
    flow: &'f mut Flow<'a>,
    body: Body<'a>,
    /// Absent in a function.
    block: Option<BlockKind>,
    control: Option<Node>,
    /// The controls that `break` and `return` leave.
    innermost_loop: Option<Node>,
    whole: Option<Node>,
    /// What the expressions of the current statement read, and whether they hold a density.
    reads: Vec<Node>,
    has_density: bool,
    in_target: Vec<Node>,
    in_result: Vec<Node>,
    /// What conditions, ranges and calls of `void` functions read.
    steering: Vec<Node>,
}

impl<'f, 'a> Walker<'f, 'a> {
    fn new(flow: &'f mut Flow<'a>) -> Self {
        Walker {
            flow,
            body: Body::default(),
            block: None,
            control: None,
            innermost_loop: None,
            whole: None,
            reads: Vec::new(),
            has_density: false,
            in_target: Vec::new(),
            in_result: Vec::new(),
            steering: Vec::new(),
        }
    }

    fn is_in_model(&self) -> bool {
        matches!(self.block, Some(BlockKind::TransformedParameters | BlockKind::Model))
    }

    fn can_change_target(&self) -> bool {
        self.block.is_none() || self.is_in_model()
    }

    fn usage(&mut self, variable: VariableId) -> &mut Usage<'a> {
        &mut self.flow.usages[variable.0 as usize]
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        let at = Position {
            stmt,
            control: self.control,
            first_density: self.flow.densities.len() as u32,
        };
        self.reads.clear();
        self.has_density = false;
        match &stmt.kind {
            StmtKind::Declare(declaration) => {
                let constraint = declaration.ty.constraint();
                declaration.ty.for_each_expression(&mut |expr| {
                    let start = self.reads.len();
                    self.expression(expr, &at);
                    if !constraint.expressions().any(|e| std::ptr::eq(e, expr)) {
                        self.mark_as_shaping(start);
                    }
                });
                if self.block == Some(BlockKind::Parameters) {
                    self.in_target.extend(&self.reads);
                }
                self.reads.clear();
                self.declare(declaration.variable).declaration = Some(declaration);
                if let Some(value) = &declaration.initial {
                    self.expression(value, &at);
                    let initial =
                        Assignment { place: None, value, operator: None, is_indirect: false, at };
                    self.assign(declaration.variable, initial);
                }
            }
            &StmtKind::Assign { ref place, operator, ref value } => {
                self.expression(place, &at);
                self.expression(value, &at);
                let is_indirect = operator.is_some() || matches!(place.kind, ExprKind::Tuple(_));
                place.for_each_written(&mut |variable| {
                    let place = Some(place);
                    self.assign(variable, Assignment { place, value, operator, is_indirect, at });
                    let in_model = usize::from(self.is_in_model());
                    let usage = self.usage(variable);
                    usage.mentions -= 1;
                    usage.mentions_in_model -= in_model;
                });
            }
            _ => {
                stmt.for_each_expression(&mut |expr| self.expression(expr, &at));
                self.after_expressions(at);
            }
        }
    }

    fn after_expressions(&mut self, at: Position<'a>) {
        let stmt = at.stmt;
        let steers = matches!(
            stmt.kind,
            StmtKind::If { .. } | StmtKind::While { .. } | StmtKind::For { .. } | StmtKind::Call(_)
        );
        if steers && self.can_change_target() {
            self.steering.extend(&self.reads);
        }
        match &stmt.kind {
            StmtKind::Tilde(tilde) => {
                // The tails are other functions, which may read what the density ignores.
                if tilde.truncation.is_some() {
                    for_each_read(&tilde.density, &mut |read| self.reads.push(read.0));
                }
                self.increment(&tilde.density, at)
            }
            StmtKind::TargetIncrement(value) | StmtKind::JacobianIncrement(value) => {
                self.increment(value, at)
            }
            StmtKind::If { then, otherwise, .. } => {
                let first = self.add_control(stmt);
                let second = otherwise.as_ref().map(|arm| (arm, self.add_control(stmt)));
                for (arm, control) in [(then, first)].into_iter().chain(second) {
                    self.control = Some(control);
                    self.statement(arm);
                }
            }
            StmtKind::For { variable, from, to, body } => {
                self.declare(*variable).range = Some((from, to));
                self.connect(0, variable.0);
                self.repeat(stmt, body);
            }
            StmtKind::ForEach { variable, container, body } => {
                self.declare(*variable).container = Some(container);
                self.connect(0, variable.0);
                // The number of passes depends on the container's size alone.
                self.reads.clear();
                self.repeat(stmt, body);
            }
            StmtKind::While { body, .. } => self.repeat(stmt, body),
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => {
                body.iter().for_each(|inner| self.statement(inner));
            }
            StmtKind::Break | StmtKind::Continue => self.jump(self.innermost_loop),
            StmtKind::Return(value) => {
                self.in_result.extend(&self.reads);
                self.body.returns.extend(value.iter().map(|value| (value, at)));
                self.body.may_return_density |= self.has_density;
                self.jump(self.whole);
            }
            _ => {}
        }
        self.control = at.control;
    }

    fn declare(&mut self, variable: VariableId) -> &mut Usage<'a> {
        let (block, control) = (self.block, self.control);
        let usage = self.usage(variable);
        (usage.block, usage.control) = (block, control);
        usage
    }

    fn assign(&mut self, variable: VariableId, assignment: Assignment<'a>) {
        self.connect(0, variable.0);
        if let Some(control) = self.control {
            self.flow.edges.add(control, variable.0);
        }
        if self.has_density {
            self.flow.with_densities.push(variable.0);
            self.body.may_return_density = true;
        }
        self.usage(variable).assignments.push(assignment);
    }

    fn increment(&mut self, value: &'a Expr, at: Position<'a>) {
        self.in_target.extend(&self.reads);
        self.body.additions.push((Addition::Increment(value), at));
    }

    fn repeat(&mut self, stmt: &'a Stmt, body: &'a Stmt) {
        self.control = Some(self.add_control(stmt));
        let outer = std::mem::replace(&mut self.innermost_loop, self.control);
        self.statement(body);
        self.innermost_loop = outer;
    }

    fn jump(&mut self, out_of: Option<Node>) {
        if let (Some(control), Some(left)) = (self.control, out_of) {
            self.flow.edges.add(control, left);
        }
    }

    fn add_control(&mut self, stmt: &'a Stmt) -> Node {
        let node = self.flow.edges.add_node();
        self.flow.controls.push(Control { stmt, outer: self.control, varies: false });
        self.connect(0, node);
        self.mark_as_shaping(0);
        if let Some(outer) = self.control {
            self.flow.edges.add(outer, node);
        }
        node
    }

    /// Makes the reads from `start` on inputs of a node.
    fn connect(&mut self, start: usize, node: Node) {
        self.reads[start..].iter().for_each(|&read| self.flow.edges.add(read, node));
    }

    fn mark_as_shaping(&mut self, start: usize) {
        for &read in &self.reads[start..] {
            self.flow.usages[read as usize].shapes_program = true;
        }
    }

    /// Inlined, so that a name or a number costs no call.
    #[inline(always)]
    fn expression(&mut self, expr: &'a Expr, at: &Position<'a>) {
        match &expr.kind {
            &ExprKind::Variable(variable) => {
                let in_model = usize::from(self.is_in_model());
                let usage = self.usage(variable);
                usage.mentions += 1;
                usage.mentions_in_model += in_model;
                self.reads.push(variable.0);
            }
            ExprKind::Int(_) | ExprKind::Real(_) => {}
            ExprKind::Call(_, arguments) => self.call(expr, arguments, at),
            _ => self.compound(expr, at),
        }
    }

    fn compound(&mut self, expr: &'a Expr, at: &Position<'a>) {
        if let ExprKind::Binary(_, left, right) = &expr.kind {
            self.flow.operations.push(expr);
            self.expression(left, at);
            self.expression(right, at);
        } else {
            expr.for_each_child(&mut |child| self.expression(child, at));
        }
    }

    fn call(&mut self, expr: &'a Expr, arguments: &'a [Expr], at: &Position<'a>) {
        let program = self.flow.program;
        self.flow.operations.push(expr);
        if let Some(density) = Density::of(program, at.stmt, expr) {
            self.has_density = true;
            if !density.is_tail {
                self.flow.densities.push(density);
            }
        }
        let adds = self.can_change_target() && expr.effect().changes_target();
        if adds {
            self.body.additions.push((Addition::Call(expr), *at));
        }
        let first = self.reads.len();
        let Some(call) = UserCall::of(program, expr) else {
            arguments.iter().for_each(|argument| self.expression(argument, at));
            if adds {
                self.in_target.extend(&self.reads[first..]);
            } else if asks_for_sizes(expr) {
                self.reads.truncate(first);
            }
            return;
        };
        summarise(self.flow, call.function);
        self.has_density |= self.flow.body(call.function).may_return_density;
        let is_recursive = !self.flow.body(call.function).is_complete;
        for (given, argument) in call.arguments() {
            let (start, had_density) = (self.reads.len(), std::mem::take(&mut self.has_density));
            self.expression(given, at);
            let is_density = self.has_density;
            self.has_density |= had_density;
            if let Some(VariableId(node)) = argument {
                self.flow.with_densities.extend(is_density.then_some(node));
                self.connect(start, node);
                if adds && (is_recursive || self.flow.reaches_target[node as usize]) {
                    self.in_target.extend(&self.reads[start..]);
                }
            }
            if !argument.is_some_and(|id| is_recursive || self.flow.reaches_result[id.0 as usize]) {
                self.reads.truncate(start);
            }
        }
    }
}
