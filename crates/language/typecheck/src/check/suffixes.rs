//! What the end of a function's name allows, and where.

use stan_diagnostics::Span;
use stan_program::{BlockKind, Effect};
use stan_signatures::normalized;

use super::{Checker, Context};
use crate::codes::WRONG_BLOCK;

impl Checker<'_> {
    fn is_allowed(&self, blocks: &[BlockKind], function: Effect) -> bool {
        match self.context {
            Context::Block(block) => blocks.contains(&block),
            Context::Function(id) => self.program[id].effect == function,
        }
    }

    fn misplaced(&mut self, what: &str, span: Span, help: &str) {
        let place = match self.context {
            Context::Block(block) => format!("`{}`", block.name()),
            Context::Function(id) => format!("the function `{}`", self.program[id].name),
        };
        self.error(&WRONG_BLOCK, span, format!("{what} cannot be used in {place}"), Some(help));
    }

    /// For `~` and `target +=`.
    pub(super) fn require_model(&mut self, what: &str, span: Span) {
        if !self.is_allowed(&[BlockKind::Model], Effect::Target) {
            let help = if what == "`~`" && self.is_allowed(DRAWING_BLOCKS, Effect::Random) {
                "`~` adds to the log density, and draws nothing. For a random draw, assign one: \
                 `y = normal_rng(mu, sigma);`"
            } else {
                "it changes the log density, which only `model` and functions ending in `_lp` \
                 may do"
            };
            self.misplaced(what, span, help);
        }
    }

    /// For `target()` and calls of `_lp` functions.
    pub(super) fn require_target(&mut self, what: &str, span: Span) {
        if !self.is_allowed(&[BlockKind::Model, BlockKind::TransformedParameters], Effect::Target) {
            self.misplaced(
                what,
                span,
                "the log density belongs to `model` and to functions ending in `_lp`",
            );
        }
    }

    pub(super) fn require_jacobian(&mut self, what: &str, span: Span) {
        if !self.is_allowed(&[BlockKind::TransformedParameters], Effect::Jacobian) {
            let help = "the Jacobian belongs to `transformed parameters` and to functions \
                ending in \
                        `_jacobian`";
            self.misplaced(what, span, help);
        }
    }

    pub(super) fn check_effect(&mut self, name: &str, span: Span) {
        let what = || format!("`{name}`");
        match Effect::of(name) {
            Effect::Random if !self.is_allowed(DRAWING_BLOCKS, Effect::Random) => self.misplaced(
                &what(),
                span,
                "random draws belong in `generated quantities`, `transformed data` and functions \
                 ending in `_rng`. In `model`, declare a parameter and give it a \
                 distribution with `~`",
            ),
            Effect::Unnormalized if !self.is_allowed(&[BlockKind::Model], Effect::Density) => {
                let help = format!(
                    "use `{}`: only `model` and density functions may leave out constants",
                    normalized(name)
                );
                self.misplaced(&what(), span, &help);
            }
            Effect::Target => {
                self.require_target(&what(), span);
                self.deprecate_target_in_transformed_parameters(name, span);
            }
            Effect::Jacobian => self.require_jacobian(&what(), span),
            _ => {}
        }
    }
}

const DRAWING_BLOCKS: &[BlockKind] = &[BlockKind::TransformedData, BlockKind::GeneratedQuantities];
