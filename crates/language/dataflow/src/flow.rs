//! The analysis of a whole program, and what it knows about each variable.

use std::ops::Index;

use stan_program::{
    BinaryOp, BlockKind, Constraint, Declaration, Expr, Origin, Program, Stmt, StmtKind, Type,
    VariableId,
};

use crate::edges::{Edges, Node};
use crate::frames::Call;
use crate::split::find_terms;
use crate::statements::is_loop;
use crate::terms::Guard;
use crate::walk::{self, Body};
use crate::{Density, Factor, Term};

pub struct Flow<'a> {
    pub program: &'a Program,
    /// Every density as it is written, whether or not it reaches the target. Tails are left out.
    pub densities: Vec<Density<'a>>,
    /// Every call and infix operation, outer ones first.
    pub operations: Vec<&'a Expr>,
    /// The additions to the target. One in a function is here once for each call.
    pub terms: Vec<Term<'a>>,
    /// The densities that reach the target. One in a function is here once for each call.
    pub factors: Vec<Factor<'a>>,
    pub(crate) usages: Vec<Usage<'a>>,
    pub(crate) controls: Vec<Control<'a>>,
    pub(crate) edges: Edges,
    /// By function. Absent for one that is only declared.
    pub(crate) bodies: Vec<Option<Body<'a>>>,
    /// By node. In a function they are about its own result, and its own additions to the target.
    pub(crate) reaches_result: Vec<bool>,
    pub(crate) reaches_target: Vec<bool>,
    /// The variables that are assigned or passed an expression with a density in it.
    pub(crate) with_densities: Vec<Node>,
    pub(crate) calls: Vec<Call<'a>>,
    pub(crate) guards: Vec<Guard>,
}

#[derive(Default)]
pub struct Usage<'a> {
    pub declaration: Option<&'a Declaration>,
    /// Where it is declared. Absent in a function.
    pub block: Option<BlockKind>,
    /// The two ends of a loop variable's range.
    pub range: Option<(&'a Expr, &'a Expr)>,
    /// What the variable of `for (x in container)` runs over.
    pub container: Option<&'a Expr>,
    /// Its initial value and all assignments to it or to its parts.
    pub assignments: Vec<Assignment<'a>>,
    /// How often it occurs other than as the place of an assignment.
    pub mentions: usize,
    /// How many of those are in `transformed parameters` and `model`.
    pub mentions_in_model: usize,
    /// In a function, whether it reaches what that function adds by itself.
    pub reaches_target: bool,
    /// Whether it is a parameter or is computed from one; in a function, in some call.
    pub varies: bool,
    /// Whether a declared size, a loop's range or a condition reads it.
    pub(crate) shapes_program: bool,
    pub(crate) control: Option<Node>,
}

pub struct Assignment<'a> {
    /// Absent for an initial value.
    pub place: Option<&'a Expr>,
    pub value: &'a Expr,
    pub operator: Option<BinaryOp>,
    /// Made with an operator such as `+=`, or by unpacking a tuple.
    pub is_indirect: bool,
    pub(crate) at: Position<'a>,
}

/// A statement, and where it stands among the branches and loops.
#[derive(Clone, Copy)]
pub(crate) struct Position<'a> {
    pub stmt: &'a Stmt,
    pub(crate) control: Option<Node>,
    /// Where the statement's densities start in `Flow::densities`.
    pub(crate) first_density: u32,
}

/// An arm of a branch, a loop's body or a function's body. Its inputs are all that decides whether
/// and how often the statements in it run, which includes the conditions around a jump out of it.
pub(crate) struct Control<'a> {
    pub stmt: &'a Stmt,
    pub outer: Option<Node>,
    pub varies: bool,
}

impl<'a> Index<VariableId> for Flow<'a> {
    type Output = Usage<'a>;

    fn index(&self, variable: VariableId) -> &Usage<'a> {
        &self.usages[variable.0 as usize]
    }
}

impl<'a> Flow<'a> {
    pub fn of(program: &'a Program) -> Self {
        let mut flow = Flow {
            program,
            densities: Vec::new(),
            operations: Vec::new(),
            terms: Vec::new(),
            factors: Vec::new(),
            usages: program.variables.iter().map(|_| Usage::default()).collect(),
            controls: Vec::new(),
            edges: Edges::new(program.variables.len()),
            bodies: program.functions.iter().map(|_| None).collect(),
            reaches_result: Vec::new(),
            reaches_target: Vec::new(),
            with_densities: Vec::new(),
            calls: Vec::new(),
            guards: Vec::new(),
        };
        let walk::Blocks { model, in_target } = walk::program(&mut flow);
        let parameters = flow.variables().filter(|&each| flow.is_parameter(each));
        let varies = flow.edges.downstream(parameters.map(|each| each.0).collect(), |_| true);
        flow.edges.mark_upstream(in_target, &mut flow.reaches_target, |_| true);
        for (node, usage) in flow.usages.iter_mut().enumerate() {
            (usage.varies, usage.reaches_target) = (varies[node], flow.reaches_target[node]);
        }
        for (control, &varies) in flow.controls.iter_mut().zip(&varies[flow.usages.len()..]) {
            control.varies = varies;
        }
        find_terms(&mut flow, &model);
        flow
    }

    pub fn variables(&self) -> impl Iterator<Item = VariableId> + use<> {
        (0..self.usages.len() as u32).map(VariableId)
    }

    pub fn is_parameter(&self, variable: VariableId) -> bool {
        self.program[variable].origin == Origin::Block(BlockKind::Parameters)
    }

    /// Whether it is data or transformed data.
    pub fn is_given(&self, variable: VariableId) -> bool {
        let origin = self.program[variable].origin;
        matches!(origin, Origin::Block(BlockKind::Data | BlockKind::TransformedData))
    }

    /// Whether it is given and is a container, as observations are.
    pub fn is_series(&self, variable: VariableId) -> bool {
        self.is_given(variable) && !self.program[variable].ty.is_scalar()
    }

    /// Whether it is one given integer that sets a size, or switches a part of the model on.
    pub fn is_size(&self, variable: VariableId) -> bool {
        self.program[variable].ty == Type::Int
            && self.is_given(variable)
            && self[variable].shapes_program
    }

    pub fn constraint(&self, variable: VariableId) -> &'a Constraint {
        let declaration = self[variable].declaration;
        declaration.map_or(&Constraint::None, |declaration| declaration.ty.constraint())
    }

    /// The value of a variable, or of its elements, that only one statement assigns.
    pub fn definition(&self, variable: VariableId) -> Option<&'a Expr> {
        match self[variable].assignments[..] {
            [Assignment { value, is_indirect: false, .. }] => Some(value),
            _ => None,
        }
    }

    /// The branches and loops around a variable's declaration, the innermost first.
    pub fn around_declaration(&self, variable: VariableId) -> impl Iterator<Item = &'a Stmt> {
        self.enclosing(self[variable].control)
    }

    pub(crate) fn enclosing(&self, control: Option<Node>) -> impl Iterator<Item = &'a Stmt> {
        let is_branch_or_loop =
            |stmt: &&Stmt| is_loop(stmt) || matches!(stmt.kind, StmtKind::If { .. });
        let outwards = std::iter::successors(control, |&inner| self.control(inner).outer);
        outwards.map(|each| self.control(each).stmt).filter(is_branch_or_loop)
    }

    pub(crate) fn control(&self, node: Node) -> &Control<'a> {
        &self.controls[node as usize - self.usages.len()]
    }

    pub(crate) fn variable(&self, node: Node) -> Option<VariableId> {
        ((node as usize) < self.usages.len()).then_some(VariableId(node))
    }
}
