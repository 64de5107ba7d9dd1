//! Where each statement stands, and whether what it reads can change afterwards.

use std::collections::HashMap;

use stan_program::{Expr, Index, Stmt, StmtKind, VariableId};

use crate::draft::Draft;
use crate::tree::{access, bodies, counter, declared_by, is_loop, singles, written_by};

/// One body of a loop, branch or block.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub stmt: &'a Stmt,
    /// 1 in an `else`.
    pub arm: usize,
}

impl PartialEq for Frame<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.stmt, other.stmt) && self.arm == other.arm
    }
}

pub struct Site<'a> {
    pub stmt: &'a Stmt,
    /// From the outermost inwards.
    pub path: Vec<Frame<'a>>,
    pub order: usize,
}

impl Site<'_> {
    /// The number of frames that hold both.
    pub fn shared_depth(&self, other: &Site) -> usize {
        self.path.iter().zip(&other.path).take_while(|(one, other)| one == other).count()
    }
}

pub struct Sites<'a> {
    /// In the order of the text.
    pub all: Vec<Site<'a>>,
    /// Declarations and assignments.
    writes: HashMap<VariableId, Vec<usize>>,
}

impl<'a> Sites<'a> {
    pub fn of(body: &'a [Stmt]) -> Self {
        let mut sites = Sites { all: Vec::new(), writes: HashMap::new() };
        sites.collect(body, &[]);
        sites
    }

    fn collect(&mut self, body: &'a [Stmt], path: &[Frame<'a>]) {
        for stmt in body {
            let order = self.all.len();
            written_by(stmt)
                .into_iter()
                .for_each(|variable| self.writes.entry(variable).or_default().push(order));
            self.all.push(Site { stmt, path: path.to_vec(), order });
            for (arm, inner) in bodies(stmt).into_iter().enumerate() {
                self.collect(inner, &[path, &[Frame { stmt, arm }]].concat());
            }
        }
    }

    /// The variable's declaration, and then the assignments to it.
    pub fn writes(&self, variable: VariableId) -> impl Iterator<Item = &Site<'a>> {
        self.writes.get(&variable).into_iter().flatten().map(|&order| &self.all[order])
    }

    /// Whether these elements of a variable already have their last value at `site`.
    pub fn is_final(
        &self,
        draft: &Draft,
        variable: VariableId,
        indices: &[Index],
        site: &Site,
    ) -> bool {
        let depth = self.writes(variable).next().map_or(0, |declaration| declaration.path.len());
        self.writes(variable).all(|write| write.order < site.order)
            && self.stays_in_iteration(draft, variable, indices, site, depth)
    }

    /// Whether no other iteration of the loops around `site`, from `depth` inwards, sets these elements.
    pub fn stays_in_iteration(
        &self,
        draft: &Draft,
        variable: VariableId,
        indices: &[Index],
        site: &Site,
        depth: usize,
    ) -> bool {
        let read = singles(indices);
        self.writes(variable).all(|write| {
            let StmtKind::Assign { place, .. } = &write.stmt.kind else { return true };
            let written = access(place).map_or(Vec::new(), |(_, indices)| singles(indices));
            let shared = site.path[..site.shared_depth(write)].iter().skip(depth);
            shared.filter(|frame| is_loop(frame.stmt)).all(|frame| {
                let follows_counter = |index: &Expr| {
                    matches!(frame.stmt.kind, StmtKind::For { .. })
                        && declared_by(frame.stmt)
                            .is_some_and(|id| draft.difference(index, &counter(id)).is_some())
                };
                written.iter().zip(&read).any(|(written, read)| {
                    follows_counter(written) && draft.are_equal(written, read)
                })
            })
        })
    }
}
