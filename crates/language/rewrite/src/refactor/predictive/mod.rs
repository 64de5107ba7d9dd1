//! Writing `log_lik` and `y_rep` into `generated quantities`.
//!
//! The new code is the part of `model` that its likelihood needs. Each term is taken apart into
//! observations, and is stored or drawn from where the model adds it to the target.

mod likelihood;
mod replicate;

use std::collections::{BTreeMap, HashMap};

use stan_dataflow::{Density, FactorKind};
use stan_diagnostics::Span;
use stan_program::{
    BinaryOp, BlockKind, Callee, Effect, Expr, ExprKind, Index, Origin, Stmt, StmtKind, Type,
    VariableId,
};
use stan_signatures::normalized;
use stan_syntax::SyntaxKind;

use self::likelihood::{Contribution, added_by, contributions, likelihood, unclear};
use self::replicate::replicate;
use super::selection::is_own_text;
use super::{Request, bytes};
use crate::Rewrite;
use crate::codes::Refusal;
use crate::draft::Draft;
use crate::print::Printer;
use crate::sites::Sites;
use crate::slice::slice;
use crate::split::split_where;
use crate::tree::*;

/// `rep_array` fills no more.
const MOST_DIMENSIONS: usize = 3;

#[derive(Default)]
struct Quantities {
    variables: Vec<VariableId>,
    declarations: Vec<String>,
    /// What takes the place of each term, by the order of its site.
    statements: HashMap<usize, Vec<Stmt>>,
}

