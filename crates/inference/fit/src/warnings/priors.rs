//! What the program says about a parameter's prior, so that advice can fit the cause.

use stan_diagnostics::Span;
use stan_program::{BlockKind, Constraint, Expr, ExprKind, Origin, Program, StmtKind, VariableId};
use stan_signatures::LOCATION_SCALE_FAMILIES;

/// A statement such as `theta ~ normal(mu, tau)`, where both `theta` and `tau` are sampled.
pub struct Hierarchy<'a> {
    pub statement: Span,
    pub effects: &'a str,
    pub scale: &'a str,
}

impl Hierarchy<'_> {
    pub fn advice(&self) -> String {
        let Hierarchy { effects, scale, .. } = self;
        format!(
            "write `{effects}` in non-centred form: sample standardised values, and compute \
             `{effects}` by scaling them with `{scale}` and adding the mean"
        )
    }
}

/// Visits each use of a density, with its statement, its family and its arguments.
fn for_each_density<'a>(program: &'a Program, mut visit: impl FnMut(Span, &'a str, &'a [Expr])) {
    program.walk(&mut |statement| {
        if !matches!(
            statement.kind,
            StmtKind::Tilde(_) | StmtKind::TargetIncrement(_) | StmtKind::Assign { .. }
        ) {
            return;
        }
        statement.for_each_expression(&mut |expression| {
            expression.walk(&mut |part| {
                let Some((name, arguments)) = program.called(part) else { return };
                if let Some(family) = name.strip_suffix("_lpdf").or(name.strip_suffix("_lupdf")) {
                    visit(statement.span, family, arguments);
                }
            });
        });
    });
}

fn variables_in(expression: &Expr) -> Vec<VariableId> {
    let mut variables = Vec::new();
    expression.walk(&mut |part| {
        if let ExprKind::Variable(variable) = part.kind {
            variables.push(variable);
        }
    });
    variables
}

pub fn hierarchies(program: &Program) -> Vec<Hierarchy<'_>> {
    let is_parameter =
        |id: &VariableId| program[*id].origin == Origin::Block(BlockKind::Parameters);
    let is_transformed =
        |id: &VariableId| program[*id].origin == Origin::Block(BlockKind::TransformedParameters);
    let is_scaled = |id: &VariableId| {
        let declaration = program
            .declarations(BlockKind::Parameters)
            .find(|declaration| declaration.variable == *id);
        declaration.is_some_and(|declaration| {
            matches!(declaration.ty.constraint(), Constraint::Affine { multiplier: Some(_), .. })
        })
    };
    let mut found = Vec::new();
    for_each_density(program, |statement, family, arguments| {
        let [variate, .., scale] = arguments else { return };
        let effects = variables_in(variate).into_iter().find(is_parameter);
        let effects = effects
            .filter(|effects| LOCATION_SCALE_FAMILIES.contains(&family) && !is_scaled(effects));
        let Some(effects) = effects else { return };
        let scales =
            variables_in(scale).into_iter().filter(|id| is_parameter(id) || is_transformed(id));
        found.extend(scales.map(|scale| Hierarchy {
            statement,
            effects: &program[effects].name,
            scale: &program[scale].name,
        }));
    });
    found
}

/// Whether the parameter is unbounded and no density is given for it.
pub fn is_flat(program: &Program, name: &str) -> bool {
    let mut declarations = program.declarations(BlockKind::Parameters);
    let Some(declaration) =
        declarations.find(|declaration| &*program[declaration.variable].name == name)
    else {
        return false;
    };
    let mut has_prior = declaration.ty.constraint().is_compact();
    for_each_density(program, |_, _, arguments| {
        has_prior |= arguments
            .first()
            .is_some_and(|variate| variables_in(variate).contains(&declaration.variable));
    });
    !has_prior
}
