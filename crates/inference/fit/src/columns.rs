//! Which of a model's columns a run holds, and which of those it saves.

use std::ops::Range;

use stan_engine::Model;
use stan_posterior::{Draws, Row, Summary, statistic};
use stan_program::{BlockKind, StmtKind};

use crate::{Approximation, Job};

/// A held draw has the sampler's statistics, the saved columns, and last those that only the
/// warnings need: a parameter that is not saved may still fail to converge.
pub struct Columns {
    /// The held parts of the model's draw, in order. Absent where that is all of it.
    parts: Option<Vec<Range<usize>>>,
    statistics: &'static [&'static str],
    /// With the statistics.
    pub held: usize,
    pub saved: usize,
}

/// Whether a run holds any of them, or they may print.
pub fn needs_generated_quantities(job: &Job) -> bool {
    // A control's recorders are shown every column.
    let (Some(chosen), None) = (&job.options.save, job.control) else { return true };
    let program = job.model.program();
    let is_held = |name: &str| chosen.iter().any(|it| it == name) || job.checked.contains(&name);
    let functions = program.functions.iter().filter_map(|function| function.body.as_ref());
    let mut prints = false;
    for stmt in program.body(BlockKind::GeneratedQuantities).iter().chain(functions) {
        stmt.walk(&mut |inner| prints |= matches!(inner.kind, StmtKind::Print(_)));
    }
    let mut declared = program.declarations(BlockKind::GeneratedQuantities);
    prints || declared.any(|declaration| is_held(&program[declaration.variable].name))
}

impl Columns {
    pub fn of(job: &Job, model: &Model) -> Columns {
        // Stan writes only two where there is nothing to sample.
        let statistics = &statistic::ALL[..if job.has_sampler() { 7 } else { 2 }];
        let statistics = job.approximation().map_or(statistics, Approximation::statistics);
        let Some(chosen) = &job.options.save else {
            let all = statistics.len() + model.column_count();
            return Columns { parts: None, statistics, held: all, saved: all };
        };
        let (mut saved, mut checked, mut start) = (Vec::new(), Vec::new(), 0);
        for columns in model.columns().chunk_by(|a, b| a.variable == b.variable) {
            let name = &*model.program()[columns[0].variable].name;
            let part = start..start + columns.len();
            start = part.end;
            if chosen.iter().any(|choice| choice == name) {
                saved.push(part);
            } else if columns[0].block == BlockKind::Parameters || job.checked.contains(&name) {
                checked.push(part);
            }
        }
        let width =
            |parts: &[Range<usize>]| statistics.len() + parts.iter().map(Range::len).sum::<usize>();
        let parts = [&saved[..], &checked[..]].concat();
        Columns { held: width(&parts), saved: width(&saved), parts: Some(parts), statistics }
    }

    /// How many are held, without the statistics.
    pub fn of_model(&self) -> usize {
        self.held - self.statistics.len()
    }

    pub fn names(&self, model: &Model) -> Vec<String> {
        let statistics = self.statistics.iter().map(|&name| name.to_owned());
        let mut names: Vec<String> =
            statistics.chain(model.columns().into_iter().map(|column| column.name)).collect();
        self.select(&mut names, self.statistics.len());
        names
    }

    /// Reduces the model's whole draw, which is all that follows `start`, to its held columns.
    pub fn select<T: Clone>(&self, values: &mut Vec<T>, start: usize) {
        let Some(parts) = &self.parts else { return };
        let whole = values.split_off(start);
        parts.iter().for_each(|part| values.extend_from_slice(&whole[part.clone()]));
    }

    /// Drops the columns that are not saved, and gives their summaries.
    pub fn keep_saved(&self, draws: &mut Draws, summary: &mut Summary) -> Vec<Row> {
        if self.saved < self.held {
            draws.names.truncate(self.saved);
            for chain in &mut draws.chains {
                let mut columns = (0..self.held).cycle();
                chain.values.retain(|_| columns.next() < Some(self.saved));
            }
        }
        summary.rows.split_off(summary.rows.partition_point(|row| row.column < self.saved))
    }
}
