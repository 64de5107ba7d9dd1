//! The kinds of finding about sizes.

use stan_diagnostics::{Code, Group};

pub static CODES: &[&Code] = &[&SIZE_MISMATCH, &INDEX_OUT_OF_RANGE, &NEGATIVE_SIZE];

pub static SIZE_MISMATCH: Code = Code {
    name: "size-mismatch",
    group: Group::Size,
    summary: "Two containers must have the same size, and do not.",
    explanation: "\
Stan compares sizes only while the model runs, and stops at the first that differ. Operators, \
assignments, functions and vectorised distributions all need their sizes to agree.

```stan
matrix[N, K] X;
vector[N] beta;   // X * beta needs one coefficient for each of the K columns
```

Declare `vector[K] beta` instead.

It is an error where the sizes can never agree, and a warning where they agree only if the data \
happen to make two unrelated sizes equal. If they are always equal, use one name for both, or say \
so in `transformed data` with `if (N != K) reject(\"N must equal K\");`. It is a hint where the program \
suggests that they are made equal, as under a switch in the data.",
};

pub static INDEX_OUT_OF_RANGE: Code = Code {
    name: "index-out-of-range",
    group: Group::Size,
    summary: "An index goes below 1 or past the size of its container.",
    explanation: "\
Stan counts from 1, and stops the model at an index outside the container.

```stan
vector[N] y;
for (n in 1:N) {
  y[n + 1] ~ normal(y[n], 1);   // on the last pass this is y[N + 1]
}
```

End the loop at `N - 1` instead.

It is an error where the index is certain to leave its range, and a warning where it runs to a \
size that has nothing to do with the container's, as in a loop over `1:N` into a `vector[K]`. If \
`N` is never more than `K`, say so: `int<upper=K> N;`. It is a hint where only a declared bound \
takes the index that far.",
};

pub static NEGATIVE_SIZE: Code = Code {
    name: "negative-size",
    group: Group::Size,
    summary: "A container is given a size below 0.",
    explanation: "\
A container may be empty, but its size cannot be negative.

```stan
int lags = 2;
vector[lags - 3] weights;
```

Correct the arithmetic, or write `max(0, lags - 3)` where an empty container is meant.",
};
