//! Timing `profile` blocks. A plan merges statements, so they are timed in the evaluator.

use std::ops::Range;
use std::time::{Duration, Instant};

use stan_autodiff::{Graph, Real, input, with_graph};
use stan_program::{BlockKind, Stmt, StmtKind};

use crate::evaluator::{Evaluated, Evaluator, Flow};
use crate::model::Model;

/// No further point is begun after this long.
const PATIENCE: Duration = Duration::from_secs(1);

/// The totals of the blocks with one name. An outer block's include those of the inner ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub name: String,
    pub forward_seconds: f64,
    pub reverse_seconds: f64,
    /// What the blocks added to tapes.
    pub nodes: usize,
    /// How often a block ran for a gradient, and how often for values alone.
    pub autodiff_calls: usize,
    pub plain_calls: usize,
}

#[derive(Default)]
pub(crate) struct Stopwatch {
    profiles: Vec<Profile>,
    /// While a tape is recorded: each pass through a block, as its profile and its nodes.
    passes: Option<Vec<(usize, Range<usize>)>>,
}

impl Evaluator<'_> {
    pub(crate) fn run_profiled(&mut self, name: &str, body: &[Stmt]) -> Evaluated<Flow> {
        if self.stopwatch.is_none() {
            return self.run(body);
        }
        let nodes = || with_graph(|graph| graph.nodes.len());
        let (first, started) = (nodes(), Instant::now());
        let flow = self.run(body);
        let seconds = started.elapsed().as_secs_f64();
        if let Some(stopwatch) = &mut self.stopwatch {
            stopwatch.add(name, seconds, first..nodes());
        }
        flow
    }
}

impl Stopwatch {
    fn add(&mut self, name: &str, seconds: f64, nodes: Range<usize>) {
        let index =
            self.profiles.iter().position(|profile| profile.name == name).unwrap_or_else(|| {
                self.profiles.push(Profile { name: name.to_owned(), ..Profile::default() });
                self.profiles.len() - 1
            });
        let profile = &mut self.profiles[index];
        profile.forward_seconds += seconds;
        match &mut self.passes {
            Some(passes) => {
                profile.autodiff_calls += 1;
                profile.nodes += nodes.len();
                passes.push((index, nodes));
            }
            None => profile.plain_calls += 1,
        }
    }

    /// Sweeps the tape in pieces that end where the passes do.
    fn time_sweep(&mut self, tape: &mut Graph, terms: &[Real]) {
        let passes = self.passes.take().unwrap_or_default();
        let mut cuts: Vec<usize> =
            passes.iter().flat_map(|(_, nodes)| [nodes.start, nodes.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let (mut adjoints, mut end) = (vec![0.0; tape.nodes.len()], tape.nodes.len());
        terms.iter().filter_map(|term| term.node()).for_each(|node| adjoints[node as usize] += 1.0);
        let (mut reached, started) = (vec![0.0; cuts.len()], Instant::now());
        for (&cut, seconds) in cuts.iter().zip(&mut reached).rev() {
            tape.pull_back_through(cut..end, &mut adjoints);
            (end, *seconds) = (cut, started.elapsed().as_secs_f64());
        }
        let at = |node: usize| reached[cuts.partition_point(|&cut| cut < node)];
        for (index, nodes) in passes {
            self.profiles[index].reverse_seconds += at(nodes.start) - at(nodes.end);
        }
    }
}

impl Model {
    pub fn has_profiles(&self) -> bool {
        let mut found = false;
        self.program().walk(&mut |stmt| found |= matches!(stmt.kind, StmtKind::Profile { .. }));
        found
    }

    /// Runs transformed data, and then a gradient and a draw at each point. Whatever fails there is
    /// timed as far as it ran.
    pub fn profile(&self, points: &[Vec<f64>]) -> Vec<Profile> {
        let mut stopwatch = Box::<Stopwatch>::default();
        let mut timed = |work: &mut dyn FnMut(&mut Evaluator)| {
            let mut rng = self.data_rng();
            let mut evaluator = self.quiet_evaluator(&mut rng);
            evaluator.stopwatch = Some(std::mem::take(&mut stopwatch));
            work(&mut evaluator);
            stopwatch = evaluator.stopwatch.unwrap_or_default();
        };
        timed(&mut |evaluator| _ = evaluator.run_block(BlockKind::TransformedData));
        let (started, mut tape) = (Instant::now(), Graph::tape());
        for point in points.iter().take_while(|_| started.elapsed() < PATIENCE) {
            timed(&mut |evaluator| {
                evaluator.stopwatch.get_or_insert_default().passes = Some(Vec::new());
                tape.clear();
                _ = tape.record(|| {
                    self.run_density(
                        evaluator,
                        &point.iter().map(|&x| input(x)).collect::<Vec<_>>(),
                    )
                });
                evaluator.stopwatch.get_or_insert_default().time_sweep(&mut tape, &evaluator.terms);
            });
            timed(&mut |evaluator| {
                _ = self.run_outputs(evaluator, &Real::constants(point), &mut Vec::new());
            });
        }
        stopwatch.profiles
    }
}
