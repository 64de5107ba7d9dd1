//! Running a program that has integer parameters, by way of one in which they are summed out.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use rand::SeedableRng;
use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, Sources};
use stan_engine::{Model, Rng};
use stan_program::{
    BinaryOp, BlockKind, Callee, Expr, ExprKind, Program, Type, Variable, VariableId,
};
use stan_rewrite::translation::Translation;
use stan_rewrite::{BOUND_CUTS_POSTERIOR, Count, Endless, PartlyUsed, Sum, UNUSED_STATE};
use stan_typecheck::{Checked, INTEGER_PARAMETER};

use crate::analysis::Compiled;
use crate::cutoffs::{Cutoff, with_cutoffs};
use crate::workspace::Workspace;

/// A bound cuts once it is this probable, against the likeliest value. A normal posterior then loses
/// about a thousandth of its mass.
const NEGLIGIBLE: f64 = 0.01;
/// How many points are tried for each question that is put to the probe.
const POINTS: u64 = 4;

/// What it takes to judge a run of the summed program.
pub(crate) struct SummedOut {
    /// With the integers.
    written: Arc<Program>,
    /// See [`stan_rewrite::probe`].
    probe: Arc<Program>,
    counts: Vec<Count>,
    endless: Vec<Endless>,
    partly_used: Vec<PartlyUsed>,
    pub data: Arc<DataFile>,
}

impl Workspace {
    /// Takes the errors on integer parameters out of the findings. Gives the summed program if there
    /// were some, and no other error stands in the way; a refusal joins the findings.
    pub(crate) fn sum_out(
        &mut self,
        path: &Path,
        compiled: &mut Compiled,
    ) -> io::Result<Option<(Arc<Program>, SummedOut)>> {
        let integers = compiled.findings.extract_if(.., |found| found.code == &INTEGER_PARAMETER);
        if integers.count() == 0 || compiled.findings.iter().any(Diagnostic::is_error) {
            return Ok(None);
        }
        // A rewrite changes one text, so the includes are pasted into it first.
        let own = compiled.front.clone();
        let pasted = Translation::of_includes(own.root, &own.parse.includes, &own.sources);
        self.sum_out_of(path, &pasted, own.program.clone(), &mut compiled.findings)
    }

    /// `pasted` is the whole program as one text, and `written` is the same with the user's spans.
    pub(crate) fn sum_out_of(
        &mut self,
        path: &Path,
        pasted: &Translation,
        written: Arc<Program>,
        findings: &mut Vec<Diagnostic>,
    ) -> io::Result<Option<(Arc<Program>, SummedOut)>> {
        let Checked { program, sources, root, .. } =
            &*self.compile_in_place(path, &pasted.text)?.front;
        let both = stan_rewrite::sum_out(program, sources, *root)
            .and_then(|sum| Ok((sum, stan_rewrite::probe(program, sources, *root)?)));
        let (Sum { translation, mut counts, endless, mut partly_used }, probe) = match both {
            Ok(both) => both,
            Err(refusal) => {
                findings.push(pasted.relocate_diagnostic(&refusal, *root));
                return Ok(None);
            }
        };
        let readers = partly_used.iter_mut().flat_map(|state| &mut state.readers);
        for span in readers
            .map(|(_, span)| span)
            .chain(counts.iter_mut().map(|count| &mut count.bound.span))
        {
            *span = pasted.origin(span.range);
        }
        let mut typed = |translation: &Translation| -> io::Result<Arc<Program>> {
            let checked = self.compile_in_place(path, &translation.text)?.front;
            let errors = checked.diagnostics.iter().filter(|found| found.is_error());
            findings.extend(errors.map(|error| {
                pasted.relocate_diagnostic(&translation.relocate_diagnostic(error, *root), *root)
            }));
            Ok(Arc::new(pasted.relocate(&translation.relocate(&checked.program, *root), *root)))
        };
        let (program, probe) = (typed(&translation)?, typed(&probe)?);
        let data = Arc::default();
        Ok(Some((program, SummedOut { written, probe, counts, endless, partly_used, data })))
    }
}

