//! Finding out which summits are modes that hold mass, and whether the draws move between them.
//!
//! A *scout* is a short chain that starts from a summit. It joins the other chains, shows that its
//! region is negligible, or has found a mode.

use rand::Rng;
use stan_density::{Counted, Density, Point, Stopped};

use crate::boundary::Boundary;
use crate::mass::{heaviest, is_negligible};
use crate::search::shares_hill;
use crate::{Chain, NutsSettings};

/// More would change nothing that the user is told.
const MOST_FOUND_MODES: usize = 3;
/// The iterations of each stage of a scout, its deepest tree, and the log mass in each coordinate
/// that so few draws may have missed. The last stage is repeated while the scout is on the move.
const STAGES: [(usize, u32, f64); 4] = [(40, 4, 2.0), (40, 5, 1.0), (80, 6, 0.5), (240, 7, 0.0)];
const MOST_STAGES: usize = 7;
/// A scout whose density rises this fast is far from its mode, and climbing is quicker.
const STEEP_RISE: f64 = 10.0;
/// Draws that are kept to describe a mode.
const EXAMPLES: usize = 21;
/// With this many moves between two modes, R-hat and ESS can judge how well their weights are known.
const ENOUGH_CROSSINGS: u32 = 4;

/// The modes beyond the chains' regions that are not shown to be negligible.
pub struct Survey {
    scouts: Vec<Chain>,
}

impl Survey {
    /// Examines what [`Chain::seek_summits`] has found. The first chain counts the gradients.
    pub fn new(chains: &mut [&mut Chain], density: &mut dyn Density) -> Result<Survey, Stopped> {
        let mut summits: Vec<Point> =
            chains.iter_mut().flat_map(|chain| std::mem::take(&mut chain.summits)).collect();
        let (mut survey, mut gradients) = (Survey { scouts: Vec::new() }, 0);
        if summits.is_empty() || !chains.iter().all(|chain| chain.knows_its_region()) {
            return Ok(survey);
        }
        summits.sort_by(|a, b| b.log_density.total_cmp(&a.log_density));
        let density = &mut Counted { density, gradients: &mut gradients };
        let seed = chains[0].search_random.next_u64();
        let mut known = Vec::new();
        for chain in distinct(chains.iter().map(|chain| &**chain)) {
            known.push(Point::at(density, chain.history.medians())?);
        }
        for (summit, stream) in summits.into_iter().zip(0..) {
            if survey.scouts.len() == MOST_FOUND_MODES || is_known(density, &summit, &known)? {
                continue;
            }
            let mut scout = Chain::new(density.dimension(), NutsSettings::default(), seed, stream);
            let others: Vec<_> =
                chains.iter().map(|chain| &**chain).chain(&survey.scouts).collect();
            if finds_mode(&mut scout, summit.clone(), &others, &mut known, density)? {
                survey.scouts.push(scout);
            }
            known.push(summit);
        }
        chains[0].gradients += gradients;
        Ok(survey)
    }

    /// Sends chains whose regions are negligible to the best mode, and says whether there are any.
    /// They must then warm up again.
    pub fn move_stranded(&self, chains: &mut [&mut Chain]) -> bool {
        let settled = self.scouts.iter().filter(|scout| scout.history.mixing_share() == 1.0);
        let Some(best) = heaviest(settled) else { return false };
        let mut has_moved = false;
        for chain in chains {
            if chain.settings().responds() && is_negligible(chain, best, 0.0) {
                chain.restart(Some(best.position().to_vec()));
                has_moved = true;
            }
        }
        has_moved
    }

    /// The modes of the chains and of the scouts, once the chains' warm-up is over.
    pub fn modes(
        self,
        chains: &mut [&mut Chain],
        density: &mut dyn Density,
    ) -> Result<Modes, Stopped> {
        let (mut modes, mut gradients) = (Modes::default(), 0);
        if !chains.iter().all(|chain| chain.knows_its_region()) {
            return Ok(modes);
        }
        let all = || chains.iter().map(|chain| &**chain);
        let has_mass = |scout: &&Chain| !all().any(|chain| is_negligible(scout, chain, 0.0));
        let regions = distinct(all().chain(self.scouts.iter().filter(has_mass)));
        let [first, others @ ..] = &regions[..] else { return Ok(modes) };
        let density = &mut Counted { density, gradients: &mut gradients };
        for other in others {
            // Chains that are apart on one hill are slow, and R-hat says so.
            let has_chain = all().any(|chain| std::ptr::eq(chain, *other));
            if has_chain {
                let here = Point::at(density, first.history.medians())?;
                let there = Point::at(density, other.history.medians())?;
                if shares_hill(density, &here, &there)? && shares_hill(density, &there, &here)? {
                    continue;
                }
            }
            if let Some(boundary) = Boundary::between(first, other) {
                modes.others.push((Mode::of(other, all()), boundary));
            }
        }
        modes.first = (!modes.others.is_empty()).then(|| Mode::of(first, all()));
        chains[0].gradients += gradients;
        Ok(modes)
    }
}

