//! Findings about values and statements.

use stan_diagnostics::{Code, Group};

pub static TYPE_MISMATCH: Code = Code {
    name: "type-mismatch",
    group: Group::Type,
    summary: "A value does not have the type that its place needs.",
    explanation: "An `int` may stand for a `real`, but not the reverse, and an array is not a \
vector. Sizes, loop bounds and conditions are integers.

```stan
array[N] real x;
vector[N] v = x;             // wrong
vector[N] v = to_vector(x);  // right
```",
};

pub static INVALID_OPERANDS: Code = Code {
    name: "invalid-operands",
    group: Group::Type,
    summary: "An operator does not work on these types.",
    explanation: "`*` and `/` follow the rules of matrix algebra, while `.*` and `./` work \
element by element. Arrays have no arithmetic.

```stan
vector[N] c = a * b;   // wrong
vector[N] c = a .* b;  // right
```",
};

pub static INVALID_INDEX: Code = Code {
    name: "invalid-index",
    group: Group::Type,
    summary: "An index is not an integer, or there are too many.",
    explanation: "An index is an `int`, an array of them, or a range. A vector takes one, a \
matrix two, and each array dimension one more.

```stan
vector[N] group;     // cannot index
array[N] int group;  // can
```",
};

pub static INVALID_ASSIGNMENT: Code = Code {
    name: "invalid-assignment",
    group: Group::Type,
    summary: "The left side of an assignment cannot be changed.",
    explanation: "A variable is assigned only in the block that declares it. Data, parameters, a \
function's arguments and a loop's variable are never assigned.

```stan
logit(p) = a + b * x;      // wrong
p = inv_logit(a + b * x);  // right
```",
};

pub static INVALID_SIZE: Code = Code {
    name: "invalid-size",
    group: Group::Type,
    summary: "The size of a block's variable is not fixed by the data.",
    explanation: "Every draw has the same columns, so such a size can use only `data` and \
`transformed data`. A local variable's size can be any integer.

```stan
generated quantities {
  int n = poisson_rng(3);
  vector[n] v;  // wrong; right inside another { }
}
```",
};

pub static INVALID_BOUND: Code = Code {
    name: "invalid-bound",
    group: Group::Type,
    summary: "A bound, offset or multiplier has the wrong type.",
    explanation: "It is one number, or has exactly the type of the variable. The bounds of an \
integer are integers.

```stan
int<lower=0.5> n;  // wrong
int<lower=1> n;    // right
```",
};

pub static INVALID_TRUNCATION: Code = Code {
    name: "invalid-truncation",
    group: Group::Type,
    summary: "A distribution cannot be truncated in this way.",
    explanation: "Truncation needs the distribution's `_lcdf` and `_lccdf` functions, and bounds \
that are single numbers: integers, if the distribution is discrete.

```stan
n ~ poisson(mu) T[0.5, ];  // wrong
n ~ poisson(mu) T[1, ];    // right
```",
};

pub static INTEGER_PARAMETER: Code = Code {
    name: "integer-parameter",
    group: Group::Type,
    summary: "A parameter is an integer.",
    explanation: "Stan's sampler follows the slope of the density, which an integer does not \
have. Sum the likelihood over the integer's values instead: the other parameters keep the same \
posterior, and mix better than in BUGS or JAGS. `stan-ls run` does so by itself, and \
`stan-ls marginalize` writes the sum for Stan.

```stan
// In place of z ~ bernoulli(psi); y ~ bernoulli(z * p);
target += log_mix(psi, bernoulli_lpmf(y | p), bernoulli_lpmf(y | 0));
```",
};

pub static INTEGER_TRANSFORMED_PARAMETER: Code = Code {
    name: "integer-transformed-parameter",
    group: Group::Type,
    summary: "A transformed parameter is an integer.",
    explanation: "Transformed parameters are continuous. An integer that only helps to compute \
them can be a local variable.

```stan
transformed parameters {
  vector[N] mu;
  {
    int next = 1;
  }
}
```",
};

pub static INTEGER_TOO_LARGE: Code = Code {
    name: "integer-too-large",
    group: Group::Type,
    summary: "An integer is too large for Stan.",
    explanation: "Integers have 32 bits, and so go up to 2147483647.

```stan
real big = 10000000000;  // wrong
real big = 1e10;         // right
```",
};

pub static WRONG_BLOCK: Code = Code {
    name: "wrong-block",
    group: Group::Type,
    summary: "A statement or function is used in a block that does not allow it.",
    explanation: "`~`, `target +=` and `_lupdf` belong in `model`; `_rng` in `generated \
quantities` and `transformed data`; `jacobian +=` in `transformed parameters`. A function may \
use one if its own name ends in `_lp`, `_rng` or `_jacobian`, or for `_lupdf`, in `_lpdf` or \
`_lpmf`.

```stan
generated quantities {
  real y_new = normal_rng(mu, sigma);  // and not y_new ~ normal(mu, sigma)
}
```",
};

pub static OUTSIDE_LOOP: Code = Code {
    name: "outside-loop",
    group: Group::Type,
    summary: "`break` or `continue` is not in a loop.",
    explanation: "They leave a `for` or `while` loop, or go on to its next turn. To leave a \
function, use `return`.

```stan
for (n in 1:N) {
  if (y[n] < 0) continue;
}
```",
};

pub static UNUSED_VALUE: Code = Code {
    name: "unused-value",
    group: Group::Type,
    summary: "A statement computes a value and does nothing with it.",
    explanation: "Only the call of a `void` function is a statement by itself.

```stan
normal_lpdf(y | mu, sigma);            // wrong
target += normal_lpdf(y | mu, sigma);  // right
```",
};