impl SummedOut {
    /// The generated quantities that show whether a bound cuts.
    pub fn probabilities(&self) -> impl Iterator<Item = &str> {
        let at_cutoffs = self.endless.iter().map(|count| count.at_cutoff.as_str());
        self.counts.iter().map(|count| count.probabilities.as_str()).chain(at_cutoffs)
    }

    pub fn cutoffs(&self, model: &Model) -> Vec<Cutoff> {
        self.endless.iter().filter_map(|count| Cutoff::of(count, &self.written, model)).collect()
    }

    /// `means` are the posterior means of the columns.
    pub fn warnings(
        &self,
        model: &Model,
        sources: &Sources,
        means: &[(&str, f64)],
    ) -> Vec<Diagnostic> {
        let cuts = self.counts.iter().filter_map(|count| self.cut(count, model, sources, means));
        let cutoffs = self.cutoffs(model).into_iter().filter(|it| it.weight(means) > NEGLIGIBLE);
        let cuts = cuts.chain(cutoffs.map(|cutoff| cutoff.warning()));
        let read = || self.partly_used.iter().filter(|state| !state.readers.is_empty());
        let probe = read().next().and_then(|_| self.probe(model, sources));
        let unused =
            probe.iter().flat_map(|probe| read().flat_map(|state| self.readers(state, probe)));
        cuts.chain(unused).collect()
    }

    /// The sum fails on the integer's declaration, whichever statement is to blame. This finds it.
    pub fn explain(&self, error: &mut Diagnostic, model: &Model, sources: &Sources) {
        let mut parameters = self
            .written
            .declarations(BlockKind::Parameters)
            .map(|each| &self.written[each.variable]);
        if parameters.any(|variable| {
            variable.span == error.span && *variable.ty.without_arrays().1 == Type::Int
        }) && let Some(probe) = self.probe(model, sources)
            && let Some(cause) = probe.explain(&point(&probe, 0, 0.0))
        {
            error.message = format!("sampling cannot start: {}", cause.message);
            (error.span, error.related) = (cause.span, cause.related);
        }
    }

    fn probe(&self, model: &Model, sources: &Sources) -> Option<Model> {
        let settings = stan_engine::Settings { print: Arc::new(|_| {}), ..Default::default() };
        let probe = with_cutoffs(&self.probe, &self.cutoffs(model));
        Model::new(probe, sources.clone(), &self.data, settings, &mut Vec::new())
    }

