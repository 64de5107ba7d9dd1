//! Tracking densities, one outcome at a time.

use smallvec::SmallVec;
use stan_autodiff::{Fault, Real};
use stan_program::{Callee, Effect, Expr, ExprKind, Tilde, Truncation};
use stan_signatures::{Distribution, Suffix};

use super::super::rowwise::{length, slice};
use super::super::target::element_at;
use super::super::{Evaluated, Evaluator};
use super::Tagged;
use super::expressions::values;
use crate::observations::ledger::{
    Contents, Density, Entry, Form, Operand, Relation, Subject, Tail, UNBOUNDED,
};
use crate::observations::reads::Reads;

/// What the rows of one call share.
struct Site<'a> {
    callee: &'a Callee,
    arguments: &'a [Expr],
    whole: &'a Expr,
    distribution: Option<&'static Distribution>,
    tail: Option<Tail>,
    bounds: [Real; 2],
    bounds_read: Reads,
}

impl Evaluator<'_> {
    pub(super) fn track_tilde(&mut self, tilde: &Tilde) -> Evaluated<Tagged> {
        let ExprKind::Call(callee, arguments) = &tilde.density.kind else {
            return Err(Fault::fatal("this statement has an error"));
        };
        self.track_density(callee, arguments, &tilde.density, tilde.truncation.as_ref())
    }

    pub(super) fn track_density(
        &mut self,
        callee: &Callee,
        arguments: &[Expr],
        whole: &Expr,
        truncation: Option<&Truncation>,
    ) -> Evaluated<Tagged> {
        let given = self.evaluate_all_tagged(arguments)?;
        let is_simple = given[0].value.is_scalar() && !self.subjects(&given[0], whole).is_empty()
            || self.tracker().facts.call(whole).is_prior
                && given.iter().all(|it| it.tags.is_none());
        // A user's density of many outcomes, or of none, is read from the inside.
        if let &Callee::User { function, effect } = callee
            && !is_simple
            && truncation.is_none()
        {
            let outcome = self.subjects(&given[0], whole).iter().map(|it| it.element).collect();
            let outer = self.tracker().enter_scope(outcome);
            let result = self.track_function(function, effect, given);
            let result = result.map(|it| self.as_addends(&it, None, &Reads::default()));
            self.tracker().scope = outer;
            return result;
        }
        let site = self.site(callee, arguments, whole, truncation)?;
        // The whole call words a failure, and is one outcome if only its rows fail.
        let mut rows = match self.track_rows(&site, &given) {
            Some(rows) => rows,
            None => vec![self.track_row(&site, &given)?],
        };
        if let Some(truncation) = truncation {
            self.truncate(&mut rows, truncation, &arguments[0])?;
        }
        let total = Real::total(&Vec::from_iter(rows.iter().map(|row| row.value)));
        let parts = Vec::from_iter(rows.into_iter().map(|row| (Real::ONE, row)));
        let tag = match parts[..] {
            [(_, only)] => only.tag,
            _ => self.ledger().sum(&parts, &Reads::default()),
        };
        Ok(Tagged::all(total.into(), tag))
    }

    fn site<'s>(
        &mut self,
        callee: &'s Callee,
        arguments: &'s [Expr],
        whole: &'s Expr,
        truncation: Option<&Truncation>,
    ) -> Evaluated<Site<'s>> {
        let (name, distribution): (&str, _) = match callee {
            Callee::Builtin(name) => (name, self.code.builtin(name)?.distribution),
            Callee::User { function, .. } => (&self.code.program[*function].name, None),
        };
        let side = if name.ends_with(Suffix::Lccdf.text()) { Tail::Upper } else { Tail::Lower };
        let tail = (callee.effect() == Effect::LogTail).then_some(side);
        let (mut bounds, mut bounds_read) = (UNBOUNDED, Reads::default());
        let sides = truncation.into_iter().flat_map(|it| [&it.lower, &it.upper]);
        for (bound, side) in bounds.iter_mut().zip(sides) {
            let Some((expr, _)) = side else { continue };
            *bound = self.untracked(|this| this.evaluate(expr))?.as_real();
            bounds_read.add(&self.reads_of(expr));
        }
        Ok(Site { callee, arguments, whole, distribution, tail, bounds, bounds_read })
    }

    fn track_rows(&mut self, site: &Site<'_>, given: &[Tagged]) -> Option<Vec<Operand>> {
        let distribution = site.distribution?;
        let is_univariate = distribution.is_univariate();
        let mut declared = distribution.outcome_and_arguments();
        let has_rows = Vec::from_iter(site.arguments.iter().map(|argument| match is_univariate {
            true => !argument.ty.is_scalar(),
            false => declared.next().is_some_and(|it| it.is_vectorised_by(&argument.ty)),
        }));
        let containers = given.iter().zip(&has_rows).filter(|(_, has_rows)| **has_rows);
        let mut lengths = containers.map(|(each, _)| length(&each.value));
        let count = lengths.next().filter(|&count| lengths.all(|other| other == count))?;
        let rows = (0..count).map(|row| {
            let part = |(each, &has_rows): (&Tagged, &bool)| match (has_rows, is_univariate) {
                (true, true) => each.map(|all| element_at(all, row)),
                (true, false) => each.map(|all| slice(all, row..row + 1)),
                _ => each.clone(),
            };
            self.track_row(site, &Vec::from_iter(given.iter().zip(&has_rows).map(part))).ok()
        });
        rows.collect()
    }

    /// The observed elements that an outcome stands for.
    fn subjects(&mut self, outcome: &Tagged, call: &Expr) -> Vec<Subject> {
        let tracker = self.tracker();
        let is_likelihood = tracker.facts.call(call).is_likelihood;
        let subjects =
            outcome.tag_list().into_iter().map(|tag| tracker.ledger.entries[tag].subject);
        subjects.flatten().filter(|it| is_likelihood || it.relation == Relation::Copy).collect()
    }

    fn track_row(&mut self, site: &Site<'_>, row: &[Tagged]) -> Evaluated<Operand> {
        let subjects = self.subjects(&row[0], site.whole);
        let elements: SmallVec<[usize; 1]> = subjects.iter().map(|it| it.element).collect();
        let is_all_observed = elements.len() == row[0].value.numbers().len();
        let value = match is_all_observed && site.tail.is_none() && self.is_skipped(&elements) {
            true => Real::ZERO,
            false => {
                let Site { callee, arguments, whole, .. } = site;
                self.untracked(|this| this.call_on(callee, values(row), arguments, whole))?
                    .as_real()
            }
        };
        let tracker = self.tracker();
        let (facts, control, statement) =
            (tracker.facts.call(site.whole), tracker.control(), tracker.statement);
        let ledger = &mut tracker.ledger;
        let argument_tags = Vec::from_iter(row[1..].iter().flat_map(Tagged::tag_list));
        ledger.nests_densities |= argument_tags.iter().any(|&tag| ledger.holds_density(tag));
        let given = ledger.reads(argument_tags).with(&site.bounds_read);
        let reads = ledger.reads(row[0].tag_list()).with(&given).with(&control);
        let relation = subjects.iter().map(|it| it.relation).max().unwrap_or(Relation::Copy);
        let (position, is_tail) = (ledger.densities.len(), site.tail.is_some());
        let contents = Contents {
            density: Some(position),
            outcome: elements.first().copied().filter(|_| !is_tail),
            tail_outcome: elements.first().copied().filter(|_| is_tail),
            has_prior: !is_tail && facts.is_prior && !is_all_observed,
            has_fixed_outcome: !is_tail && !facts.is_prior && elements.is_empty(),
        };
        ledger.densities.push(Density {
            statement,
            distribution: site.distribution,
            tail: site.tail,
            outcome: row[0].value.clone(),
            arguments: values(&row[1..]),
            elements,
            relation,
            given,
            control,
            is_guarded_by_parameter: facts.is_guarded_by_parameter,
            bounds: site.bounds,
        });
        let form = Form::Density(position);
        Ok(Operand { value, tag: ledger.push(Entry { reads, subject: None, contents, form }) })
    }

    fn is_skipped(&mut self, elements: &[usize]) -> bool {
        let skipped = self.tracker().skipped.as_deref().filter(|_| !elements.is_empty());
        skipped.is_some_and(|skipped| elements.iter().all(|&element| skipped[element]))
    }

    fn truncate(&mut self, rows: &mut [Operand], bounds: &Truncation, y: &Expr) -> Evaluated<()> {
        let all_skipped = rows.iter().all(|row| {
            let outcome = self.ledger().entries[row.tag].contents.outcome;
            self.is_skipped(outcome.as_slice())
        });
        if all_skipped {
            return Ok(());
        }
        let masses = self.untracked(|this| this.truncation_masses(bounds, y))?;
        match (rows, masses) {
            (rows, None) => rows.iter_mut().for_each(|row| row.value = Real::NEG_INFINITY),
            ([only], Some(masses)) => only.value -= Real::total(&masses),
            (rows, Some(masses)) => {
                rows.iter_mut().zip(masses).for_each(|(row, mass)| row.value -= mass)
            }
        }
        Ok(())
    }
}
