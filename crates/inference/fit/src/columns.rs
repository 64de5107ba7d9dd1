//! Which of a model's columns a run holds, and which of those it saves.

use std::ops::Range;

use stan_engine::Model;
use stan_posterior::{Draws, LOG_LIKELIHOOD, Row, Summary, statistic};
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
        if job.options.save.is_none() && !job.labels.is_for_translation() {
            let all = statistics.len() + model.column_count();
            return Columns { parts: None, statistics, held: all, saved: all };
        }
        let (mut saved, mut checked) = (Vec::<Range<usize>>::new(), Vec::new());
        for (at, column) in model.columns().iter().enumerate() {
            let name = &*model.program()[column.variable].name;
            let is_parameter = column.block == BlockKind::Parameters;
            let is_saved = match &job.options.save {
                Some(chosen) => chosen.iter().any(|choice| choice == name),
                None => is_parameter || name == LOG_LIKELIHOOD || !job.labels.is_made_up(name),
            };
            let parts = match is_saved && !job.labels.is_undefined(&column.name) {
                true => &mut saved,
                false if is_parameter || job.checked.contains(&name) => &mut checked,
                false => continue,
            };
            match parts.last_mut().filter(|last| last.end == at) {
                Some(last) => last.end += 1,
                None => parts.push(at..at + 1),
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

    /// Drops the columns that are not saved, and gives their summaries with those of the made-up ones.
    pub fn keep_saved(&self, draws: &mut Draws, summary: &mut Summary) -> Vec<Row> {
        if self.saved < self.held {
            draws.names.truncate(self.saved);
            for chain in &mut draws.chains {
                let mut columns = (0..self.held).cycle();
                chain.values.retain(|_| columns.next() < Some(self.saved));
            }
        }
        let is_left_out =
            |row: &mut Row| row.column >= self.saved || draws.labels.is_made_up(&row.name);
        summary.rows.extract_if(.., is_left_out).collect()
    }
}
