//! Findings about names and functions.

use stan_diagnostics::{Code, Group};

pub static UNKNOWN_VARIABLE: Code = Code {
    name: "unknown-variable",
    group: Group::Type,
    summary: "A name is used where no variable of that name is known.",
    explanation: "Every variable is declared with its type, above its first use. One that is \
declared inside braces, or in `model`, ends with them. A name is reported at its first use only.

```stan
mu = a + b * x;            // wrong
vector[N] mu = a + b * x;  // right
```",
};

pub static UNKNOWN_FUNCTION: Code = Code {
    name: "unknown-function",
    group: Group::Type,
    summary: "A function or distribution is neither Stan's nor the program's.",
    explanation: "Stan's names differ from those of R, BUGS and JAGS, and so do some of the \
parameters: `normal` takes a standard deviation, not a precision.

```stan
y ~ dnorm(mu, tau);             // wrong
y ~ normal(mu, inv_sqrt(tau));  // right
```",
};

pub static DUPLICATE_NAME: Code = Code {
    name: "duplicate-name",
    group: Group::Type,
    summary: "A name is declared twice.",
    explanation: "A variable cannot have the name of another that is still known, even in an \
inner block. Functions may share a name only if the types of their arguments differ.

```stan
int n;
for (n in 1:N) { }  // wrong: the loop declares n itself
```",
};

pub static RESERVED_NAME: Code = Code {
    name: "reserved-name",
    group: Group::Type,
    summary: "A variable or function has a name that Stan keeps for itself.",
    explanation: "The words of the language are reserved, along with a few more such as `var` \
and `true`, and all names that end in `__`.

```stan
real var;         // wrong
real variance_y;  // right
```",
};

pub static UNDEFINED_FUNCTION: Code = Code {
    name: "undefined-function",
    group: Group::Type,
    summary: "A function has a signature but no body.",
    explanation: "Stan accepts that only for a function written in C++. Check such a program \
with `--allow-undefined`.

```stan
real twice(real x);                   // wrong
real twice(real x) { return 2 * x; }  // right
```",
};

pub static INVALID_DENSITY: Code = Code {
    name: "invalid-density",
    group: Group::Type,
    summary: "A probability function has the wrong outcome or result.",
    explanation: "A function that ends in `_lpdf` takes a real outcome first, and one in `_lpmf` \
an integer outcome. Both return one `real`, as do those in `_cdf`, `_lcdf` and `_lccdf`.

```stan
real count_lpdf(int n, real mu)  // wrong
real count_lpmf(int n, real mu)  // right
```",
};

pub static INVALID_RETURN: Code = Code {
    name: "invalid-return",
    group: Group::Type,
    summary: "A function does not return what it promises.",
    explanation: "Every path through a function must end in a `return` of its result's type, or \
in `reject` or `fatal_error`.

```stan
real positive_part(real x) {
  if (x > 0) return x;
  return 0;  // needed for the other case
}
```",
};

pub static INVALID_FUNCTION_USE: Code = Code {
    name: "invalid-function-use",
    group: Group::Type,
    summary: "A function stands where a value is needed, or a variable hides it.",
    explanation: "A function's name is a value only as the argument of a solver or another \
built-in that calls it. A `void` function gives no value at all.

```stan
real y = twice;     // wrong
real y = twice(x);  // right
```",
};

pub static NO_OVERLOAD: Code = Code {
    name: "no-overload",
    group: Group::Type,
    summary: "A function does not take arguments of these types.",
    explanation: "Stan converts an `int` to a `real` by itself, and little else: arrays, vectors \
and row vectors are all different. The message lists the nearest signatures. In those, `reals` \
means a `real`, a vector, a row vector or an array of reals.

```stan
int pick;
pick ~ multinomial(theta);  // wrong
pick ~ categorical(theta);  // right
```",
};

pub static AMBIGUOUS_CALL: Code = Code {
    name: "ambiguous-call",
    group: Group::Type,
    summary: "Several functions of one name fit a call equally well.",
    explanation: "Stan takes the version that needs the fewest conversions, and will not choose \
between two that tie.

```stan
// With both f(int a, real b) and f(real a, int b):
f(1, 2)    // wrong
f(1, 2.0)  // right
```",
};

pub static DATA_ONLY: Code = Code {
    name: "data-only",
    group: Group::Type,
    summary: "An argument must be data, and may depend on parameters.",
    explanation: "Stan takes no derivative through such an argument. It judges by where a \
variable is declared, not by its value: real variables of `model`, of `transformed parameters` \
and of functions count as parameters.

```stan
transformed data {
  real tolerance = 1e-6;  // here, and not in `model`
}
```",
};

pub static INVALID_CALLBACK: Code = Code {
    name: "invalid-callback",
    group: Group::Type,
    summary: "A solver or `reduce_sum` cannot call the function that it is given.",
    explanation: "The function takes first what the built-in supplies, and then the extra \
arguments of the call, in order.

```stan
vector decay(real t, vector y, real rate) { return -rate * y; }
// is called by
ode_rk45(decay, y0, 0, times, rate)
```",
};

pub static VERTICAL_BAR: Code = Code {
    name: "vertical-bar",
    group: Group::Type,
    summary: "A `|` is missing from a probability function, or stands in another.",
    explanation: "In functions that end in `_lpdf`, `_lpmf`, `_cdf`, `_lcdf` and `_lccdf`, a `|` \
separates the outcome from the parameters.

```stan
normal_lpdf(y, mu, sigma)   // wrong
normal_lpdf(y | mu, sigma)  // right
```",
};
