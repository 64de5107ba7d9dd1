//! Removing the statements that only computed a prior's location and scale.

use stan_program::{BlockKind, Stmt};

use crate::draft::Draft;
use crate::print::FileEdits;
use crate::sites::{Site, Sites};
use crate::slice::{hidden_term, slice};
use crate::tree::*;

pub fn remove_unused_locals(draft: &Draft, file_edits: &mut FileEdits, prior: &Stmt) {
    let model = draft.program.body(BlockKind::Model);
    let unused = unused_locals(model, prior);
    let sites = Sites::of(model);
    let is_unused = |stmt: &Stmt| {
        let (mut all, mut any) = (true, false);
        stmt.walk(&mut |inner| {
            let written = written_by(inner);
            any |= !written.is_empty();
            all &= !bodies(inner).is_empty()
                || !written.is_empty() && written.iter().all(|variable| unused.contains(variable));
        });
        all && any
    };
    let is_outermost =
        |site: &&Site| is_unused(site.stmt) && !site.path.iter().any(|frame| is_unused(frame.stmt));
    let outermost: Vec<&Site> = sites.all.iter().filter(is_outermost).collect();
    // Text that other variables share, or that is the whole of a body without braces, must stay.
    let is_shared = |site: &&Site| {
        let span = site.stmt.span;
        sites.all.iter().any(|other| {
            other.order < site.order && other.stmt.span.range.end() == span.range.end()
                || other.order > site.order && other.stmt.span == span
        })
    };
    if !outermost.iter().any(is_shared) && hidden_term(draft, model).is_none() {
        outermost.iter().for_each(|site| file_edits.remove(site.stmt.span));
    }
}

/// The variables that the prior's last two arguments need, and nothing else does.
fn unused_locals(model: &[Stmt], prior: &Stmt) -> Variables {
    let none = Variables::new();
    let for_prior = declared_under(&slice(model, &none, &|stmt| stmt.span == prior.span));
    let mut rewritten = model.to_vec();
    change_statements(&mut rewritten, &mut |stmt| {
        if stmt == prior {
            let arguments = children_mut(expressions_mut(stmt).remove(0));
            arguments.into_iter().rev().take(2).for_each(|argument| *argument = integer(0));
        }
    });
    let stays = |stmt: &Stmt| {
        let written = written_by(stmt);
        written.is_empty() || written.iter().any(|variable| !for_prior.contains(variable))
    };
    &for_prior - &declared_under(&slice(&rewritten, &none, &stays))
}
