//! From scheduled batches to a plan's steps.

use stan_autodiff::{Graph, Part, Real, Role, Template};

use crate::dense::Dense;
use crate::group::{Batch, Group, Kind, Schedule, arrange, is_costly, level_weights, schedule};
use crate::memory::{LANES, MemoryLayout};
use crate::plan::{Direction, Parts, Step};
use crate::scalar::{Address, Draft, Effect, Roller, Scan, Unrolled, Unroller};

use crate::sparse::Sparse;
use crate::tile::Tiler;

/// A longer stretch of scalar work becomes loops, whose code does not grow with the data.
const MOST_UNROLLED_PARTS: usize = 12_000;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Tiles,
    Unrolled,
    Rolled,
    Dense,
    Sparse,
    Calls,
}

/// What the reverse pass will do, in the order of the forward pass.
enum Later {
    Step(Step),
    Row { group: u32, row: u32, forward: Unrolled },
}

struct Compiler<'a> {
    graph: &'a Graph,
    groups: &'a [Group],
    schedule: &'a Schedule,
    has_gradient: bool,

    layout: MemoryLayout,
    parts: Parts,
    tiler: Tiler,
    unroller: Unroller,
    roller: Roller,
    /// Each code's draft, and whether it is a loop.
    drafts: Vec<(Draft, bool)>,
    /// The places that anything loads, apart from the draft that stored them.
    is_read: Vec<bool>,
    later: Vec<Later>,
}

/// Without `outputs`, the steps give the objective and its gradient.
pub(crate) fn compile(
    mut graph: Graph,
    inputs: usize,
    mut groups: Vec<Group>,
    outputs: Option<&[Real]>,
) -> Parts {
    // The groups now say all that the nodes did.
    let size = std::mem::take(&mut graph.nodes).len();
    level_weights(&mut groups);
    let mut schedule = schedule(&graph, size, &groups);
    arrange(&graph, size, &groups, &mut schedule);
    // Scalar terms go last, where they share a function with the start of the reverse pass.
    let first_sink =
        schedule.batches.partition_point(|batch| groups[batch.group as usize].stores());
    let mut sinks = schedule.batches.split_off(first_sink);
    sinks.sort_by_key(|batch| {
        method(&graph, &groups[batch.group as usize], schedule.rows(batch)) != Method::Tiles
    });
    schedule.batches.append(&mut sinks);

    let methods = methods(&graph, &groups, &schedule, first_sink);
    let mut compiler = Compiler {
        graph: &graph,
        groups: &groups,
        schedule: &schedule,
        has_gradient: outputs.is_none(),

        layout: lay_out(&graph, size, &groups, &schedule, &methods, inputs),
        parts: Parts::default(),
        tiler: Tiler::default(),
        unroller: Unroller::default(),
        roller: Roller::default(),
        drafts: Vec::new(),
        is_read: Vec::new(),
        later: Vec::new(),
    };
    schedule
        .batches
        .iter()
        .zip(methods)
        .for_each(|(batch, method)| compiler.forward(batch, method));
    compiler.reverse();
    compiler.finish(outputs.unwrap_or_default())
}

fn method(graph: &Graph, group: &Group, rows: &[u32]) -> Method {
    match &group.kind {
        Kind::Formula(template) if rows.len() >= fewest_tile_rows(template) => Method::Tiles,
        Kind::Formula(_) => Method::Unrolled,
        Kind::Dense(_) if Dense::is_worthwhile(graph, group, rows) => Method::Dense,
        Kind::Dense(_) | Kind::Sparse => Method::Sparse,
        Kind::Call | Kind::Columns(_) => Method::Calls,
    }
}

/// Where a tile's fixed cost for each instruction is repaid, by rough nanoseconds.
fn fewest_tile_rows(template: &Template) -> usize {
    let (mut fixed, mut saved_on_a_row) = (25.0, 0.0);
    for part in &template.parts {
        let (more_fixed, more_saved) = match part {
            Part::Apply(op, ..) if is_costly(*op) => (20.0, 8.0),
            Part::Apply(..) => (4.0, 0.4),
            Part::Stored => (8.0, 0.1),
            Part::Require(..) => (3.0, 0.5),
            Part::Constant => (0.0, 0.1),
        };
        fixed += more_fixed;
        saved_on_a_row += more_saved;
    }
    ((fixed / saved_on_a_row) as usize).clamp(4, 32)
}