    fn cut(
        &self,
        count: &Count,
        model: &Model,
        sources: &Sources,
        means: &[(&str, f64)],
    ) -> Option<Diagnostic> {
        let reaches_further =
            |ceiling| self.largest(ceiling, model) > self.largest(&count.bound, model);
        if !count.ceilings.is_empty() && !count.ceilings.iter().any(reaches_further) {
            return None;
        }
        // An element's columns are in the order of its values, but not next to one another.
        let mut elements: HashMap<&str, Vec<f64>> = HashMap::new();
        for &(column, mean) in means {
            if let Some(indices) =
                column.strip_prefix(&*count.probabilities).and_then(|rest| rest.strip_prefix('['))
            {
                let element = indices.rsplit_once(',').map_or("", |(element, _)| element);
                elements.entry(element).or_default().push(mean);
            }
        }
        let at_bound = |(&element, chances): (&&'_ str, &Vec<f64>)| {
            // Beyond an element's own bound, the probabilities are zero.
            let is_within = |chance: &&f64| count.bound.ty.is_scalar() || **chance > 0.0;
            let (last, most) =
                (*chances.iter().rfind(is_within)?, chances.iter().copied().fold(0.0, f64::max));
            (last > NEGLIGIBLE * most).then(|| (last, String::from(element)))
        };
        let cut: Vec<(f64, String)> = elements.iter().filter_map(at_bound).collect();
        let (chance, element) =
            cut.iter().max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))?;
        let (variable, bound) =
            (&self.written[count.variable], sources.excerpt(count.bound.span, 40));
        let (name, percent) = (&variable.name, 100.0 * chance);
        let extent = match element.is_empty() {
            true => format!(": it is at the bound with probability {percent:.1}%"),
            false => format!(
                " in {} of {} elements: `{name}[{element}]` is at the bound with probability {percent:.1}%",
                cut.len(),
                elements.len()
            ),
        };
        let message =
            format!("the upper bound `{bound}` cuts off the posterior of `{name}`{extent}");
        let help = format!(
            "`{name}` comes out too small, and the other estimates are biased; raise the bound until this warning goes"
        );
        Some(Diagnostic::warning(&BOUND_CUTS_POSTERIOR, variable.span, message).with_help(help))
    }

    /// The greatest value of an expression of the data, or NaN where that is not plain to see.
    fn largest(&self, expr: &Expr, model: &Model) -> f64 {
        let of_variable = || {
            // The summed program numbers its variables differently.
            let own = &self.written[expr.root_variable()?];
            let is_same = |other: &Variable| other.name == own.name && other.origin == own.origin;
            let id = model.program().variables.iter().position(is_same)?;
            let numbers = model.data(VariableId(id as u32))?.numbers();
            numbers.iter().map(|number| number.current()).reduce(f64::max)
        };
        let largest = |part: &Expr| self.largest(part, model);
        match (&expr.kind, self.written.called(expr)) {
            (ExprKind::Int(value), _) => f64::from(*value),
            (ExprKind::Binary(BinaryOp::Add, left, right), _) => largest(left) + largest(right),
            (ExprKind::Binary(BinaryOp::Multiply, left, right), _) => {
                largest(left) * largest(right)
            }
            (ExprKind::Binary(BinaryOp::Subtract, left, right), _)
                if matches!(right.kind, ExprKind::Int(_) | ExprKind::Variable(_)) =>
            {
                largest(left) - largest(right)
            }
            (ExprKind::Call(Callee::Builtin(_), _), Some(("max", [values]))) => largest(values),
            _ => of_variable().unwrap_or(f64::NAN),
        }
    }

    /// Warns of each quantity that changes with the unused elements, and with nothing else changed.
    fn readers(&self, state: &PartlyUsed, probe: &Model) -> Vec<Diagnostic> {
        let (columns, mut worker) = (probe.columns(), probe.worker());
        // For each variable that changes, its first column that does.
        let mut changed = HashMap::new();
        for seed in 0..POINTS {
            let [drawn, lowest, highest] = [0.0, -state.choice(), state.choice()].map(|choice| {
                let mut values = vec![f64::NAN; columns.len()];
                let rng = &mut Rng::seed_from_u64(seed);
                // What fails stays NaN, and so counts as unchanged.
                _ = worker.values(&point(probe, seed, choice), rng, &mut values);
                values
            });
            for (at, column) in columns.iter().enumerate() {
                if [drawn[at], highest[at]].iter().any(|other| (other - lowest[at]).abs() > 0.0) {
                    changed.entry(&*probe.program()[column.variable].name).or_insert(&column.name);
                }
            }
        }
        let declared = &self.written[state.variable];
        let (name, Some(example)) = (&declared.name, changed.get(&*declared.name)) else {
            return Vec::new();
        };
        let mut warnings: Vec<Diagnostic> = Vec::new();
        for &(reader, span) in &state.readers {
            if let Some(column) = changed.get(&*self.written[reader].name)
                && warnings.iter().all(|earlier| earlier.span != span)
            {
                let message = format!(
                    "`{column}` depends on values of `{name}` about which the model says nothing"
                );
                let help = format!(
                    "no statement uses `{example}`, for one, so it takes each value equally often; \
                     leave such values out here, or give them a distribution"
                );
                warnings.push(Diagnostic::warning(&UNUSED_STATE, span, message).with_help(help));
            }
        }
        warnings
    }
}

/// An arbitrary point of the probe; each `seed` gives another, and 0 the origin.
fn point(probe: &Model, seed: u64, choice: f64) -> Vec<f64> {
    let own = (1..probe.dimension()).map(|axis| (axis as f64 * seed as f64).sin());
    own.chain([choice]).collect()
}
