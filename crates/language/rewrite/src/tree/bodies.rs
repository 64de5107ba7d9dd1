//! The lists of statements directly inside a statement.

use stan_program::{Stmt, StmtKind};

/// Serves shared and mutable borrows alike. `$list` gives the statements of a loop's or an arm's body.
macro_rules! lists {
    ($kind:expr, $list:ident) => {
        match $kind {
            StmtKind::If { then, otherwise, .. } => {
                std::iter::once(then).chain(otherwise).map(|arm| $list(arm)).collect()
            }
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::ForEach { body, .. } => vec![$list(body)],
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => vec![body],
            _ => Vec::new(),
        }
    };
}

pub fn bodies(stmt: &Stmt) -> Vec<&[Stmt]> {
    fn list(body: &Stmt) -> &[Stmt] {
        if let StmtKind::Block(list) = &body.kind { list } else { std::slice::from_ref(body) }
    }
    lists!(&stmt.kind, list)
}

/// It puts braces around a body that has none.
pub fn bodies_mut(stmt: &mut Stmt) -> Vec<&mut Vec<Stmt>> {
    fn braced(body: &mut Stmt) -> &mut Vec<Stmt> {
        if !matches!(body.kind, StmtKind::Block(_)) {
            let kind = std::mem::replace(&mut body.kind, StmtKind::Empty);
            body.kind = StmtKind::Block(vec![Stmt { kind, span: body.span }]);
        }
        let StmtKind::Block(list) = &mut body.kind else {
            unreachable!("it has just become a block")
        };
        list
    }
    lists!(&mut stmt.kind, braced)
}