fn methods(graph: &Graph, groups: &[Group], schedule: &Schedule, first_sink: usize) -> Vec<Method> {
    let mut methods: Vec<Method> = schedule
        .batches
        .iter()
        .map(|batch| method(graph, &groups[batch.group as usize], schedule.rows(batch)))
        .collect();
    let size = |batch: &Batch| match &groups[batch.group as usize].kind {
        Kind::Formula(template) => template.parts.len() * batch.rows.len(),
        _ => 0,
    };

    let mut sizes = vec![0; groups.len()];
    for (batch, _) in schedule.batches[..first_sink]
        .iter()
        .zip(&methods)
        .filter(|(_, method)| **method == Method::Unrolled)
    {
        sizes[batch.group as usize] += size(batch);
    }
    if sizes.iter().sum::<usize>() > MOST_UNROLLED_PARTS {
        for (batch, method) in schedule.batches[..first_sink].iter().zip(&mut methods) {
            if *method == Method::Unrolled && groups[batch.group as usize].nodes.len() >= LANES {
                *method = Method::Rolled;
            }
        }
    }
    methods
}

/// Gives each batch's results consecutive slots; on whole lines, for those that vectors write.
fn lay_out(
    graph: &Graph,
    size: usize,
    groups: &[Group],
    schedule: &Schedule,
    methods: &[Method],
    inputs: usize,
) -> MemoryLayout {
    let mut layout = MemoryLayout {
        slots: vec![u32::MAX; size],
        size: inputs as u32 + 1,
        ..MemoryLayout::default()
    };
    layout.slots[..inputs].iter_mut().zip(0..).for_each(|(slot, input)| *slot = input);
    for (batch, method) in schedule.batches.iter().zip(methods) {
        let results = || {
            schedule
                .rows(batch)
                .iter()
                .flat_map(|&row| groups[batch.group as usize].results(graph, row))
        };
        let count = results().count();
        let is_padded = matches!(method, Method::Tiles | Method::Dense) && count > 0;
        let start = if is_padded { layout.allocate_lines(count) } else { layout.allocate(count) };

        results().zip(start..).for_each(|(node, slot)| layout.slots[node as usize] = slot);
    }
    layout.adjoints = layout.allocate_lines(layout.size as usize);
    layout.target = layout.adjoints + inputs as u32;
    layout
}

