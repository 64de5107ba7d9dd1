//! Statistics of the data, which other data change although the parameters were fitted to them.

use stan_dataflow::statements::{for_each_part, written_by};
use stan_dataflow::{FactorKind, Flow, Frame};
use stan_diagnostics::Diagnostic;
use stan_program::{BlockKind, Origin, Type, VariableId};
use stan_signatures::builtin_call;

use crate::Model;
use crate::codes::RECOMPUTED_STATISTIC;

impl Model {
    /// A warning for each number of `transformed data` that sums up a changed container of the
    /// data, as `mean(x)` does, and that the likelihood depends on.
    pub fn recomputed_statistics(
        &self,
        has_changed: impl Fn(VariableId) -> bool,
    ) -> Vec<Diagnostic> {
        let (program, mut warnings) = (self.program(), Vec::new());
        let flow = Flow::of(program);
        let likelihoods =
            flow.factors.iter().filter(|it| flow.kind_of(it) == FactorKind::Likelihood);
        let mut matters = flow.all_behind(likelihoods.map(|it| (it.density.call, it.frame)));
        matters.extend(flow.behind_formulas());
        let is_series = |each: VariableId| {
            flow.is_series(each) && program[each].origin == Origin::Block(BlockKind::Data)
        };
        for outer in program.body(BlockKind::TransformedData) {
            for_each_part(outer, &mut |stmt, expr| {
                if let Some((name, [all])) = builtin_call(expr)
                    && expr.ty == Type::Real
                    && !all.ty.is_scalar()
                    && written_by(stmt).iter().any(|each| matters.contains(each))
                    && let sources = flow.nearest(all, Frame::BLOCKS, is_series)
                    && let Some(&source) = sources.iter().find(|&&each| has_changed(each))
                {
                    let source = &program[source].name;
                    let message = format!(
                        "this `{name}` is computed from the new `{source}`, and not from the one that was fitted"
                    );
                    let help = "if it centres or scales, the predictions are wrong: give the fitted value as data";
                    warnings.push(
                        Diagnostic::warning(&RECOMPUTED_STATISTIC, expr.span, message)
                            .with_help(help),
                    );
                }
            });
        }
        warnings
    }
}
