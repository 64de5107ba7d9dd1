//! Rewriting `theta ~ normal(mu, tau)` as `theta = mu + tau * theta_raw` with a standard `theta_raw`.

mod conditions;
mod unused;

use stan_dataflow::Density;
use stan_diagnostics::{Edit, Sources, Span};
use stan_program::{
    BinaryOp, BlockKind, Constraint, Expr, ExprKind, Origin, Program, Stmt, StmtKind, Type,
    UnaryOp, VariableId,
};
use stan_signatures::{Distribution, Domain, Trait, call_with};

use crate::Rewrite;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::elements::is_flat;
use crate::inline::inline;
use crate::print::{FileEdits, Printer};
use crate::sites::{Site, Sites};
use crate::slice::slice;
use crate::tree::*;
use conditions::{check_declarations, covers_parameter};
use unused::remove_unused_locals;

const MOVE_LOCALS: &str = "compute the location and scale in `transformed parameters`";

/// A statement that gives a parameter a location and a scale.
struct Prior<'a> {
    distribution: &'static Distribution,
    parameter: VariableId,
    /// The parameter's part that it is about.
    place: &'a Expr,
    /// Arguments before the location, which stay.
    shape: &'a [Expr],
    location: &'a Expr,
    scale: &'a Expr,
}

impl<'a> Prior<'a> {
    fn of(program: &'a Program, stmt: &'a Stmt) -> Option<Self> {
        let density = Density::stated_by(program, stmt).filter(|each| !each.is_truncated())?;
        let (location, scale) = density.location_and_scale()?;
        let place = match call_with(Trait::Reshapes, density.outcome) {
            Some([whole]) if location.ty.is_scalar() && scale.ty.is_scalar() => whole,
            _ => density.outcome,
        };
        let is_parameter =
            |&id: &VariableId| program[id].origin == Origin::Block(BlockKind::Parameters);
        let parameter = place.root_variable().filter(is_parameter)?;
        let shape = &density.arguments[..density.arguments.len() - 2];
        Some(Prior {
            distribution: density.distribution?,
            parameter,
            place,
            shape,
            location,
            scale,
        })
    }

    fn is_multivariate(&self) -> bool {
        !self.distribution.is_univariate()
    }

    /// Whether the location and the scale are those of the parameter's log.
    fn is_on_log_scale(&self) -> bool {
        self.distribution.outcome.domain != Domain::Real
    }
}

/// The rewrite of the model's statement at `place`. `None` where that
/// statement is not a prior whose scale is itself estimated.
pub fn non_centre(program: &Program, sources: &Sources, place: Span) -> Option<Rewrite> {
    let mut found = None;
    for stmt in program.body(BlockKind::Model) {
        stmt.walk(&mut |inner| {
            if inner.span.file == place.file
                && inner.span.range.contains_inclusive(place.range.start())
            {
                found = Prior::of(program, inner).map(|prior| (inner, prior)).or(found.take());
            }
        });
    }
    let (stmt, prior) = found?;
    let draft = Draft::new(program, sources);
    let is_already =
        matches!(draft.declared_type(prior.parameter)?.constraint(), Constraint::Affine { .. });
    let attempt = |blocks| rewrite(&mut Draft::new(program, sources), stmt, &prior, blocks);
    // Where `transformed parameters` sets the location too late, its formula can stand in for it.
    let edits = || {
        attempt(&[BlockKind::Model][..]).or_else(|refused| {
            attempt(&[BlockKind::TransformedParameters, BlockKind::Model]).map_err(|_| refused)
        })
    };
    let title = format!("Non-centre `{}`", draft.name(prior.parameter));
    (!draft.is_fixed(prior.scale) && !is_already).then(|| Rewrite { title, edits: edits() })
}

fn rewrite(
    draft: &mut Draft,
    stmt: &Stmt,
    prior: &Prior,
    inlined: &[BlockKind],
) -> Result<Vec<Edit>, Refusal> {
    let mut file_edits = FileEdits::new(draft, stmt.span.file)?;
    let name = draft.name(prior.parameter).to_owned();
    check_declarations(draft, stmt.span, prior)?;
    let body = without_variables(draft, stmt.span, inlined)?;
    let sites = Sites::of(&body);
    let (site, closed) = find(draft, &sites, stmt.span)?;
    if !covers_parameter(draft, site, &closed) {
        let reason =
            format!("this statement is not seen to cover each element of `{name}` exactly once");
        return Err(refusal(
            stmt.span,
            reason,
            "state the prior for the whole parameter, or in loops from 1 to its sizes",
        ));
    }

    let raw_name = draft.fresh_name(&format!("{name}_raw"));
    let raw = draft.add(&raw_name, draft.variable(prior.parameter).ty.clone(), Origin::Local);
    let counters = site.path.iter().filter_map(|frame| declared_by(frame.stmt)).collect();
    let mut definition = define(
        draft,
        &closed,
        raw,
        closed.place.clone(),
        [closed.location.clone(), closed.scale.clone()],
        counters,
    );
    for frame in site.path.iter().rev() {
        if let StmtKind::For { variable, from, to, .. } = &frame.stmt.kind {
            definition =
                repeat(*variable, from.clone(), to.clone(), vec![definition], Span::default());
        }
    }
    declare(draft, &mut file_edits, prior.parameter, &raw_name, definition, stmt.span)?;
    file_edits.replace(stmt.span.range.into(), standard_term(draft, stmt, prior, raw));
    remove_unused_locals(draft, &mut file_edits, stmt);
    Ok(file_edits.edits)
}

