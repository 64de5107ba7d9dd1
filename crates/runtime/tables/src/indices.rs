//! Which integers of the data are indices, and whether the program cares how they are numbered.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_dataflow::UserCall;
use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, Constraint, Declaration, Expr, ExprKind, Index, Program, SizedType, Stmt, StmtKind,
    VariableId,
};
use stan_signatures::{Domain, Trait, asks_for_sizes, builtin_call, call_with, distribution};

/// How many values an index may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Named(VariableId),
    Literal(i32),
}

/// What numbering must keep, and a place that needs it.
#[derive(Clone, Copy)]
pub enum Need {
    /// The order of the levels, and which are neighbours.
    Order(Span),
    /// The numbers themselves.
    Values(Span),
}

pub struct IndexUse {
    pub size: Size,
    pub need: Option<Need>,
}

pub fn size_of(expr: &Expr) -> Option<Size> {
    match expr.kind {
        ExprKind::Variable(variable) => Some(Size::Named(variable)),
        ExprKind::Int(count) => Some(Size::Literal(count)),
        _ => None,
    }
}

/// The declared bounds, each where it is a name or a number.
pub fn bounds(ty: &SizedType) -> [Option<Option<Size>>; 2] {
    match ty.constraint() {
        Constraint::Bounds { lower, upper } => {
            [lower, upper].map(|bound| bound.as_deref().map(size_of))
        }
        _ => [None, None],
    }
}

pub struct Indices<'a> {
    program: &'a Program,
    declarations: FxHashMap<VariableId, &'a Declaration>,
    /// Each value that a variable is given whole: by its declaration, an assignment, a loop or a call.
    copies: Vec<(&'a Expr, VariableId)>,
}

/// What the uses of some variables' values have shown so far.
#[derive(Default)]
struct Uses {
    is_index: bool,
    size: Option<Size>,
    need: Option<Need>,
}

impl Uses {
    fn needs(&mut self, need: Need) {
        if !matches!((self.need, need), (Some(Need::Values(_)), _) | (Some(_), Need::Order(_))) {
            self.need = Some(need);
        }
    }
}

