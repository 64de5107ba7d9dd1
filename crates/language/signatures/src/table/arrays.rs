//! Reductions, sizes, sorting and conversions of containers.

use crate::Trait::*;
use crate::entry::{Entry, Section, entry, section};

const STATISTIC: &[&str] = &["array[_] real|dense x -> real"];
const EXTREME: &[&str] = &[STATISTIC[0], "array[_] int x -> int", "int x, int y -> int"];
const TOTAL: &[&str] = &["array[_] real|dense x -> real; complex too", "array[_] int x -> int"];
const NORM: &[&str] = &["array[_] real|vector|row_vector x -> real"];
const DISTANCE: &str = "vector[n]|row_vector[n] x, vector[n]|row_vector[n] y -> real";
const SORTED: &[&str] =
    &["T v -> T; T = vector|row_vector", "array[n] T v -> array[n] T; T = int|real"];
const SORTING: &[&str] = &["array[n] int|array[n] real|vector[n]|row_vector[n] v -> array[n] int"];
const END: &[&str] = &[
    "T[m] v, int n -> T[n]; T = vector|row_vector; complex too; needs n <= m",
    "array[m, ...] T v, int n -> array[n, ...] T; T = any; depth 2; needs n <= m",
];

pub static SECTIONS: &[Section<Entry>] = &[
    section(
        "array_operations#array-reductions",
        &[
            entry("min", "The smallest element, or the smaller of two integers.", EXTREME).is(&[TreatsIntsAsReals]),
            entry("max", "The largest element, or the larger of two integers.", EXTREME).is(&[TreatsIntsAsReals]),
            entry("sum", "The sum of the elements.", TOTAL).is(&[TreatsIntsAsReals, AddsUp]),
            entry("prod", "The product of the elements.", TOTAL),
            entry("mean", "The average of the elements.", STATISTIC),
            entry(
                "variance",
                "The sample variance of the elements, dividing by one less than their number.",
                STATISTIC,
            ),
            entry("sd", "The sample standard deviation of the elements.", STATISTIC),
            entry("norm1", "The sum of the elements' absolute values.", NORM),
            entry("norm2", "The Euclidean length.", NORM),
            entry("distance", "The Euclidean distance between two vectors.", &[DISTANCE]),
            entry(
                "squared_distance",
                "The sum of squared differences.",
                &[DISTANCE, "real x, real y -> real"],
            ),
            entry(
                "quantile",
                "The sample quantile at each probability `p`, as R gives by default.",
                &[
                    "data array[_] real|vector|row_vector x, data real p -> real",
                    "data array[_] real|vector|row_vector x, data array[n] real p -> array[n] real",
                ],
            ),
        ],
    ),
    section(
        "array_operations#array-size-and-dimension-function",
        &[
            entry(
                "dims",
                "All the sizes of `x`, outermost first.",
                &[
                    "array[...] T x -> array[_] int; T = int|real|complex|dense; depth 8",
                    "array[_, ...] complex(T) x -> array[_] int; T = dense",
                ],
            ).is(&[ReadsSizes]),
            entry(
                "num_elements",
                "The number of scalars in `x`, over all its dimensions.",
                &[
                    "array[...] T x -> int; T = dense; depth 9; complex too",
                    "array[_, ...] T x -> int; T = int|real|complex; depth 8",
                ],
            ).is(&[ReadsSizes]),
            entry(
                "size",
                "The length of an array's first dimension, or the number of elements of anything else.",
                &["array[...] T x -> int; T = any"],
            ).is(&[ReadsSizes]),
        ],
    ),
    section(
        "array_operations#array-broadcasting",
        &[entry(
            "rep_array",
            "An array filled with copies of `x`.",
            &[
                "array[...] T x, int n -> array[n, ...] T; T = any; depth 2",
                "array[...] T x, int m, int n -> array[m, n, ...] T; T = any; depth 2",
                "array[...] T x, int k, int m, int n -> array[k, m, n, ...] T; T = any; depth 2",
            ],
        ).is(&[KeepsElements, Repeats])],
    ),
    section(
        "array_operations#array-concatenation",
        &[entry(
            "append_array",
            "The elements of `x`, then those of `y`.",
            &["array[m, ...] T x, array[n, ...] T y -> array[m + n, ...] T; T = any; depth 6"],
        )],
    ),
    section(
        "array_operations#sorting-functions",
        &[
            entry("sort_asc", "The elements from smallest to largest.", SORTED).is(&[KeepsElements]),
            entry("sort_desc", "The elements from largest to smallest.", SORTED).is(&[KeepsElements]),
            entry(
                "sort_indices_asc",
                "The indices that put `v` in order from smallest to largest.",
                SORTING,
            ).is(&[GivesPositions]),
            entry(
                "sort_indices_desc",
                "The indices that put `v` in order from largest to smallest.",
                SORTING,
            ).is(&[GivesPositions]),
            entry(
                "rank",
                "The number of elements that are less than `v[s]`.",
                &[
                    "array[n] int|array[n] real|vector[n]|row_vector[n] v, int s -> int; needs 1 <= s, s <= n",
                ],
            ),
        ],
    ),
    section(
        "array_operations#reversing-functions",
        &[entry(
            "reverse",
            "The elements from last to first.",
            &[
                "T v -> T; T = vector|row_vector; complex too",
                "array[n, ...] T v -> array[n, ...] T; T = any; depth 6",
            ],
        ).is(&[Sequential, KeepsElements, TreatsIntsAsReals])],
    ),
    section(
        "matrix_operations#slicing-and-blocking-functions",
        &[
            entry("head", "The first `n` elements.", END).is(&[KeepsElements, Slices, TreatsIntsAsReals]),
            entry("tail", "The last `n` elements.", END).is(&[KeepsElements, Slices, TreatsIntsAsReals]),
            entry(
                "segment",
                "`n` elements, starting at the `i`th.",
                &[
                    "T[m] v, int i, int n -> T[n]; T = vector|row_vector; complex too; needs 1 <= i, i + n - 1 <= m",
                    "array[m, ...] T v, int i, int n -> array[n, ...] T; T = any; depth 2; needs 1 <= i, i + n - 1 <= m",
                ],
            ).is(&[KeepsElements, Slices, TreatsIntsAsReals]),
        ],
    ),
    section(
        "mixed_operations",
        &[
            entry(
                "to_matrix",
                "The same numbers as a matrix; given sizes, filled column by column unless `column_major` is 0.",
                &[
                    "matrix[m, n]|array[m, n] real|array[m] row_vector[n]|array[n] vector[m] x -> matrix[m, n]; complex too",
                    "array[m, n] int x -> matrix[m, n]",
                    "vector[m] x -> matrix[m, 1]; complex too",
                    "row_vector[n] x -> matrix[1, n]; complex too",
                    "array[m * n] real|vector[m * n]|row_vector[m * n] x, int m, int n -> matrix[m, n]; complex too",
                    "array[m * n] int x, int m, int n -> matrix[m, n]",
                    "matrix[j, k] x, int m, int n -> matrix[m, n]; complex too; needs j * k == m * n",
                    "array[m * n] real|vector[m * n]|row_vector[m * n] x, int m, int n, int column_major -> matrix[m, n]; complex too",
                    "array[m * n] int x, int m, int n, int column_major -> matrix[m, n]",
                    "matrix[j, k] x, int m, int n, int column_major -> matrix[m, n]; complex too; needs j * k == m * n",
                ],
            ).is(&[KeepsElements, Reshapes]),
            entry(
                "to_vector",
                "The same numbers as a vector; a matrix is read column by column.",
                &[
                    "array[n] real|vector[n]|row_vector[n] x -> vector[n]; complex too",
                    "array[n] int x -> vector[n]",
                    "matrix[m, n] x -> vector[m * n]; complex too",
                ],
            ).is(&[KeepsElements, Reshapes, TreatsIntsAsReals]),
            entry(
                "to_row_vector",
                "The same numbers as a row vector; a matrix is read column by column.",
                &[
                    "array[n] real|vector[n]|row_vector[n] x -> row_vector[n]; complex too",
                    "array[n] int x -> row_vector[n]",
                    "matrix[m, n] x -> row_vector[m * n]; complex too",
                ],
            ).is(&[KeepsElements, Reshapes, TreatsIntsAsReals]),
            entry(
                "to_array_1d",
                "The same numbers in one dimension; a matrix is read column by column, an array row by row.",
                &[
                    "vector[n]|row_vector[n] x -> array[n] real; complex too",
                    "matrix[m, n] x -> array[m * n] real; complex too",
                    "array[n] T x -> array[n] T; T = int|real",
                    "array[m, n] T x -> array[m * n] T; T = int|real",
                    "array[k, m, n] T x -> array[k * m * n] T; T = int|real",
                    "array[_, _, _, _, ...] T x -> array[_] T; T = int|real; depth 5",
                ],
            ).is(&[KeepsElements, Reshapes, TreatsIntsAsReals]),
            entry(
                "to_array_2d",
                "A matrix as an array with two dimensions.",
                &["matrix[m, n] x -> array[m, n] real; complex too"],
            ).is(&[KeepsElements, Reshapes]),
            entry(
                "to_vector_array",
                "The columns of a matrix.",
                &["matrix[m, n] x -> array[n] vector[m]; complex too"],
            ),
            entry(
                "to_row_vector_array",
                "The rows of a matrix.",
                &["matrix[m, n] x -> array[m] row_vector[n]; complex too"],
            ),
        ],
    ),
];
