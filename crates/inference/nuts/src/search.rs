//! Climbing from many starts, to find summits that lie outside a chain's region.

use stan_density::{
    Climb, Counted, Density, Failure, Persistence, Point, Random, Stopped, has_valley,
};
use stan_linalg::{add_multiple, dot};

use crate::Chain;
use crate::metric::Metric;

/// New starts among all chains, and for each chain, apart from those of its warm-up.
const FEWEST_STARTS: usize = 20;
const FEWEST_STARTS_EACH: usize = 3;
/// More follow, up to this many for each chain, while they have cost less than a share of the
/// gradients of its warm-up.
const MOST_STARTS_EACH: usize = 16;
const AFFORDABLE_SHARE: f64 = 0.05;
/// A climb has reached the chain's region within this many scales of its centre in each coordinate.
const REACH: f64 = 3.0;

impl Chain {
    /// Looks for other modes, as one of `chains` that have warmed up. The draws do not change.
    pub fn seek_summits(
        &mut self,
        density: &mut dyn Density,
        chains: usize,
    ) -> Result<(), Stopped> {
        if !self.knows_its_region() {
            return Ok(());
        }
        let budget = self.gradients + (AFFORDABLE_SHARE * self.gradients as f64) as u64;
        let fewest = FEWEST_STARTS.div_ceil(chains).max(FEWEST_STARTS_EACH);
        let centre = self.history.medians();
        let mut whitened = Whitened {
            density: Counted { density, gradients: &mut self.gradients },
            metric: self.trajectory.metric(),
            position: centre.clone(),
            centre,
        };
        let origin = Point::at(&mut whitened, vec![0.0; self.history.dimension])?;
        let mut found = Vec::new();
        for mut start in std::mem::take(&mut self.summits) {
            whitened.enter(&mut start.position);
            found.extend(whitened.other_summit(start.position, &origin)?);
        }
        for count in 0..fewest.max(MOST_STARTS_EACH) {
            if count >= fewest && *whitened.density.gradients > budget {
                break;
            }
            let mut start = origin.position.clone();
            whitened.start(&mut self.search_random, &mut start)?;
            found.extend(whitened.other_summit(start, &origin)?);
        }
        self.summits = found;
        Ok(())
    }
}

/// Whether a summit needs no look of its own, since it is on the hill of a point already known.
pub fn shares_hill(
    density: &mut dyn Density,
    summit: &Point,
    known: &Point,
) -> Result<bool, Stopped> {
    // Beside a hill that is far higher, a small one's valley is too narrow to be found.
    let is_far_higher =
        summit.log_density > known.log_density + 5.0 + 0.5 * known.position.len() as f64;
    Ok(!is_far_higher && !has_valley(density, summit, known)?)
}

/// The density in coordinates in which a chain's region is about a standard normal. A climb that
/// leads there then takes few steps.
struct Whitened<'a> {
    density: Counted<'a>,
    metric: &'a Metric,
    centre: Vec<f64>,
    /// The last position, in the density's own coordinates.
    position: Vec<f64>,
}

impl Whitened<'_> {
    fn enter(&self, position: &mut [f64]) {
        add_multiple(position, -1.0, &self.centre);
        self.metric.whiten(position);
    }

    fn leave(&mut self, whitened: &[f64]) {
        self.position.copy_from_slice(whitened);
        self.metric.unwhiten(&mut self.position);
        add_multiple(&mut self.position, 1.0, &self.centre);
    }

    /// Where a climb ends, in the density's own coordinates, unless that is on the chain's hill.
    fn other_summit(&mut self, start: Vec<f64>, origin: &Point) -> Result<Option<Point>, Stopped> {
        let first_step = (0.1 * dot(&start, &start).sqrt()).max(1.0);
        let persistence = Persistence::to_hilltop(start.len());
        let is_known = |position: &[f64]| position.iter().all(|offset| offset.abs() < REACH);
        let climb = Climb::new(Point::at(self, start)?, first_step);
        let mut point = climb.ascend(self, persistence, &is_known)?.point;
        if is_known(&point.position) || !point.is_finite() || shares_hill(self, &point, origin)? {
            return Ok(None);
        }
        self.leave(&point.position);
        point.position.copy_from_slice(&self.position);
        self.metric.unwhiten_gradient(&mut point.gradient);
        Ok(Some(point))
    }
}

impl Density for Whitened<'_> {
    fn dimension(&self) -> usize {
        self.centre.len()
    }

    fn nanoseconds(&self) -> f64 {
        self.density.nanoseconds()
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        self.leave(position);
        let log_density = self.density.evaluate(&self.position, gradient)?;
        self.metric.whiten_gradient(gradient);
        Ok(log_density)
    }

    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped> {
        // A density that finds no start leaves this one, which ends the climb at once.
        position.copy_from_slice(&self.centre);
        self.density.start(random, position)?;
        self.enter(position);
        Ok(())
    }
}