impl Compiler<'_> {
    fn mark_read(&mut self, place: u32) {
        if self.is_read.len() <= place as usize {
            self.is_read.resize(place as usize + 1, false);
        }
        self.is_read[place as usize] = true;
    }

    fn end_draft(&mut self) {
        if let Some((draft, loaded)) = self.unroller.take() {
            loaded.into_iter().for_each(|place| self.mark_read(place));
            self.parts.steps.push(Step::Scalar(self.drafts.len()));
            self.drafts.push((draft, false));
        }
    }

    fn push(&mut self, forward: Step, reverse: Option<Step>) {
        self.parts.steps.push(forward);
        self.later.extend(reverse.filter(|_| self.has_gradient).map(Later::Step));
    }

    fn push_both(&mut self, step: impl Fn(Direction) -> Step) {
        self.push(step(Direction::Forward), Some(step(Direction::Reverse)));
    }

    fn forward(&mut self, batch: &Batch, method: Method) {
        let (graph, group, rows) =
            (self.graph, &self.groups[batch.group as usize], self.schedule.rows(batch));
        if method != Method::Unrolled {
            self.end_draft();
            let distinct = if matches!(group.kind, Kind::Dense(_)) { &rows[..1] } else { rows };
            for node in distinct.iter().flat_map(|&row| group.inputs(graph, row)) {
                self.mark_read(self.layout.slots[node as usize]);
            }
        }
        match (&group.kind, method) {
            (Kind::Formula(template), Method::Tiles) => {
                let (forward, reverse) = self.tiler.build(&mut self.layout, template, group, rows);
                self.push(Step::Tiles(forward), reverse.map(Step::Tiles));
            }
            (Kind::Formula(template), Method::Rolled) => self.roll(batch.group, template, rows),
            (Kind::Formula(template), _) => {
                rows.iter().for_each(|&row| self.unroll(batch.group, template, row))
            }
            (Kind::Dense(terms), Method::Dense) => {
                let index = self.parts.dense.len();
                self.parts.dense.push(Dense::new(graph, &mut self.layout, *terms, group, rows));
                self.push_both(|direction| Step::Dense(index, direction));
            }
            (Kind::Dense(_) | Kind::Sparse, _) => {
                let index = self.parts.sparse.len();
                self.parts.sparse.push(Sparse::new(graph, &self.layout, group, rows));
                self.push_both(|direction| Step::Sparse(index, direction));
            }
            (Kind::Call | Kind::Columns(_), _) => {
                let first = self.parts.calls.len();
                let calls: Vec<_> = rows.iter().filter_map(|&row| group.call(graph, row)).collect();
                let (together, shared) = match group.kind {
                    Kind::Columns(area) => (calls.len(), area),
                    _ => (1, 0),
                };
                for calls in calls.chunks(together) {
                    self.parts.calls.add(graph, &mut self.layout, calls, shared, self.has_gradient);
                }
                let sites = first..self.parts.calls.len();
                self.push_both(|direction| Step::Calls(sites.clone(), direction));
            }
        }
    }

    fn unroll(&mut self, group: u32, template: &Template, row: u32) {
        let forward =
            self.unroller.forward(&mut self.layout, template, &self.groups[group as usize], row);
        if template.role == (Role::Value { differentiated: true }) {
            self.later.push(Later::Row { group, row, forward });
        }
        if self.unroller.is_full() {
            self.end_draft();
        }
    }

    fn roll(&mut self, index: u32, template: &Template, rows: &[u32]) {
        let group = &self.groups[index as usize];
        let drafts =
            self.roller.prepare(&self.layout, index, group, template, self.drafts.len() as u32);
        self.drafts.extend(drafts.into_iter().flatten().map(|draft| (draft, true)));
        if !matches!(self.parts.steps.last(), Some(Step::Scan(..))) {
            let scan = self.parts.scans.len();
            self.parts.scans.push(Scan::default());
            self.push_both(|direction| Step::Scan(scan, direction));
        }
        if let Some(scan) = self.parts.scans.last_mut() {
            rows.iter()
                .for_each(|&row| self.roller.append(scan, &mut self.layout, index, group, row));
        }
    }

    fn reverse(&mut self) {
        while let Some(later) = self.later.pop() {
            match later {
                Later::Step(step) => {
                    self.end_draft();
                    self.parts.steps.push(step);
                }
                Later::Row { group, row, forward } => {
                    let group = &self.groups[group as usize];
                    if let Kind::Formula(template) = &group.kind {
                        self.unroller.reverse(&self.layout, template, group, row, &forward);
                    }
                    if self.unroller.is_full() {
                        self.end_draft();
                    }
                }
            }
        }
        self.end_draft();
    }

    fn finish(mut self, outputs: &[Real]) -> Parts {
        let outputs: Vec<u32> = outputs.iter().map(|&output| self.layout.place(output)).collect();
        outputs.iter().for_each(|&place| self.mark_read(place));
        let is_wanted = |effect: &Effect| match effect {
            Effect::Store(Address::Fixed(place)) => {
                self.is_read.get(*place as usize) == Some(&true)
            }
            _ => true,
        };
        let codes = self.drafts.into_iter().map(|(mut draft, is_loop)| {
            draft.effects.retain(|(_, effect)| is_wanted(effect));
            draft.finish(is_loop)
        });
        Parts {
            codes: codes.collect(),
            data: self.tiler.data,
            // A tile reads whole lines, also of a column that ends within one.
            memory_size: self.layout.size as usize + LANES,
            constants: self.layout.constants,
            adjoints: self.layout.adjoints as usize,
            target: self.layout.target as usize,
            outputs,
            ..self.parts
        }
    }
}
