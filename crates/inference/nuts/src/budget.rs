//! A warm-up that responds to the density, and yet has exactly the length that a caller expects.

use crate::schedule::{self, Window};
use crate::{Chain, NutsSettings};

/// Fewer iterations than this only tune the step size.
const ENOUGH_TO_FIT: usize = 150;

impl Chain {
    /// Cuts short whatever warm-up would go beyond this many iterations in all.
    pub fn limit_warmup(&mut self, iterations: usize) {
        self.budget = Some(iterations);
    }

    /// Gives what is left below the limit to the next warm-up, and says whether there is any.
    pub fn spend_remaining_warmup(&mut self) -> bool {
        let left = self.budget.map_or(0, |budget| budget - self.warmup());
        if left > 0 {
            self.windows = continuation(left);
        }
        left > 0
    }

    pub(crate) fn keep_within_budget(&mut self) {
        let Some(left) = self.budget.map(|budget| budget - self.warmup()) else { return };
        if self.pending_warmup() <= left {
            return;
        }
        if self.needs_start && (self.restarts == 0 || left >= ENOUGH_TO_FIT) {
            self.windows =
                schedule::first(&NutsSettings { warmup: Some(left), ..*self.settings() });
        } else {
            self.needs_start = false;
            self.windows = continuation(left);
        }
    }
}

fn continuation(iterations: usize) -> Vec<Window> {
    match iterations {
        0 => Vec::new(),
        1..ENOUGH_TO_FIT => vec![Window { length: iterations, fits: false }],
        _ => schedule::extension(iterations),
    }
}