impl<'a> Indices<'a> {
    pub fn of(program: &'a Program) -> Indices<'a> {
        let (mut declarations, mut copies) = (FxHashMap::default(), Vec::new());
        program.walk(&mut |stmt| {
            if let StmtKind::Declare(declaration) = &stmt.kind {
                declarations.insert(declaration.variable, &**declaration);
            }
            copies.extend(copy_in(stmt));
            for_each_part(stmt, &mut |expr| {
                let arguments =
                    UserCall::of(program, expr).into_iter().flat_map(UserCall::arguments);
                copies.extend(arguments.filter_map(|(given, argument)| Some((given, argument?))));
            });
        });
        Indices { program, declarations, copies }
    }

    /// Nothing where the variable indexes nothing, and is not the outcome of a choice among categories.
    /// A column of text needs only the bounds of an index, as in a model that is still being written.
    pub fn use_of(&self, declaration: &Declaration, is_text: bool) -> Option<IndexUse> {
        let [lower, upper] = bounds(&declaration.ty);
        let mut uses = self.uses(&self.with_copies([declaration.variable]));
        let awaits_use = is_text && uses.need.is_none() && lower == Some(Some(Size::Literal(1)));
        let size = upper.flatten().or(uses.size).filter(|_| uses.is_index || awaits_use)?;
        if lower.is_some_and(|lower| !matches!(lower, Some(Size::Literal(0 | 1)))) {
            uses.needs(Need::Values(declaration.type_span));
        }
        if let Size::Named(size) = size {
            self.relation_along(size).into_iter().for_each(|place| uses.needs(Need::Order(place)));
        }
        Some(IndexUse { size, need: uses.need })
    }

    /// These variables, and those that hold their values under another name.
    fn with_copies(
        &self,
        variables: impl IntoIterator<Item = VariableId>,
    ) -> FxHashSet<VariableId> {
        let mut all = FxHashSet::from_iter(variables);
        loop {
            let known = all.len();
            for &(value, copy) in &self.copies {
                if source_of(value).is_some_and(|source| all.contains(&source)) {
                    all.insert(copy);
                }
            }
            if all.len() == known {
                return all;
            }
        }
    }

    fn uses(&self, variables: &FxHashSet<VariableId>) -> Uses {
        let mut uses = Uses::default();
        let is_ours =
            |expr: &Expr| source_of(expr).is_some_and(|source| variables.contains(&source));
        self.program.walk(&mut |stmt| {
            match &stmt.kind {
                StmtKind::For { from, to, .. } if is_ours(from) || is_ours(to) => {
                    uses.needs(Need::Values(from.span))
                }
                StmtKind::If { condition: value, .. }
                | StmtKind::While { condition: value, .. }
                | StmtKind::Return(Some(value))
                | StmtKind::Assign { operator: Some(_), value, .. }
                    if is_ours(value) =>
                {
                    uses.needs(Need::Values(value.span))
                }
                _ => {}
            }
            for_each_part(stmt, &mut |expr| {
                let mut position = 0;
                expr.for_each_child(&mut |child| {
                    if is_ours(child) {
                        self.note_use(expr, child, position, &mut uses);
                    }
                    position += 1;
                });
            });
        });
        uses
    }

    /// `child` holds an index's values, and is the operand of `parent` at this position.
    fn note_use(&self, parent: &Expr, child: &Expr, position: usize, uses: &mut Uses) {
        let passes_it_on = position == 0 && source_of(parent).is_some();
        let family = self.program.called_density(parent).and_then(|(name, _)| distribution(name));
        match &parent.kind {
            _ if passes_it_on || asks_for_sizes(parent) => {}
            _ if UserCall::of(self.program, parent).is_some() => {}
            ExprKind::Index(base, indices) => {
                let is_it = |index: &Index| matches!(index, Index::Single(only) | Index::Multiple(only) if std::ptr::eq(only, child));
                let Some(dimension) = indices.iter().position(is_it) else {
                    return uses.needs(Need::Values(parent.span));
                };
                uses.is_index = true;
                let sizes = self.sizes_of(base);
                uses.size = uses.size.or_else(|| size_of(sizes.get(dimension)?));
            }
            // Against a number, it matters which level has that number.
            ExprKind::Binary(BinaryOp::Equal | BinaryOp::NotEqual, left, right)
                if left.root_variable().is_some() && right.root_variable().is_some() => {}
            _ => match family
                .filter(|family| position == 0 && family.outcome.domain == Domain::Category)
            {
                Some(family) => {
                    uses.is_index = true;
                    if family.arguments.iter().any(|argument| argument.domain == Domain::Ordered) {
                        uses.needs(Need::Order(parent.span));
                    }
                }
                None => uses.needs(Need::Values(parent.span)),
            },
        }
    }

    /// The declared sizes of a variable, or of what single indices leave of it.
    fn sizes_of(&self, expr: &Expr) -> Vec<&'a Expr> {
        match &expr.kind {
            ExprKind::Variable(variable) => {
                self.declarations.get(variable).map_or(Vec::new(), |declared| declared.ty.sizes())
            }
            ExprKind::Index(base, indices)
                if indices.iter().all(|at| matches!(at, Index::Single(_))) =>
            {
                self.sizes_of(base).into_iter().skip(indices.len()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A place where the program relates neighbours along a size, or uses a position along it.
    fn relation_along(&self, size: VariableId) -> Option<Span> {
        let sizes = self.with_copies([size]);
        let is_size = |expr: &Expr| source_of(expr).is_some_and(|source| sizes.contains(&source));
        let (mut place, mut counters, mut containers) = (None, Vec::new(), Vec::new());
        self.program.walk(&mut |stmt| match &stmt.kind {
            StmtKind::For { variable, from, to, .. } if is_size(to) => match from.kind {
                ExprKind::Int(1) => counters.push(*variable),
                _ => place = place.or(Some(from.span)),
            },
            StmtKind::Declare(declaration) if declaration.ty.sizes().into_iter().any(is_size) => {
                containers.push(declaration.variable);
                let is_last = declaration.ty.sizes().last().is_some_and(|last| is_size(last));
                if is_last
                    && matches!(
                        declaration.ty.constraint(),
                        Constraint::Ordered | Constraint::PositiveOrdered
                    )
                {
                    place = place.or(Some(declaration.type_span));
                }
            }
            _ => {}
        });
        if let Some(Need::Order(span) | Need::Values(span)) =
            self.uses(&self.with_copies(counters)).need
        {
            place = place.or(Some(span));
        }
        let containers = self.with_copies(containers);
        let is_along = |base: &Expr, dimension: usize| match self.sizes_of(base).get(dimension) {
            Some(declared) => is_size(declared),
            // A function's argument has no declared sizes.
            None => base.root_variable().is_some_and(|variable| containers.contains(&variable)),
        };
        let runs_along = |argument: &Expr| {
            let mut found = false;
            let operands = &mut vec![argument];
            while let Some(operand) = operands.pop() {
                found |= is_size(operand) || !operand.ty.is_scalar() && is_along(operand, 0);
                if operand.root_variable().is_none() {
                    operand.for_each_child(&mut |child| operands.push(child));
                }
            }
            found
        };
        let relates = |expr: &Expr| match &expr.kind {
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => {
                is_size(left) && matches!(right.kind, ExprKind::Int(_))
            }
            ExprKind::Index(base, indices) => {
                indices.iter().enumerate().any(|(dimension, index)| {
                    let is_relative = match index {
                        Index::Single(at) => matches!(at.kind, ExprKind::Binary(..)),
                        Index::Multiple(_) => false,
                        Index::Range(..) => index
                            .expressions()
                            .any(|end| !is_size(end) && end.kind != ExprKind::Int(1)),
                    };
                    is_relative && is_along(base, dimension)
                })
            }
            _ => [Trait::Slices, Trait::Sequential]
                .into_iter()
                .any(|wanted| call_with(wanted, expr).is_some_and(|given| runs_along(&given[0]))),
        };
        self.program.walk(&mut |stmt| {
            for_each_part(stmt, &mut |expr| {
                place = place.or_else(|| relates(expr).then_some(expr.span))
            })
        });
        place
    }
}

fn for_each_part<'a>(stmt: &'a Stmt, visit: &mut impl FnMut(&'a Expr)) {
    stmt.for_each_expression(&mut |expr| expr.walk(visit));
}

fn copy_in(stmt: &Stmt) -> Option<(&Expr, VariableId)> {
    match &stmt.kind {
        StmtKind::Declare(declaration) => {
            Some((declaration.initial.as_ref()?, declaration.variable))
        }
        StmtKind::Assign { place, operator: None, value } => Some((value, place.root_variable()?)),
        StmtKind::ForEach { variable, container, .. } => Some((container, *variable)),
        _ => None,
    }
}

/// The variable whose elements an expression holds, unchanged.
fn source_of(expr: &Expr) -> Option<VariableId> {
    match &expr.kind {
        ExprKind::Variable(variable) => Some(*variable),
        ExprKind::Index(base, _) => source_of(base),
        _ if builtin_call(expr)
            .is_some_and(|_| *expr.ty.without_arrays().1 == stan_program::Type::Int) =>
        {
            source_of(call_with(Trait::KeepsElements, expr)?.first()?)
        }
        _ => None,
    }
}
