//! The part of a list of statements that some of them need.

use stan_program::{Stmt, StmtKind};

use crate::draft::Draft;
use crate::tree::{
    Variables, bodies, bodies_mut, expressions, for_each_part, is_loop, variables_in, written_by,
};

/// The simple statements that are `wanted`, whatever sets the variables that they read, and the
/// loops and branches around both. The variables in `given` count as set elsewhere.
pub fn slice(body: &[Stmt], given: &Variables, wanted: &impl Fn(&Stmt) -> bool) -> Vec<Stmt> {
    let (mut needed, mut all) = (Variables::new(), Vec::new());
    body.iter().for_each(|stmt| stmt.walk(&mut |inner| all.push(inner)));
    loop {
        // Going backwards follows a run of definitions in one round.
        for stmt in all.iter().rev().filter(|stmt| bodies(stmt).is_empty()) {
            if wanted(stmt) || written_by(stmt).iter().any(|variable| needed.contains(variable)) {
                needed.extend(reads(stmt, given));
            }
        }
        let sets_needed =
            |stmt: &Stmt| written_by(stmt).iter().any(|variable| needed.contains(variable));
        let mut kept = body.to_vec();
        retain(&mut kept, &|stmt| wanted(stmt) || sets_needed(stmt));
        let known = needed.len();
        for stmt in &kept {
            stmt.walk(&mut |inner| needed.extend(reads(inner, given)));
        }
        if needed.len() == known {
            return kept;
        }
    }
}

/// Keeps the simple statements that pass, and the loops, branches and jumps that govern them.
pub fn retain(body: &mut Vec<Stmt>, passes: &impl Fn(&Stmt) -> bool) {
    body.retain_mut(|stmt| {
        if bodies(stmt).is_empty() {
            return is_jump(stmt) || passes(stmt);
        }
        bodies_mut(stmt).into_iter().for_each(|inner| retain(inner, passes));
        let mut matters = false;
        stmt.walk(&mut |inner| {
            matters |= bodies(inner).is_empty() && !(is_jump(inner) && is_loop(stmt))
        });
        matters
    });
}

fn reads(stmt: &Stmt, given: &Variables) -> Variables {
    expressions(stmt).into_iter().flat_map(variables_in).filter(|id| !given.contains(id)).collect()
}

fn is_jump(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Break | StmtKind::Continue)
}

/// A call of a function that changes `target` behind the statement's back.
pub fn hidden_term<'a>(draft: &Draft, body: &'a [Stmt]) -> Option<(&'a Stmt, String)> {
    let mut found = None;
    for stmt in body {
        for_each_part(stmt, &mut |inner, part| {
            if let Some((name, _)) = draft.program.called(part)
                && part.effect().changes_target()
            {
                found.get_or_insert((inner, name.to_string()));
            }
        });
    }
    found
}