fn find<'s>(
    draft: &Draft<'s>,
    sites: &'s Sites<'s>,
    span: Span,
) -> Result<(&'s Site<'s>, Prior<'s>), Refusal> {
    let mut here = sites.all.iter().filter(|site| site.stmt.span == span);
    here.find_map(|site| Some((site, Prior::of(draft.program, site.stmt)?))).ok_or_else(|| {
        refusal(span, "the prior uses variables that only the model can see", MOVE_LOCALS)
    })
}

/// What the statement needs of these blocks, with none of their variables left in it or its loops.
fn without_variables(
    draft: &mut Draft,
    span: Span,
    blocks: &[BlockKind],
) -> Result<Vec<Stmt>, Refusal> {
    let model: Vec<Stmt> =
        blocks.iter().flat_map(|&kind| regular(draft.program.body(kind))).collect();
    let mut body = slice(&model, &Variables::new(), &|stmt| stmt.span == span);
    loop {
        let sites = Sites::of(&body);
        let (site, _) = find(draft, &sites, span)?;
        let statements = site.path.iter().map(|frame| frame.stmt).chain([site.stmt]);
        let used: Variables = statements.flat_map(expressions).flat_map(variables_in).collect();
        let Some(local) =
            used.into_iter().find(|&variable| sites.writes(variable).next().is_some())
        else {
            return Ok(body);
        };
        body = inline(draft, &body, local).ok_or_else(|| {
            let reason =
                format!("the prior uses `{}`, which only the model can see", draft.name(local));
            refusal(span, reason, MOVE_LOCALS)
        })?;
    }
}

/// Assigns `place` from the same part of `raw`: at once where Stan's arithmetic allows, else in a loop.
fn define(
    draft: &mut Draft,
    prior: &Prior,
    raw: VariableId,
    place: Expr,
    arguments: [Expr; 2],
    mut counters: Variables,
) -> Stmt {
    let (ty, span) = (place.ty.clone(), Span::default());
    let conforms = |argument: &Expr| argument.ty.is_scalar() || argument.ty == ty;
    if matches!(ty, Type::Array(_)) || !prior.is_multivariate() && !arguments.iter().all(conforms) {
        let position = draft.add_counter(&counters);
        counters.insert(position);
        let repeats = |argument: &Expr| {
            if prior.is_multivariate() {
                matches!(argument.ty, Type::Array(_))
            } else {
                !argument.ty.is_scalar()
            }
        };
        let arguments = arguments.map(|argument| {
            if repeats(&argument) { draft.element(&argument, &counter(position)) } else { argument }
        });
        let inner = define(
            draft,
            prior,
            raw,
            draft.element(&place, &counter(position)),
            arguments,
            counters,
        );
        return repeat(position, integer(1), draft.length(&place), vec![inner], span);
    }
    let [location, scale] = arguments;
    let standard = with_variable(&place, prior.parameter, draft.read(raw));
    let as_type = |vector: Expr, wanted: &Type| match vector.ty == *wanted || vector.ty.is_scalar()
    {
        true => vector,
        false => expression(ExprKind::Unary(UnaryOp::Transpose, vector.into()), wanted.clone()),
    };
    let mut value = if prior.is_multivariate() {
        let factor = if prior.distribution.arguments[1].domain == Domain::Covariance {
            call("cholesky_decompose", vec![scale], Type::Matrix)
        } else {
            scale
        };
        as_type(
            binary(BinaryOp::Multiply, factor, as_type(standard, &Type::Vector), Type::Vector),
            &ty,
        )
    } else {
        let operator =
            if scale.ty.is_scalar() { BinaryOp::Multiply } else { BinaryOp::ElementMultiply };
        binary(operator, scale, standard, ty.clone())
    };
    if draft.text(&location) != "0" {
        value = binary(BinaryOp::Add, as_type(location, &ty), value, ty.clone());
    }
    assign(
        place,
        None,
        if prior.is_on_log_scale() { call("exp", vec![value], ty) } else { value },
        span,
    )
}

