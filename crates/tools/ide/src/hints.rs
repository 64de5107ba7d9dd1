//! Inlay hints: sizes that the source does not spell out, and a run's estimates.

use stan_diagnostics::{Span, TextSize};
use stan_program::{
    BinaryOp, Declaration, Expr, ExprKind, Index, Origin, SizedType, Stmt, StmtKind,
};

use crate::AnalysedProgram;

pub struct Hint {
    pub offset: TextSize,
    pub label: String,
    /// Whether a space comes before it.
    pub is_set_off: bool,
    pub tooltip: Option<&'static str>,
}

fn has_matrix_product(expression: &Expr) -> bool {
    let mut found = false;
    expression.walk(&mut |part| {
        found |= matches!(&part.kind, ExprKind::Binary(BinaryOp::Multiply, left, right)
            if !left.ty.is_scalar() && !right.ty.is_scalar());
    });
    found
}

/// Whether its size is plain from a declaration or from counting.
fn is_plain(expression: &Expr) -> bool {
    match &expression.kind {
        ExprKind::Variable(_) | ExprKind::Array(_) | ExprKind::Row(_) | ExprKind::Tuple(_) => true,
        ExprKind::Unary(_, inner) => is_plain(inner),
        ExprKind::Member(base, _) => is_plain(base),
        ExprKind::Index(base, indices) => {
            is_plain(base) && indices.iter().all(|index| matches!(index, Index::Single(_)))
        }
        _ => false,
    }
}

/// The sizes that are written in a type, in the order of a shape's numbers.
fn written_sizes(ty: &SizedType) -> Vec<&Expr> {
    let mut element = ty;
    while let SizedType::Array { element: inner, .. } = element {
        element = inner;
    }
    let members = match element {
        SizedType::Tuple(members) => &members[..],
        _ => &[],
    };
    ty.sizes().into_iter().chain(members.iter().flat_map(written_sizes)).collect()
}

impl AnalysedProgram<'_> {
    fn hints(&self, within: Span, hint: impl Fn(&Stmt, &mut Vec<(Span, Hint)>)) -> Vec<Hint> {
        let is_near =
            |span: Span| span.file == within.file && span.range.intersect(within.range).is_some();
        let mut found = Vec::new();
        self.program.walk(&mut |statement| {
            if is_near(statement.span) {
                hint(statement, &mut found);
            }
        });
        found.retain(|(span, hint)| {
            span.file == within.file && within.range.contains_inclusive(hint.offset)
        });
        // A fragment may be included twice.
        found.sort_by_key(|(span, hint)| (hint.offset, span.range.start()));
        found.dedup_by_key(|(span, _)| *span);
        found.into_iter().map(|(_, hint)| hint).collect()
    }

    /// Numbers from the data in declarations, and sizes after computed containers.
    pub fn size_hints(&self, within: Span) -> Vec<Hint> {
        self.hints(within, |statement, hints| {
            let mut add = |span: Span, label: String| {
                // A number joins the name of its size, as in `vector[N=83]`.
                let is_set_off = label.contains(' ');
                let hint = Hint { offset: span.range.end(), label, is_set_off, tooltip: None };
                hints.push((span, hint));
            };
            match &statement.kind {
                StmtKind::Declare(declaration) => self.declaration_hints(declaration, &mut add),
                StmtKind::Assign { place, value, .. } => {
                    self.value_hints(
                        value,
                        self.analysis.sizes().of_expression(place.span),
                        &mut add,
                    );
                }
                _ => statement
                    .for_each_expression(&mut |each| self.value_hints(each, None, &mut add)),
            }
        })
    }

    fn declaration_hints(&self, declaration: &Declaration, add: &mut impl FnMut(Span, String)) {
        let variable = &self.program[declaration.variable];
        let shape = self.analysis.sizes().of_variable(declaration.variable);
        let is_literal = matches!(declaration.initial, Some(Expr { kind: ExprKind::Int(_), .. }));
        if let Some(value) = self.facts.integer(variable).filter(|_| !is_literal) {
            let place = declaration.initial.as_ref().map_or(variable.span, |initial| initial.span);
            add(place, format!("= {value}{}", self.levels_hint(declaration.variable)));
        }
        let numbers =
            shape.map(|shape| shape.numbers(&|each| self.value(each))).unwrap_or_default();
        for (size, number) in written_sizes(&declaration.ty).into_iter().zip(numbers) {
            match (&size.kind, number) {
                (ExprKind::Int(_), _) | (_, None) => {}
                (ExprKind::Variable(_), Some(number)) => add(size.span, format!("={number}")),
                (_, Some(number)) => add(size.span, format!("= {number}")),
            }
        }
        // The declaration has the size of a value that fits it.
        if let Some(value) = declaration.initial.as_ref().filter(|value| !self.fits(value, shape)) {
            self.value_hints(value, None, add);
        }
    }

    fn fits(&self, value: &Expr, place: Option<stan_sizes::Shape>) -> bool {
        let shape = self.analysis.sizes().of_expression(value.unpromoted().span);
        let both = shape.filter(|shape| shape.is_known()).zip(place);
        both.is_some_and(|(shape, place)| shape.to_string() == place.to_string())
    }

    /// Hints only the outermost containers, and not one that plainly fits the place it is given to.
    fn value_hints(
        &self,
        value: &Expr,
        place: Option<stan_sizes::Shape>,
        add: &mut impl FnMut(Span, String),
    ) {
        let value = value.unpromoted();
        match self.analysis.sizes().of_expression(value.span).filter(|shape| shape.is_known()) {
            Some(shape) => {
                if !is_plain(value) && (!self.fits(value, place) || has_matrix_product(value)) {
                    // A `:` would seem to give the type of the last name in the value.
                    add(value.span, format!("→ {}", self.numbered(shape)));
                }
            }
            None => value.for_each_child(&mut |part| self.value_hints(part, None, add)),
        }
    }

    /// After the declaration of each variable that the last run sampled.
    pub fn posterior_hints(&self, within: Span) -> Vec<Hint> {
        let Some(estimates) = self.estimates else { return Vec::new() };
        self.hints(within, |statement, hints| {
            if let StmtKind::Declare(declaration) = &statement.kind
                && let variable = &self.program[declaration.variable]
                && let (Origin::Block(_), Some(label)) =
                    (variable.origin, estimates.hint(&variable.name))
            {
                let tooltip = Some(estimates.explanation());
                hints.push((
                    variable.span,
                    Hint { offset: statement.span.range.end(), label, is_set_off: true, tooltip },
                ));
            }
        })
    }
}
