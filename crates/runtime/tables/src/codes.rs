//! What reading a table reports.

use stan_diagnostics::{Code, Group};

pub static CODES: &[&Code] =
    &[&TABLE_FORM, &TABLE_COLUMN, &TABLE_CELL, &TABLE_MISSING, &TABLE_LEVELS];

pub static TABLE_FORM: Code = Code {
    name: "table-form",
    group: Group::Data,
    summary: "A file cannot be read as one table with a header.",
    explanation:
        "A table has a row of column names, and below it a row for each observation. A title may
stand above it. A row with more cells than the header usually holds a comma that needs quotes, and a
row of totals must be removed.",
};

pub static TABLE_COLUMN: Code = Code {
    name: "table-column",
    group: Group::Data,
    summary: "It is not clear which columns fill a variable.",
    explanation: r#"A column fills the variable of its name, and `X1`, `X2` and so on fill the matrix `X`. Other
columns can be named in `stan-ls.toml`:

```toml
[data."model.stan"]
columns = { y = "Body mass", X = ["age", "height"] }
```"#,
};

pub static TABLE_CELL: Code = Code {
    name: "table-cell",
    group: Group::Data,
    summary: "A cell is not a number, or could be either of two.",
    explanation: r#"`1,234` is a little over 1 in much of the world, and over a thousand elsewhere. Other cells usually
show which is meant. Where none does, say which mark is the decimal one:

```toml
[data."model.stan"]
decimal = ","
```"#,
};

pub static TABLE_MISSING: Code = Code {
    name: "table-missing",
    group: Group::Data,
    summary: "A column that the model uses has cells without a value.",
    explanation: "Stan has no missing value, and leaving rows out can bias a result, so it is never done unasked.
`--missing drop` leaves out the incomplete rows, and `--missing nan` reads such a cell of a real as NaN,
for a program that tests `is_nan`. A hint then says how many there were.",
};

pub static TABLE_LEVELS: Code = Code {
    name: "table-levels",
    group: Group::Data,
    summary: "The labels in a column cannot be numbered as they stand.",
    explanation: r#"Labels become 1, 2, 3 and so on in sorted order. That would be wrong for an ordered outcome, where
`high` sorts before `low`, or for years with a gap in a random walk. Give every level, in order:

```toml
[data."model.stan"]
levels = { rating = ["low", "medium", "high"], year = [2019, 2020, 2021] }
```"#,
};
