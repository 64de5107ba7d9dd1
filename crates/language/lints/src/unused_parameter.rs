//! A parameter that has no effect on the target.

use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::BlockKind;

use crate::context::Facts;

pub static UNUSED_PARAMETER: Code = Code {
    name: "unused-parameter",
    group: Group::Lint,
    summary: "A parameter never reaches the target.",
    explanation: "Neither a prior nor the likelihood depends on the parameter, so every value is as good as any other.
Without bounds on both sides the posterior is improper, and sampling slows down for all parameters.

```stan
parameters {
  real mu;
  real leftover;  // remove it, or use it in the model block
}
model {
  y ~ normal(mu, 1);
}
```

A value that is only computed from parameters belongs in `transformed parameters` or
`generated quantities`. A bounded parameter that nothing uses is merely uniform, and gets a hint.
A program whose `model` block is empty or absent is taken to reuse earlier draws, and gets neither.",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    if facts.has_no_model() {
        return;
    }
    for declaration in facts.program.declarations(BlockKind::Parameters) {
        let parameter = declaration.variable;
        let usage = &facts[parameter];
        if usage.reaches_target || facts.is_empty(parameter) {
            continue;
        }
        let (name, span) = (facts.name(parameter), facts.program[parameter].span);
        let finding = if !declaration.ty.constraint().is_compact() {
            let message =
                format!("nothing in the model depends on `{name}`, so its posterior is improper");
            Diagnostic::warning(&UNUSED_PARAMETER, span, message)
        } else if usage.mentions == 0 {
            let message =
                format!("nothing in the model depends on `{name}`, so it is merely uniform");
            Diagnostic::hint(&UNUSED_PARAMETER, span, message)
        } else {
            continue;
        };
        findings.push(finding.with_help("use it in the model block, or remove it"));
    }
}
