//! Whether a function returns on every path, as Stan judges it.

use stan_program::{ExprKind, Stmt, StmtKind};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Leaves,
    MayBreak,
    GoesOn,
}

pub(super) fn always_leaves(body: &Stmt) -> bool {
    flow(body) == Flow::Leaves
}

fn flow(stmt: &Stmt) -> Flow {
    match &stmt.kind {
        StmtKind::Return(_) | StmtKind::Reject(_) | StmtKind::FatalError(_) => Flow::Leaves,
        StmtKind::Break => Flow::MayBreak,
        StmtKind::Block(body) | StmtKind::Profile { body, .. } => {
            body.iter().map(flow).find(|&flow| flow != Flow::GoesOn).unwrap_or(Flow::GoesOn)
        }
        StmtKind::If { then, otherwise, .. } => {
            match (flow(then), otherwise.as_deref().map_or(Flow::GoesOn, flow)) {
                (Flow::Leaves, Flow::Leaves) => Flow::Leaves,
                (Flow::MayBreak, _) | (_, Flow::MayBreak) => Flow::MayBreak,
                _ => Flow::GoesOn,
            }
        }
        StmtKind::While { body, .. }
        | StmtKind::For { body, .. }
        | StmtKind::ForEach { body, .. } => {
            let is_endless = matches!(&stmt.kind, StmtKind::While { condition, .. }
                if matches!(condition.kind, ExprKind::Int(1..)));
            // Stan takes it on trust that a loop runs at least once.
            match flow(body) {
                Flow::Leaves => Flow::Leaves,
                Flow::GoesOn if is_endless => Flow::Leaves,
                _ => Flow::GoesOn,
            }
        }
        _ => Flow::GoesOn,
    }
}