fn with_variable(expr: &Expr, old: VariableId, new: Expr) -> Expr {
    let mut changed = expr.clone();
    replace(&mut changed, &mut |part| (part.kind == ExprKind::Variable(old)).then(|| new.clone()));
    changed
}

/// Puts the raw parameter in the old one's place, and defines the old one in `transformed parameters`.
fn declare(
    draft: &Draft,
    file_edits: &mut FileEdits,
    parameter: VariableId,
    raw: &str,
    definition: Stmt,
    span: Span,
) -> Result<(), Refusal> {
    let (name, parameters) =
        (draft.name(parameter), draft.block(BlockKind::Parameters).expect("it has a parameter"));
    let own = parameters
        .body
        .iter()
        .find(|stmt| declared_by(stmt) == Some(parameter))
        .expect("it is declared");
    let ty = draft.declared_type(parameter).expect("it is declared");
    if *ty.constraint() == Constraint::None {
        file_edits.replace(draft.variable(parameter).span.range.into(), raw);
    } else {
        let mut free = ty.clone();
        remove_constraints(&mut free);
        let declaration = |stmt: &Stmt| {
            if stmt == own {
                format!("{} {raw};", draft.type_text(&free))
            } else {
                draft.simple_statement(stmt) + ";"
            }
        };
        let together: Vec<String> =
            parameters.body.iter().filter(|stmt| stmt.span == own.span).map(declaration).collect();
        file_edits.replace(own.span.range.into(), together.join(" "));
    }

    let mut read = Variables::new();
    definition.walk(&mut |stmt| {
        read.extend(expressions(stmt).last().into_iter().flat_map(|value| variables_in(value)))
    });
    let head = draft.simple_statement(own);
    let text = match &definition.kind {
        StmtKind::Assign { place, value, .. } if place.kind == ExprKind::Variable(parameter) => {
            format!("{head} = {};\n", draft.text(value))
        }
        _ => format!(
            "{head};\n{}",
            Printer::new(draft, parameters).bare(std::slice::from_ref(&definition))
        ),
    };
    let transformed = draft.program.body(BlockKind::TransformedParameters);
    let sets_input = |stmt: &Stmt| {
        let mut sets = false;
        stmt.walk(&mut |inner| {
            sets |= written_by(inner).iter().any(|variable| read.contains(variable))
        });
        sets
    };
    let ready = transformed.iter().rposition(sets_input).map_or(0, |last| last + 1);
    if read.contains(&parameter)
        || transformed[..ready].iter().any(|stmt| variables_under(stmt).contains(&parameter))
    {
        let reason = format!("`{name}` is used before its own location and scale are known");
        return Err(refusal(
            span,
            reason,
            format!("compute them without `{name}`, and before anything else uses it"),
        ));
    }
    match draft.block(BlockKind::TransformedParameters) {
        Some(block) => file_edits.insert(block, transformed[..ready].last(), &text),
        None => file_edits.add_block_after(parameters, BlockKind::TransformedParameters, &text),
    }
    Ok(())
}

/// The statement, about the raw parameter and with a standard distribution.
fn standard_term(draft: &mut Draft, stmt: &Stmt, prior: &Prior, raw: VariableId) -> String {
    let (function, arguments) = builtin_call(expressions(stmt)[0]).expect("a prior is a call");
    let mut outcome = with_variable(&arguments[0], prior.parameter, draft.read(raw));
    let mut head = String::new();
    if prior.is_multivariate() && !is_flat(&outcome.ty) {
        let position = draft.add_counter(&variables_under(stmt));
        head = format!(
            "for ({} in 1:{}) ",
            draft.name(position),
            draft.end_text(&draft.length(&arguments[0]))
        );
        outcome = draft.element(&outcome, &counter(position));
    }
    let (family, standard) = match prior.distribution.is(Trait::Gaussian) {
        true => ("std_normal", Vec::new()),
        false => (prior.distribution.name, [prior.shape, &[integer(0), integer(1)]].concat()),
    };
    let term = match stmt.kind {
        StmtKind::Tilde(_) => {
            format!("{} ~ {family}({})", draft.text(&outcome), draft.list(&standard))
        }
        _ => format!(
            "target += {}",
            draft.text(&call(
                &function.replace(prior.distribution.name, family),
                [vec![outcome], standard].concat(),
                Type::Real
            ))
        ),
    };
    format!("{head}{term};")
}
