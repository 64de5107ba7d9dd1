//! The dimensions along which no statement links a network's elements, such as the species `k` in
//! `w[k] * z[k, i]`.

use crate::draft::Draft;
use crate::marginal::member::Member;
use crate::marginal::regions::Footprint;

/// For each such dimension, the axis that it is in each member.
pub fn axes(draft: &Draft, members: &[Member], footprints: &[&Footprint]) -> Vec<Vec<usize>> {
    let mut found: Vec<Vec<usize>> = Vec::new();
    for (first, size) in members[0].latent.sizes.iter().enumerate() {
        let mut chosen = vec![None; members.len()];
        chosen[0] = Some(first);
        // An axis spreads from one member to the others in its statements, until they all have one.
        let mut spread = |footprint: &Footprint| {
            let position = |id| members.iter().position(|member| member.latent.variable == id);
            let uses = || footprint.uses.iter().filter_map(|(id, at)| Some((position(*id)?, at)));
            let Some(index) = uses().find_map(|(member, at)| Some(at.get(chosen[member]?))) else {
                return Some(());
            };
            let index = index?.as_ref()?;
            for (member, at) in uses() {
                let fits = |axis: &usize| {
                    at[*axis].as_ref().is_some_and(|own| draft.are_equal(own, index))
                        && draft.are_equal(&members[member].latent.sizes[*axis], size)
                        && chosen[member].is_none_or(|known| known == *axis)
                        && found.iter().all(|earlier| earlier[member] != *axis)
                };
                chosen[member] = Some((0..at.len()).find(fits)?);
            }
            Some(())
        };
        let mut rounds = members.iter().flat_map(|_| footprints);
        if rounds.all(|footprint| spread(footprint).is_some()) {
            found.extend(chosen.into_iter().collect::<Option<Vec<usize>>>());
        }
    }
    found
}
