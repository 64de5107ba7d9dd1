//! The ways in which a function of scalars applies to each element of containers.

use crate::entry::Family;

const EACH: &[&str] = &["array[...] T $1 -> array[...] real(T); T = int|real|dense"];
const ON_ANY: &str = "T $1 -> T; T = a number|any container of numbers";
const ON_ANY_PAIR: &str =
    "T $1, T $2 -> T; T = a number|any container, and a number may be paired with a container";
const SHOWN_INT_REAL: &[&str] =
    &["int $1, real $2 -> real", "ints $1, T $2 -> T; T = any container of reals"];
const SHOWN_REAL_INT: &[&str] =
    &["real $1, int $2 -> real", "T $1, ints $2 -> T; T = any container of reals"];

const NUMBER_PAIRS: &[&str] = &[
    "int|real $1, array[...] T $2 -> array[...] real; T = int|real; depth 8",
    "int|real $1, array[...] T $2 -> array[...] T; T = dense",
    "array[...] T $1, int|real|array[...] T $2 -> array[...] T; T = dense",
    "array[size, ...] T $1, int|real|array[size, ...] T $2 -> array[size, ...] real; T = int|real",
];

const REAL_INT_PAIRS: &[&str] = &[
    "array[...] real $1, int $2 -> array[...] real; depth 8",
    "real $1, array[size, ...] int $2 -> array[size, ...] real; depth 6",
    "array[size, ...] real $1, array[size, ...] int $2 -> array[size, ...] real",
    "array[...] T[size] $1, int|array[..., size] int $2 -> array[...] T[size]; T = vector|row_vector",
    "array[...] matrix[rows, cols] $1, int|array[..., rows, cols] int $2 -> array[...] matrix[rows, cols]",
];

const INT_PAIRS: &[&str] = &[
    "int $1, array[...] int $2 -> array[...] int",
    "array[size, ...] int $1, int|array[size, ...] int $2 -> array[size, ...] int; depth 6",
];

pub static UNARY: Family = Family::elementwise(&[EACH], &[ON_ANY]);

pub static UNARY_OR_COMPLEX: Family =
    Family::elementwise(&[EACH, &["complex $1 -> complex"]], &[ON_ANY, "complex $1 -> complex"]);

pub static BINARY: Family = Family::elementwise(&[NUMBER_PAIRS], &[ON_ANY_PAIR]);

pub static REAL_BINARY: Family = Family::elementwise(
    &[&[
        "real $1, array[...] real $2 -> array[...] real; depth 8",
        "real $1, array[...] T $2 -> array[...] T; T = dense",
        "array[...] T $1, real|array[...] T $2 -> array[...] T; T = dense",
        "array[size, ...] real $1, real|array[size, ...] real $2 -> array[size, ...] real",
    ]],
    &[ON_ANY_PAIR],
);

pub static POWER: Family = Family::elementwise(
    &[
        NUMBER_PAIRS,
        &[
            "complex $1, array[...] complex $2 -> array[...] complex; depth 8",
            "complex $1, array[...] complex(T) $2 -> array[...] complex(T); T = dense",
            "array[...] complex(T) $1, complex|array[...] complex(T) $2 -> array[...] complex(T); T = dense",
            "array[size, ...] complex $1, complex|array[size, ...] complex $2 -> array[size, ...] complex",
        ],
    ],
    &[ON_ANY_PAIR, "complex $1, complex $2 -> complex"],
);

pub static REALS_TO_COMPLEX: Family = Family::elementwise(
    &[&[
        "real $1, array[...] real $2 -> array[...] complex; depth 8",
        "real $1, array[...] T $2 -> array[...] complex(T); T = dense",
        "array[...] T $1, real|array[...] T $2 -> array[...] complex(T); T = dense",
        "array[size, ...] real $1, real|array[size, ...] real $2 -> array[size, ...] complex",
    ]],
    &[
        "T $1, T $2 -> complex(T); T = a real|any container, and a real may be paired with a container",
    ],
);

pub static INT_REAL: Family = Family::elementwise(
    &[&[
        "int $1, array[...] real $2 -> array[...] real; depth 8",
        "array[size, ...] int $1, real $2 -> array[size, ...] real; depth 6",
        "array[size, ...] int $1, array[size, ...] real $2 -> array[size, ...] real",
        "int|array[..., size] int $1, array[...] T[size] $2 -> array[...] T[size]; T = vector|row_vector",
        "int|array[..., rows, cols] int $1, array[...] matrix[rows, cols] $2 -> array[...] matrix[rows, cols]",
    ]],
    SHOWN_INT_REAL,
);

pub static REAL_INT: Family = Family::elementwise(&[REAL_INT_PAIRS], SHOWN_REAL_INT);

pub static NUMBER_INT: Family = Family::elementwise(
    &[REAL_INT_PAIRS, INT_PAIRS],
    &[
        "real $1, int $2 -> real",
        "int $1, int $2 -> int",
        "T $1, ints $2 -> T; T = any container of reals",
    ],
);

pub static INT_INT: Family = Family::elementwise(&[INT_PAIRS], &["ints $1, ints $2 -> ints"]);
