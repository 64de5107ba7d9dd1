//! `for (x in matrix)`, whose order is not the one in Stan's manual.

use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{StmtKind, Type};

use crate::context::Facts;

pub static MATRIX_LOOP_ORDER: Code = Code {
    name: "matrix-loop-order",
    group: Group::Lint,
    summary: "A `for` loop over a matrix goes row by row.",
    explanation: "Stan's manual says column by column, but CmdStan goes row by row, and so does stan-ls. Where the order matters, write it out:

```stan
for (x in to_vector(m)) print(x);   // column by column
for (x in to_vector(m')) print(x);  // row by row
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    facts.program.walk(&mut |stmt| {
        if let StmtKind::ForEach { container, .. } = &stmt.kind
            && matches!(container.ty, Type::Matrix | Type::ComplexMatrix)
        {
            let message = format!(
                "this loop goes through {} row by row, though Stan's manual says column by column",
                facts.quote(container)
            );
            let hint = Diagnostic::hint(&MATRIX_LOOP_ORDER, container.span, message);
            findings.push(
                hint.with_help("to go column by column, loop over `to_vector` of the matrix"),
            );
        }
    });
}