fn is_known(density: &mut dyn Density, summit: &Point, known: &[Point]) -> Result<bool, Stopped> {
    // The last is the nearest in height, and so the likeliest.
    for point in known.iter().rev() {
        if shares_hill(density, summit, point)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The first chain in each region.
fn distinct<'a>(chains: impl Iterator<Item = &'a Chain>) -> Vec<&'a Chain> {
    let mut firsts: Vec<&Chain> = Vec::new();
    for chain in chains {
        if firsts.iter().all(|first| Boundary::between(first, chain).is_some()) {
            firsts.push(chain);
        }
    }
    firsts
}

/// Runs a scout until it meets one of the others, or its region is shown to be negligible. The
/// places that it passes become known.
fn finds_mode(
    scout: &mut Chain,
    summit: Point,
    others: &[&Chain],
    known: &mut Vec<Point>,
    density: &mut dyn Density,
) -> Result<bool, Stopped> {
    let (best, earlier) = (heaviest(others.iter().copied()), known.len());
    let mut climbs_from = Some(summit);
    for stage in 0..MOST_STAGES {
        if let Some(start) = climbs_from.take() {
            let top = scout.start_from(density, start)?;
            if is_known(density, &top, &known[..earlier])? {
                return Ok(false);
            }
            known.push(top);
        }
        let (iterations, max_depth, doubt) = STAGES[stage.min(STAGES.len() - 1)];
        scout.scout(iterations, max_depth, density)?;
        let rise = scout.history.rise();
        if others.iter().any(|other| Boundary::between(other, scout).is_none()) {
            return Ok(false);
        }
        let doubt = doubt * (density.dimension() + 10) as f64;
        if (rise < 1.0 || stage + 1 == MOST_STAGES)
            && best.is_some_and(|best| is_negligible(scout, best, doubt))
        {
            return Ok(false);
        }
        if rise > STEEP_RISE && stage + 2 < MOST_STAGES {
            climbs_from = Some(Point::at(density, scout.position().to_vec())?);
        } else if stage + 1 >= STAGES.len() && rise.abs() < 1.0 {
            break;
        }
    }
    Ok(scout.knows_its_region())
}

pub struct Mode {
    /// Some draws from it.
    pub examples: Vec<Vec<f64>>,
    /// How many chains ended their warm-up in it.
    pub chains: usize,
}

impl Mode {
    fn of<'a>(chain: &Chain, all: impl Iterator<Item = &'a Chain>) -> Mode {
        let spacing = chain.history.count().div_ceil(EXAMPLES);
        Mode {
            examples: chain.history.draws().step_by(spacing).map(<[f64]>::to_vec).collect(),
            chains: all.filter(|other| Boundary::between(chain, other).is_none()).count(),
        }
    }
}

/// The first chain's mode, and the others with their boundaries to it. Mostly there are none.
#[derive(Default)]
pub struct Modes {
    first: Option<Mode>,
    others: Vec<(Mode, Boundary)>,
}

/// For each boundary, the side that a chain was last on, and how often that has changed.
#[derive(Default)]
pub struct Crossings(Vec<(Option<usize>, u32)>);

impl Modes {
    /// Call it with each draw of a chain. The position is asked for only if there are modes.
    pub fn observe<'a>(&self, position: impl FnOnce() -> &'a [f64], crossings: &mut Crossings) {
        if self.others.is_empty() {
            return;
        }
        let position = position();
        crossings.0.resize(self.others.len(), (None, 0));
        for ((_, boundary), (last, count)) in self.others.iter().zip(&mut crossings.0) {
            if let Some(side) = boundary.side(position) {
                *count += u32::from(last.replace(side).is_some_and(|last| last != side));
            }
        }
    }

    /// The modes whose weights the draws cannot tell, the first chain's first: none, or several.
    pub fn unmixed(&self, chains: &[&Crossings]) -> Vec<&Mode> {
        let is_unmixed = |index: &usize| {
            let counts = chains.iter().filter_map(|crossings| crossings.0.get(*index));
            counts.map(|(_, count)| count).sum::<u32>() < ENOUGH_CROSSINGS
        };
        let others = (0..self.others.len()).filter(is_unmixed).map(|index| &self.others[index].0);
        let all: Vec<&Mode> = self.first.iter().chain(others).collect();
        if all.len() > 1 { all } else { Vec::new() }
    }
}
