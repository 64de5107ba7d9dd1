//! Symbolic sizes of a typed Stan program.
//!
//! One walk over the program gives each integer a polynomial and each container its sizes, and
//! weighs every place where two sizes must agree or an index must stay in range.

mod analysis;
mod arithmetic;
mod builtins;
mod checks;
mod codes;
mod control;
mod excuses;
mod expressions;
mod facts;
mod findings;
mod functions;
mod indexing;
mod integers;
mod records;
mod shape;
mod statements;
mod symbols;
mod value;
mod verdict;

use stan_diagnostics::{Diagnostic, Sources, Span};
use stan_program::{Program, VariableId};

pub use codes::CODES;
pub use shape::Shape;

/// The values of those integers in `data` and `transformed data` that are known.
pub type Values<'a> = &'a dyn Fn(VariableId) -> Option<i64>;

/// What is known of a program's sizes. It does not depend on any data.
#[derive(Debug)]
pub struct Sizes {
    sources: Sources,
    symbols: symbols::Symbols,
    store: value::Store,
    records: records::Records,
    findings: Vec<findings::Finding>,
}

/// The program may hold mistakes. Needs a stack of `stan_program::STACK_BYTES`.
pub fn analyze(program: &Program, sources: &Sources) -> Sizes {
    analysis::Analysis::new(program, sources).run()
}

impl Sizes {
    /// The findings, without the warnings that `values` show to be harmless.
    pub fn diagnostics(&self, values: Values) -> Vec<Diagnostic> {
        self.diagnostics_after_trial(values, &|_| false)
    }

    /// Also without the doubts about places that are known never to fail on this data.
    pub fn diagnostics_after_trial(
        &self,
        values: Values,
        never_fails: &dyn Fn(Span) -> bool,
    ) -> Vec<Diagnostic> {
        let is_open = |finding: &&findings::Finding| {
            finding.doubt.is_none()
                || !never_fails(finding.site)
                || !never_fails(finding.diagnostic.span)
        };
        let open = self.findings.iter().filter(is_open);
        open.filter_map(|finding| finding.given(&self.symbols, values)).collect()
    }

    /// The shape of a container or tuple variable.
    pub fn of_variable(&self, variable: VariableId) -> Option<Shape<'_>> {
        self.records.variable(variable).map(|record| Shape::new(self, &record.ty, record.value()))
    }

    /// The shape of the container or tuple expression that has exactly this span.
    pub fn of_expression(&self, span: Span) -> Option<Shape<'_>> {
        self.records.expression(span).map(|record| Shape::new(self, &record.ty, record.value()))
    }
}
