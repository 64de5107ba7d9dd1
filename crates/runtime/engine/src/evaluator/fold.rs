//! Folding a long loop's trace between its passes, where every live number is in a known place.

use stan_autodiff::{Real, Sums};
use stan_dataflow::statements::{assigned_in, declared_under, is_running_total};
use stan_plan::{LiveNumbers, Piece};
use stan_program::Stmt;
use stan_value::Value;

use super::{Evaluator, Mode};

/// The nodes and the terms that a loop has added and not yet folded.
pub(super) struct Stretch {
    pub piece: Piece,
    first_term: usize,
}

impl Stretch {
    /// Folds the piece with one sum: the loop's terms if it has added any, or else its `total`.
    pub fn fold(
        &mut self,
        terms: &mut Vec<Real>,
        mut total: Option<&mut Real>,
        live: &mut LiveNumbers<'_>,
    ) {
        let (sums, first) = (self.piece.sums(), self.first_term);
        let mut sum = None;
        let sums_terms = sums >= Sums::Terms && terms[first..].iter().any(|&x| self.piece.holds(x));
        if sums_terms {
            // A constant stays apart, since log(0) among the terms marks a point as invalid.
            let (constants, recorded): (Vec<Real>, Vec<Real>) =
                terms.drain(first..).partition(|term| term.is_constant());
            terms.push(Real::total(&constants));
            sum = Some(Real::total(&recorded));
        }
        let summed = if sums_terms { sum.as_mut() } else { total.take_if(|_| sums == Sums::All) };
        self.piece.fold(summed, &mut |visit| {
            visit(&mut terms[first..]);
            total.iter_mut().for_each(|total| visit(std::slice::from_mut(total)));
            live(visit);
        });
        terms.extend(sum);
    }
}

impl Evaluator<'_> {
    /// `None` outside a trace that folds.
    #[inline]
    pub(super) fn begin_stretch(&self) -> Option<Stretch> {
        let piece = (self.mode == Mode::Tracing).then(Piece::begin)??;
        Some(Stretch { piece, first_term: self.terms.len() })
    }

    /// Only the variables that a loop's body assigns to can hold what the loop has recorded.
    #[cold]
    pub(super) fn fold_loop(&mut self, stretch: &mut Stretch, body: &Stmt) {
        declared_under(std::slice::from_ref(body))
            .into_iter()
            .for_each(|local| self.set(local, Value::Int(0)));
        let mut assigned = Vec::from_iter(assigned_in(body));
        let running = assigned.iter().position(|&id| {
            matches!(self.variable(id), Value::Real(x) if stretch.piece.holds(*x))
                && is_running_total(body, id)
        });
        let running = running.map(|position| assigned.remove(position));
        let mut total = running.map(|id| self.variable(id).as_real());
        let mut terms = std::mem::take(self.terms_to_fold());
        stretch.fold(&mut terms, total.as_mut(), &mut |visit| {
            assigned.iter().for_each(|&id| self.frame[self.code.slot(id)].visit_reals_mut(visit))
        });
        self.terms = terms;
        running.zip(total).into_iter().for_each(|(id, total)| self.set(id, total.into()));
    }
}
