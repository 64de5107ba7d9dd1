//! A variable that is neither read nor saved.

use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{BlockKind, Origin};

use crate::context::Facts;

pub static UNUSED_VARIABLE: Code = Code {
    name: "unused-variable",
    group: Group::Lint,
    summary: "A variable is never used.",
    explanation: "Nothing reads the variable, and it is not among the results. It is harmless in itself, but may show
that another name was typed in its place:

```stan
transformed data {
  vector[N] x_centred = x - mean(x);
}
model {
  y ~ normal(alpha + beta * x, sigma);  // was x_centred meant?
}
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    for id in facts.variables().filter(|&id| facts[id].mentions == 0) {
        let variable = &facts.program[id];
        if let Origin::Local | Origin::Block(BlockKind::Data | BlockKind::TransformedData) =
            variable.origin
        {
            let message = format!("`{}` is never used", variable.name);
            findings.push(Diagnostic::hint(&UNUSED_VARIABLE, variable.span, message));
        }
    }
}
