//! The functions behind Stan's operators.

use crate::Trait::*;
use crate::entry::{Entry, Family, Section, entry, section};

const INTEGERS: &[&str] = &["int $1, int $2 -> int"];
const COMPARISON: &[&str] = &["int|real $1, int|real $2 -> int"];
const SCALARS: &[&str] = &["real $1, real $2 -> real; complex too"];
const SCALING: &[&str] =
    &["T $1, real $2 -> T; T = dense; complex too", "real $1, T $2 -> T; T = dense; complex too"];

static SCALED: Family = Family::new(&[INTEGERS, SCALARS, SCALING]);
static ELEMENTWISE: Family =
    Family::new(&[INTEGERS, SCALARS, &["T $1, T $2 -> T; T = dense; complex too"], SCALING]);
static ORDER: Family = Family::new(&[COMPARISON]);
static EQUALITY: Family = Family::new(&[COMPARISON, &["complex $1, real|complex $2 -> int"]]);

pub static SECTIONS: &[Section<Entry>] = &[
    section(
        "matrix_operations#matrix-arithmetic-operators",
        &[
            ELEMENTWISE.entry("add", "x y", "The sum `x + y`.").is(&[Elementwise]),
            ELEMENTWISE.entry("subtract", "x y", "The difference `x - y`.").is(&[Elementwise]),
            SCALED
                .entry(
                    "multiply",
                    "x y",
                    "The product `x * y`; between containers, the matrix product.",
                )
                .and(&[
                    "matrix[m, n] x, vector[n] y -> vector[m]; complex too",
                    "matrix[m, n] x, matrix[n, p] y -> matrix[m, p]; complex too",
                    "row_vector[n] x, vector[n] y -> real; complex too",
                    "row_vector[m] x, matrix[m, n] y -> row_vector[n]; complex too",
                    "vector[m] x, row_vector[n] y -> matrix[m, n]; complex too",
                ]),
            SCALED
                .entry(
                    "divide",
                    "x y",
                    "The quotient `x / y`; between integers it drops the remainder.",
                )
                .is(&[Elementwise]),
            entry("minus", "The negation `-x`.", &["array[...] T x -> array[...] T; T = any"])
                .is(&[Elementwise]),
            entry("plus", "`+x`, which is `x` itself.", &["T x -> T; T = int|real|complex|dense"])
                .is(&[Elementwise]),
        ],
    ),
    section(
        "matrix_operations#elementwise-functions",
        &[
            ELEMENTWISE
                .entry("elt_multiply", "x y", "The product `x .* y`, element by element.")
                .is(&[Elementwise]),
            ELEMENTWISE
                .entry("elt_divide", "x y", "The quotient `x ./ y`, element by element.")
                .is(&[Elementwise]),
        ],
    ),
    section(
        "matrix_operations#transposition-operator",
        &[entry(
            "transpose",
            "`x'`, with rows and columns exchanged.",
            &[
                "matrix[m, n] x -> matrix[n, m]; complex too",
                "vector[n] x -> row_vector[n]; complex too",
                "row_vector[n] x -> vector[n]; complex too",
            ],
        )
        .is(&[KeepsElements])],
    ),
    section(
        "integer-valued_basic_functions#int-arithmetic",
        &[entry(
            "modulus",
            "The remainder `x % y`, with the sign of `x`.",
            &["int x, int y -> int"],
        )],
    ),
    section(
        "real-valued_basic_functions#logical-functions",
        &[
            ORDER.entry("logical_lt", "x y", "1 if `x < y`, else 0.").is(&[Discontinuous]),
            ORDER.entry("logical_lte", "x y", "1 if `x <= y`, else 0.").is(&[Discontinuous]),
            ORDER.entry("logical_gt", "x y", "1 if `x > y`, else 0.").is(&[Discontinuous]),
            ORDER.entry("logical_gte", "x y", "1 if `x >= y`, else 0.").is(&[Discontinuous]),
            EQUALITY.entry("logical_eq", "x y", "1 if `x == y`, else 0.").is(&[Discontinuous]),
            EQUALITY.entry("logical_neq", "x y", "1 if `x != y`, else 0.").is(&[Discontinuous]),
            entry("logical_and", "`x && y`: 1 if neither is 0, else 0.", &["int x, int y -> int"])
                .is(&[Discontinuous]),
            entry("logical_or", "`x || y`: 0 if both are 0, else 1.", &["int x, int y -> int"])
                .is(&[Discontinuous]),
            entry("logical_negation", "`!x`: 1 if `x` is 0, else 0.", &["int x -> int"])
                .is(&[Discontinuous]),
        ],
    ),
];
