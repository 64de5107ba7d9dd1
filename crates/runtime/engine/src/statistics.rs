//! Statistics of the data, such as `mean(x)`, that `transformed data` computes.
//!
//! The parameters are fitted to one centre and scale, so predictions for other data must keep those.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stan_autodiff::Real;
use stan_dataflow::statements::{access, for_each_part, is_loop, written_by};
use stan_dataflow::{FactorKind, Flow, Frame};
use stan_diagnostics::{Diagnostic, Span};
use stan_program::{BinaryOp, BlockKind, Expr, ExprKind, Index, Origin, Program, Type, VariableId};
use stan_signatures::builtin_call;
use stan_value::Value;

use crate::Model;
use crate::codes::RECOMPUTED_STATISTIC;
use crate::evaluator::Evaluated;
use crate::prepared::PreparedProgram;

/// Under the text of each call that centres or scales data, its values in the order of evaluation.
pub type Scalings = BTreeMap<String, Vec<f64>>;

/// A call that sums up a container of the data in one real.
struct Statistic<'a> {
    call: &'a Expr,
    function: &'a str,
    argument: &'a Expr,
    written: Vec<VariableId>,
    is_in_loop: bool,
}

fn statistics(program: &Program) -> Vec<Statistic<'_>> {
    let mut found = Vec::new();
    for outer in program.body(BlockKind::TransformedData) {
        let mut loops = Vec::new();
        outer.walk(&mut |stmt| loops.extend(is_loop(stmt).then_some(stmt.span)));
        for_each_part(outer, &mut |stmt, call| {
            if let Some((function, [argument])) = builtin_call(call)
                && call.ty == Type::Real
                && !argument.ty.is_scalar()
            {
                let is_in_loop =
                    loops.iter().any(|span| span.range.contains_range(stmt.span.range));
                let written = written_by(stmt);
                found.push(Statistic { call, function, argument, written, is_in_loop });
            }
        });
    }
    found
}

impl Statistic<'_> {
    /// The containers of the `data` block that it sums up.
    fn sources(&self, program: &Program, flow: &Flow) -> Vec<VariableId> {
        flow.nearest(self.argument, Frame::BLOCKS, |each| {
            flow.is_series(each) && program[each].origin == Origin::Block(BlockKind::Data)
        })
    }

    /// The mean of each row, or of a moving window, belongs to its own rows.
    fn spans_all_rows(&self) -> bool {
        !self.is_in_loop
            || matches!(access(self.argument), Some((_, [Index::Range(None, None), ..])))
            || matches!(builtin_call(self.argument), Some(("col", _)))
    }

    /// Whether it is taken from the data that it sums up, or divides them. A mean that stands for
    /// the observations in a likelihood does neither.
    fn rescales(&self, program: &Program, flow: &Flow) -> bool {
        let sources = self.sources(program, flow);
        let is_written = |each| self.written.contains(&each);
        let holds_data = |expr: &Expr| {
            let is_wanted = |each| {
                sources.contains(&each) || (is_written(each) && program[each].ty.is_scalar())
            };
            flow.nearest(expr, Frame::BLOCKS, is_wanted).iter().any(|each| sources.contains(each))
        };
        let holds_statistic = |expr: &Expr| {
            expr.span.range.contains_range(self.call.span.range)
                || !flow.nearest(expr, Frame::BLOCKS, is_written).is_empty()
        };
        let mut found = false;
        for outer in program.blocks.iter().flat_map(|block| program.body(block.kind)) {
            for_each_part(outer, &mut |_, expr| {
                if let ExprKind::Binary(BinaryOp::Subtract | BinaryOp::Divide, data, by) =
                    &expr.kind
                {
                    found = found || (holds_statistic(by) && holds_data(data));
                }
            });
        }
        found
    }
}

/// The calls that centre or scale data, with their texts.
pub(crate) fn scaling_calls(code: &PreparedProgram) -> FxHashMap<Span, String> {
    let mut candidates = statistics(&code.program);
    candidates.retain(|it| {
        matches!(it.function, "mean" | "sd" | "variance" | "min" | "max") && it.spans_all_rows()
    });
    if candidates.is_empty() {
        return FxHashMap::default();
    }
    let flow = Flow::of(&code.program);
    let scalings = candidates.iter().filter(|it| it.rescales(&code.program, &flow));
    scalings.map(|it| (it.call.span, text_of(code, it.call))).collect()
}

/// Notes a call's value if it is a scaling, and puts that of the fit in its place. Its own may have
/// failed, on too few new rows.
pub(crate) fn scaled(
    code: &PreparedProgram,
    used: &mut Scalings,
    call: Span,
    own: Evaluated,
) -> Evaluated {
    let Some(text) = code.scaling_calls().get(&call) else { return own };
    let used = used.entry(text.clone()).or_default();
    let value = match code.settings.scalings.get(text).and_then(|values| values.get(used.len())) {
        Some(&fitted) => Value::Real(Real::from(fitted)),
        None => own?,
    };
    used.extend(value.numbers().iter().map(|number| number.value()));
    Ok(value)
}

fn text_of(code: &PreparedProgram, call: &Expr) -> String {
    code.sources.text(call.span).split_whitespace().collect()
}

impl Model {
    /// What centres and scales the data, for [`Settings::scalings`](crate::Settings::scalings).
    pub fn scalings(&self) -> &Scalings {
        &self.scalings
    }

    /// A warning for each statistic of a changed container that the likelihood depends on, unless
    /// it kept its fitted value.
    pub fn recomputed_statistics(
        &self,
        has_changed: impl Fn(VariableId) -> bool,
    ) -> Vec<Diagnostic> {
        let program = self.program();
        let flow = Flow::of(program);
        let likelihoods =
            flow.factors.iter().filter(|it| flow.kind_of(it) == FactorKind::Likelihood);
        let mut matters = flow.all_behind(likelihoods.map(|it| (it.density.call, it.frame)));
        matters.extend(flow.behind_formulas());
        let is_kept = |it: &Statistic| {
            let text = text_of(&self.code, it.call);
            let fitted = self.settings().scalings.get(&text);
            fitted.is_some() && fitted.map(Vec::len) == self.scalings.get(&text).map(Vec::len)
        };
        let warning = |it: &Statistic| {
            let source = it.sources(program, &flow).into_iter().find(|&each| has_changed(each))?;
            let (name, source) = (it.function, &program[source].name);
            let message = format!(
                "this `{name}` is computed from the new `{source}`, and not from the one that was fitted"
            );
            let help =
                "if it centres or scales, the predictions are wrong: give the fitted value as data";
            Some(Diagnostic::warning(&RECOMPUTED_STATISTIC, it.call.span, message).with_help(help))
        };
        let mut all = statistics(program);
        all.retain(|it| it.written.iter().any(|each| matters.contains(each)) && !is_kept(it));
        all.iter().filter_map(warning).collect()
    }
}