impl Request<'_> {
    pub(super) fn write_predictions(&self) -> Option<Rewrite> {
        let model = self.draft.block(BlockKind::Model)?;
        if !self.is_on_likelihood() || !is_own_text(self.checked, model.span) {
            return None;
        }
        let mut draft = Draft::new(&self.checked.program, &self.checked.sources);
        let (quantities, body) = match self.predictions(&mut draft, &model.body) {
            Ok(found) => found,
            Err(refusal) => {
                let title = "Write `log_lik` and `y_rep` into `generated quantities`".to_owned();
                return (!self.has("log_lik")).then_some(Rewrite { title, edits: Err(refusal) });
            }
        };
        let names = Vec::from_iter(quantities.variables.iter().map(|&id| draft.name(id)));
        let listed = match names.split_last()? {
            (last, []) => format!("`{last}`"),
            (last, others) => format!("`{}` and `{last}`", others.join("`, `")),
        };
        // The model's own variables are not to be saved.
        let has_locals = body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare(_)));
        let body = if has_locals { vec![braces(body, Span::default())] } else { body };
        let statements = Printer::new(&draft, model).bare(&body);
        let mut edits = self.edits();
        let code =
            edits.formatted(&format!("{}\n{statements}", quantities.declarations.join("\n")));
        // At the top, no name of the block's own can clash with one of the model's.
        edits.add_to_block(
            &self.checked.parse,
            SyntaxKind::GeneratedQuantitiesBlock,
            true,
            &code,
        )?;
        self.offer(format!("Write {listed} into `generated quantities`"), edits)
    }

    /// Whether the selection is on a likelihood, or on the name of a block that it concerns.
    fn is_on_likelihood(&self) -> bool {
        let flow = &self.draft.flow;
        let Some(site) = self.enclosing().next() else {
            let before = &self.text[bytes(self.region.span).start..bytes(self.selection).end];
            return self.region.block >= Some(BlockKind::Model) && !before.contains('{');
        };
        let here = flow.terms.iter().filter(|term| std::ptr::eq(term.stmt, site.stmt));
        let mut factors = here.flat_map(|term| flow.factors_of(term));
        factors.any(|factor| flow.kind_of(factor) == FactorKind::Likelihood)
    }

    fn has(&self, name: &str) -> bool {
        let mut variables = self.checked.program.variables.iter();
        variables.any(|each| *each.name == *name && matches!(each.origin, Origin::Block(_)))
    }

    /// The new variables, and the statements that fill them.
    fn predictions(
        &self,
        draft: &mut Draft,
        model: &[Stmt],
    ) -> Result<(Quantities, Vec<Stmt>), Refusal> {
        let (terms, program) = (likelihood(&self.draft)?, &*self.checked.program);
        let is_term = |stmt: &Stmt| added_by(stmt).is_some() && terms.contains_key(&stmt.span);
        let mut body = slice(&regular(model), &Variables::new(), &is_term);
        split_where(draft, &mut body, &|_, stmt| Density::stated_by(program, stmt).is_some());
        let sites = Sites::of(&body);
        let mut by_variable = BTreeMap::<VariableId, Vec<Contribution>>::new();
        for each in contributions(draft, &terms, &sites)? {
            by_variable.entry(each.variable).or_default().push(each);
        }

        let (mut quantities, mut refusal) = (Quantities::default(), None);
        for (&variable, all) in &by_variable {
            let name = self.draft.name(variable);
            let log_lik =
                if by_variable.len() == 1 { "log_lik" } else { &format!("{name}_log_lik") };
            if !self.has("log_lik") && !self.has(log_lik) {
                refusal = refusal.or(self.add_log_lik(draft, &mut quantities, log_lik, all).err());
            }
            let replicate = format!("{name}_rep");
            if !self.has(&replicate) {
                self.add_replicate(draft, &mut quantities, &replicate, all);
            }
        }
        if let Some(refusal) = refusal.filter(|_| quantities.variables.is_empty()) {
            return Err(refusal);
        }
        replace_terms(&mut body, &mut 0, &mut quantities.statements);
        let fills =
            |stmt: &Stmt| written_by(stmt).iter().any(|id| quantities.variables.contains(id));
        let mut body = slice(&body, &Variables::new(), &fills);
        change_expressions(&mut body, &mut |expr| change_upwards(expr, &mut keep_constants));
        Ok((quantities, body))
    }

    fn add_log_lik(
        &self,
        draft: &mut Draft,
        quantities: &mut Quantities,
        name: &str,
        all: &[Contribution],
    ) -> Result<(), Refusal> {
        let coarsest = all.iter().min_by_key(|each| each.indices.len()).expect("it has a term");
        let (depth, observed) = (coarsest.indices.len().min(MOST_DIMENSIONS), coarsest.variable);
        let refuse = |reason| unclear(coarsest.site.stmt.span, reason);
        if depth == 0 && !self.variable(observed).ty.is_scalar() {
            return Err(refuse("this is one term for all the observations"));
        }
        let sizes = (0..depth).map(|dimension| self.declared_size(observed, dimension));
        let sizes = sizes.collect::<Option<Vec<&Expr>>>();
        let sizes =
            draft.list(sizes.ok_or_else(|| refuse("the outcome's declared size has changed"))?);
        let (ty, zeros) = match depth {
            0 => ("real".to_owned(), "0".to_owned()),
            1 => (format!("vector[{sizes}]"), format!("rep_vector(0, {sizes})")),
            _ => (format!("array[{sizes}] real"), format!("rep_array(0.0, {sizes})")),
        };
        let adds = !self.sets_each_once(all, depth);
        let variable = quantities.declare(draft, &ty, name, adds.then_some(&zeros));
        for each in all {
            let place = element(draft.read(variable), &each.indices[..depth]);
            let value = log_likelihood(draft, each.site.stmt);
            quantities
                .add(each, assign(place, adds.then_some(BinaryOp::Add), value, Span::default()));
        }
        Ok(())
    }

    /// Nothing unless each element has at most one term, which is a distribution with a generator.
    fn add_replicate(
        &self,
        draft: &mut Draft,
        quantities: &mut Quantities,
        name: &str,
        all: &[Contribution],
    ) -> Option<()> {
        let observed = all[0].variable;
        let draws = all.iter().map(|each| replicate(draft, each)).collect::<Option<Vec<_>>>()?;
        let mut ty = draft.declared_type(observed)?.clone();
        remove_constraints(&mut ty);
        let keeps_sizes =
            (0..ty.sizes().len()).all(|at| self.declared_size(observed, at).is_some());
        (keeps_sizes && self.are_apart(all)).then_some(())?;
        let is_whole = access(&draws[0].0)?.1.len() == all[0].indices.len()
            && self.sets_each_once(all, all[0].indices.len());
        let (ty, initial) = (draft.type_text(&ty), (!is_whole).then(|| self.draft.name(observed)));
        let variable = quantities.declare(draft, &ty, name, initial);
        for (each, (mut place, draw)) in all.iter().zip(draws) {
            match &mut place.kind {
                ExprKind::Index(base, _) => base.kind = ExprKind::Variable(variable),
                whole => *whole = ExprKind::Variable(variable),
            }
            quantities.add(each, assign(place, None, draw, Span::default()));
        }
        Some(())
    }

    /// Whether one statement reaches each element once, in plain loops over the first dimensions.
    fn sets_each_once(&self, all: &[Contribution], depth: usize) -> bool {
        let [only] = all else { return false };
        let mut left = Vec::from_iter(only.indices[..depth].iter().enumerate());
        let covers = |stmt: &Stmt| match &stmt.kind {
            StmtKind::For { variable, from, to, .. } => {
                let own = left.iter().position(|each| each.1.kind == ExprKind::Variable(*variable));
                let size = own.and_then(|at| self.declared_size(only.variable, left.remove(at).0));
                from.kind == ExprKind::Int(1)
                    && size.is_some_and(|size| self.is_own(to) && self.draft.are_equal(size, to))
                    && jump_out(bodies(stmt)[0]).is_none()
            }
            other => matches!(other, StmtKind::Block(_)),
        };
        only.site.path.iter().map(|frame| frame.stmt).all(covers) && left.is_empty()
    }

    /// Whether no two of the densities can be about the same element.
    fn are_apart(&self, all: &[Contribution]) -> bool {
        let is_below = |one: &Expr, other: &Expr| matches!(one.kind, ExprKind::Int(value) if self.is_own(other) && self.least(other) > Some(value));
        let is_apart = |one: &Contribution, other: &Contribution| {
            let (mut indices, mut frames) = (
                one.indices.iter().zip(&other.indices),
                one.site.path.iter().zip(&other.site.path),
            );
            indices.any(|(one, other)| is_below(one, other) || is_below(other, one))
                || frames
                    .any(|(one, other)| std::ptr::eq(one.stmt, other.stmt) && one.arm != other.arm)
        };
        let is_tail = |each: &&Contribution| {
            added_by(each.site.stmt).is_some_and(|term| term.effect() == Effect::LogTail)
        };
        let densities = Vec::from_iter(all.iter().filter(|each| !is_tail(each)));
        (0..densities.len())
            .all(|at| densities[..at].iter().all(|one| is_apart(one, densities[at])))
    }

    /// Whether it reads only variables of the user's, and no counter that splitting added.
    fn is_own(&self, expr: &Expr) -> bool {
        variables_in(expr).into_iter().all(|id| self.draft.is_own(id))
    }
}

