//! Findings about what Stan has removed or deprecated.

use stan_diagnostics::{Code, Group};

pub static OLD_FUNCTION: Code = Code {
    name: "old-function",
    group: Group::Removed,
    summary: "A function has a name or a form that Stan has removed.",
    explanation: "Stan 2.33 removed the `_log` suffixes of probability functions, the comma \
after the first argument of a `_cdf`, and `fabs`, `if_else`, `multiply_log`, \
`binomial_coefficient_log` and `cov_exp_quad`.

```stan
normal_log(y, mu, sigma)    // old
normal_lpdf(y | mu, sigma)  // current
```",
};

pub static OLD_TARGET: Code = Code {
    name: "old-target",
    group: Group::Removed,
    summary: "The log density is reached by `increment_log_prob`, `get_lp` or `lp__`.",
    explanation: "Add to it with `target +=`, and read it with `target()`.

```stan
increment_log_prob(-x);  // old
target += -x;            // current
```",
};

pub static OLD_CONDITION: Code = Code {
    name: "old-condition",
    group: Group::Removed,
    summary: "A `real` is used as a condition.",
    explanation: "Before Stan 2.34, any real but 0 counted as true in `if`, `while`, `!`, `&&` \
and `||`.

```stan
if (x)       // old
if (x != 0)  // current
```",
};

pub static OLD_NESTED_INDEX: Code = Code {
    name: "old-nested-index",
    group: Group::Removed,
    summary: "The left side of an assignment indexes the result of a range.",
    explanation: "Before Stan 2.33, the two pairs of brackets were joined there, which is not \
what they mean anywhere else.

```stan
a[:][1] = b;  // old
a[:, 1] = b;  // current
```",
};

pub static OLD_NAME: Code = Code {
    name: "old-name",
    group: Group::Removed,
    summary: "A name has since become a reserved word.",
    explanation:
        "`array`, `lower`, `upper`, `offset` and `multiplier` have been reserved since Stan \
2.33, and `jacobian` since 2.38. A variable of `data` needs its new name in the data file too.

```stan
vector[N] offset;      // old
vector[N] log_effort;  // current
```",
};

pub static DEPRECATED: Code = Code {
    name: "deprecated",
    group: Group::Lint,
    summary: "Stan still accepts this, and plans to remove it.",
    explanation: "The `integrate_ode` and `algebra_solver` functions, `lkj_cov`, `_lp` functions \
in `transformed parameters`, and declaring a function before its definition all have successors.

```stan
algebra_solver(f, guess, theta, x_r, x_i)  // deprecated
solve_powell(f, guess, theta, x_r, x_i)    // current
```",
};
