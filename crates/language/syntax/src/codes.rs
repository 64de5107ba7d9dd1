//! The kinds of finding that need no types.

use stan_diagnostics::{Code, Diagnostic, Group, Span};

use crate::MAX_ERRORS;

pub static CODES: &[&Code] = &[
    &UNEXPECTED_TOKEN,
    &MISSING_SEMICOLON,
    &UNBALANCED_BRACE,
    &UNCLOSED,
    &INVALID_CHARACTER,
    &BLOCK_STRUCTURE,
    &INVALID_DECLARATION,
    &INCLUDE_NOT_FOUND,
    &INCLUDE_CYCLE,
    &SOURCE_LIMIT,
    &OLD_COMMENT,
    &OLD_ASSIGNMENT,
    &OLD_ARRAY,
];

pub static UNEXPECTED_TOKEN: Code = Code {
    name: "unexpected-token",
    group: Group::Syntax,
    summary: "The text does not follow Stan's grammar.",
    explanation: "The message says what could stand at this place. The cause is often just before \
it: a comma, a bracket or an operator that is missing.

```stan
y ~ normal(mu sigma);   // wrong
y ~ normal(mu, sigma);  // right
```",
};

pub static MISSING_SEMICOLON: Code = Code {
    name: "missing-semicolon",
    group: Group::Syntax,
    summary: "A declaration or statement does not end with `;`.",
    explanation: "Unlike in R, the end of a line means nothing in Stan.

```stan
real mu   // wrong
real mu;  // right
```",
};

pub static UNBALANCED_BRACE: Code = Code {
    name: "unbalanced-brace",
    group: Group::Syntax,
    summary: "A `{` has no `}`, or a `}` has no `{`.",
    explanation: "The mistake only shows where the braces run out, which may be far below its \
cause. The indentation usually tells which one is unpaired.

```stan
model {
  for (n in 1:N) {
    y[n] ~ normal(mu, 1);
  // the loop's } belongs here
}
```",
};

pub static UNCLOSED: Code = Code {
    name: "unclosed-text",
    group: Group::Syntax,
    summary: "Quoted text or a `/*` comment does not end.",
    explanation: "Text ends with `\"` on the same line, and a `/*` comment with `*/`.

```stan
print(\"mu is , mu);   // wrong
print(\"mu is \", mu);  // right
```",
};

pub static INVALID_CHARACTER: Code = Code {
    name: "invalid-character",
    group: Group::Syntax,
    summary: "A character or an operator is not part of Stan.",
    explanation: "Outside comments and quoted text, Stan takes plain keyboard characters only. \
Code copied from a paper often has typeset minus signs, tildes and quotes that look right and are \
not. R's `%*%` and its dots in names are not Stan either.

```stan
mu = X %*% beta.hat;  // wrong
mu = X * beta_hat;    // right
```",
};

pub static BLOCK_STRUCTURE: Code = Code {
    name: "block-structure",
    group: Group::Syntax,
    summary: "A block is unknown, repeated or out of order, or holds something that it cannot.",
    explanation:
        "Everything in a program is inside a block. Each block is optional, and they come \
in this order. `data` and `parameters` hold only declarations.

```stan
functions { }
data { }
transformed data { }
parameters { }
transformed parameters { }
model { }
generated quantities { }
```",
};

pub static INVALID_DECLARATION: Code = Code {
    name: "invalid-declaration",
    group: Group::Syntax,
    summary: "A declaration has a form that Stan does not allow in its place.",
    explanation: "A declaration gives any array sizes, the type, its bounds, its sizes and the \
name, in that order. Local variables, which include all those of `model`, have no constraints. A \
function's arguments have neither constraints nor sizes.

```stan
vector[K]<lower=0> tau;           // wrong
array[J] vector<lower=0>[K] tau;  // right
```",
};

pub static INCLUDE_NOT_FOUND: Code = Code {
    name: "include-not-found",
    group: Group::Syntax,
    summary: "The file that an `#include` names cannot be read.",
    explanation: "The file is looked for beside the program, and then in each include path. That \
holds for an `#include` inside an included file too. Correct the name, or add its folder with \
`--include-path`.

```stan
#include parts/priors.stan
```",
};

pub static INCLUDE_CYCLE: Code = Code {
    name: "include-cycle",
    group: Group::Syntax,
    summary: "A file includes itself, directly or through others.",
    explanation: "An `#include` stands for the text of its file, so such a program would never \
end. If `a.stan` and `b.stan` need each other, include both from the program and neither from the \
other.",
};

pub static SOURCE_LIMIT: Code = Code {
    name: "source-limit",
    group: Group::Syntax,
    summary: "The program is too large or too deeply nested to check.",
    explanation: "The limits are far above what people write, and the message names the one that \
was passed. For generated code, move numbers into the data file and replace repeated terms with a \
loop or a vector.

```stan
mu = x1 * b1 + x2 * b2 + x3 * b3;  // grows with the data
mu = X * b;                        // does not
```",
};

pub static OLD_COMMENT: Code = Code {
    name: "old-comment",
    group: Group::Removed,
    summary: "A comment starts with `#`.",
    explanation: "Since Stan 2.33, `#` only starts an `#include`.

```stan
# old
// current
```",
};

pub static OLD_ASSIGNMENT: Code = Code {
    name: "old-assignment",
    group: Group::Removed,
    summary: "An assignment uses `<-`.",
    explanation: "Since Stan 2.33, only `=` assigns.

```stan
mu <- a + b * x;  // old
mu = a + b * x;   // current
```",
};

pub static OLD_ARRAY: Code = Code {
    name: "old-array",
    group: Group::Removed,
    summary: "An array is declared without the `array` keyword.",
    explanation: "Since Stan 2.33, an array's sizes come first. The same holds in a function's \
signature, where `real[,]` has become `array[,] real`.

```stan
int<lower=0> y[N, J];        // old
array[N, J] int<lower=0> y;  // current
```",
};

/// Stands in the place of the first error that is not reported.
pub fn too_many_errors(span: Span) -> Diagnostic {
    let message = format!("checking stops here, at the limit of {MAX_ERRORS} errors");
    Diagnostic::error(&SOURCE_LIMIT, span, message)
}