impl Quantities {
    fn declare(
        &mut self,
        draft: &mut Draft,
        ty: &str,
        name: &str,
        initial: Option<&str>,
    ) -> VariableId {
        let initial = initial.map_or(String::new(), |value| format!(" = {value}"));
        self.declarations.push(format!("{ty} {name}{initial};"));
        let variable = draft.add(name, Type::Real, Origin::Block(BlockKind::GeneratedQuantities));
        self.variables.push(variable);
        variable
    }

    fn add(&mut self, term: &Contribution, stmt: Stmt) {
        self.statements.entry(term.site.order).or_default().push(stmt);
    }
}

fn element(container: Expr, indices: &[Expr]) -> Expr {
    if indices.is_empty() {
        return container;
    }
    let indices = indices.iter().cloned().map(Index::Single).collect();
    expression(ExprKind::Index(container.into(), indices), Type::Real)
}

/// `order` counts the statements as [`Sites`] does.
fn replace_terms(body: &mut Vec<Stmt>, order: &mut usize, new: &mut HashMap<usize, Vec<Stmt>>) {
    for mut stmt in std::mem::take(body) {
        let replacement = new.remove(order);
        *order += 1;
        bodies_mut(&mut stmt).into_iter().for_each(|inner| replace_terms(inner, order, new));
        body.extend(replacement.unwrap_or(vec![stmt]));
    }
}

fn keep_constants(part: &mut Expr) {
    match &mut part.kind {
        ExprKind::Call(Callee::Builtin(name), _) => *name = normalized(name).into_owned().into(),
        ExprKind::Call(Callee::User { effect: effect @ Effect::Unnormalized, .. }, _)
        | ExprKind::Function(_, effect @ Effect::Unnormalized) => *effect = Effect::Density,
        _ => {}
    }
}

/// All that a statement adds, with its truncation.
fn log_likelihood(draft: &Draft, stmt: &Stmt) -> Expr {
    let term = added_by(stmt).expect("it is a term").clone();
    let (StmtKind::Tilde(tilde), ExprKind::Call(_, arguments)) = (&stmt.kind, &term.kind) else {
        return if term.ty.is_scalar() { term } else { call("sum", vec![term], Type::Real) };
    };
    let Some(ends) = &tilde.truncation else { return term };
    let tail = |whole: &Expr, bound: Expr| {
        let mut tail = whole.clone();
        if let ExprKind::Call(_, own) = &mut tail.kind {
            *own = [&[bound], &arguments[1..]].concat();
        }
        tail
    };
    // The lower bound is itself a possible count, so the mass left out ends just below it.
    let below = |bound: &Expr| match arguments[0].ty {
        Type::Int => draft.sum(&[bound], &[], -1),
        _ => bound.clone(),
    };
    let mass = match (&ends.lower, &ends.upper) {
        (Some((lower, _)), Some((upper, lcdf))) => {
            let tails = vec![tail(lcdf, upper.clone()), tail(lcdf, below(lower))];
            call("log_diff_exp", tails, Type::Real)
        }
        (Some((lower, lccdf)), None) => tail(lccdf, below(lower)),
        (None, Some((upper, lcdf))) => tail(lcdf, upper.clone()),
        (None, None) => return term,
    };
    binary(BinaryOp::Subtract, term, mass, Type::Real)
}
