//! Eliminating the effects one by one, at fixed hyperparameters.

use crate::curvature::Message;
use crate::fit::Centre;
use crate::layout::{Column, KEPT, Layout};

/// A message that is this much weaker than the effect's prior is rounding.
const FAINTEST: f64 = 1e-7;
/// An effect without a prior is given one this many times as wide as its draws.
pub const VAGUENESS: f64 = 1e3;

/// Adds to each message what the effects eliminated before it pass on. `values` are those of the
/// formulas at the centre. A message that is faint, or not concave, is left with no precision.
pub fn eliminate(layout: &Layout, centre: &Centre, values: &[f64], messages: &mut [Message]) {
    let Layout { hierarchy, columns, ranks, .. } = layout;
    let mut adjoints = vec![0.0; values.len()];
    for (rank, Column { effect, given }) in columns.iter().enumerate() {
        let (done, later) = messages.split_at_mut(rank + 1);
        let own = &mut done[rank];
        let prior = hierarchy.effect(*effect).prior;
        let spread = prior.map_or(centre.spreads[*effect], |prior| values[prior.scale]);
        let is_finite = own.couplings.iter().chain([&own.slope]).all(|it| it.is_finite());
        if !(is_finite && own.precision * spread.powi(2) > FAINTEST) {
            *own = Message { couplings: vec![0.0; given.len()], ..Message::default() };
        }

        // The prior is linearised: its residual falls by `follows` as each given effect rises.
        let (mut weight, mut residual) = ((VAGUENESS * spread).powi(-2), 0.0);
        let mut follows = vec![0.0; given.len()];
        if let Some(prior) = prior {
            (weight, residual) = (spread.powi(-2), values[*effect] - values[prior.location]);
            given.iter().for_each(|&other| adjoints[other] = 0.0);
            adjoints[prior.location] = 1.0;
            let steps = hierarchy.formulas.sources(prior.location).steps;
            steps.iter().rev().for_each(|step| step.pull_back(values, &mut adjoints));
            follows = given.iter().map(|&other| adjoints[other]).collect();
        }

        // Written so that a prior far tighter than the message cancels nothing.
        let Message { precision, slope, couplings } = &*own;
        let variance = (precision + weight).recip();
        let shrinkage = weight * variance;
        let pull = slope + precision * residual;
        for (&other, (&follow, &coupling)) in given.iter().zip(follows.iter().zip(couplings)) {
            if ranks[other] == KEPT || follow == 0.0 && coupling == 0.0 {
                continue;
            }
            let by_follow = shrinkage * (precision * follow + coupling);
            let by_coupling = shrinkage * follow - variance * coupling;
            let target = &mut later[ranks[other] - rank - 1];
            target.precision += by_follow * follow + by_coupling * coupling;
            target.slope +=
                shrinkage * follow * pull - coupling * (variance * slope - shrinkage * residual);
            let mut place = 0;
            let targets = &columns[ranks[other]].given;
            for (index, third) in given.iter().enumerate() {
                if ranks[*third] > ranks[other] {
                    place += targets[place..].iter().take_while(|&it| it < third).count();
                    target.couplings[place] +=
                        by_follow * follows[index] + by_coupling * couplings[index];
                }
            }
        }
    }
}
