//! Functions of complex numbers.

use super::vectorized::REALS_TO_COMPLEX;
use crate::entry::{Entry, Section, entry, section};

const PART: &[&str] = &["array[...] complex(T) z -> array[...] T; T = real|dense"];
const SEQUENCE: &[&str] = &["complex_vector[n] v -> complex_vector[n]"];
const GRID: &[&str] = &["complex_matrix[m, n] A -> complex_matrix[m, n]"];
const SCHUR_FACTOR: &[&str] = &["matrix[n, n] A -> complex_matrix[n, n]; complex too"];

pub static SECTIONS: &[Section<Entry>] = &[
    section(
        "complex-valued_basic_functions#complex-constructors",
        &[
            REALS_TO_COMPLEX
                .entry(
                    "to_complex",
                    "re im",
                    "The complex number with these parts; a part left out is 0.",
                )
                .and(&["real re -> complex", "-> complex"]),
            entry("get_real", "The real part.", PART),
            entry("get_imag", "The imaginary part.", PART),
        ],
    ),
    section(
        "complex-valued_basic_functions#complex-special",
        &[
            entry("arg", "The angle of `z` in radians.", &["complex z -> real"]),
            entry("norm", "The squared distance of `z` from 0.", &["complex z -> real"]),
            entry(
                "conj",
                "`z` with its imaginary part negated.",
                &["array[...] complex(T) z -> array[...] complex(T); T = real|dense"],
            ),
            entry(
                "proj",
                "`z` projected on the Riemann sphere, where all infinities are one.",
                &["complex z -> complex"],
            ),
            entry(
                "polar",
                "The complex number at distance `r` and angle `theta`.",
                &["real r, real theta -> complex"],
            ),
        ],
    ),
    section(
        "complex_matrix_operations#complex-special-matrix-functions",
        &[
            entry("fft", "The discrete Fourier transform.", SEQUENCE),
            entry("inv_fft", "The inverse of `fft`.", SEQUENCE),
            entry("fft2", "The discrete Fourier transform in two dimensions.", GRID),
            entry("inv_fft2", "The inverse of `fft2`.", GRID),
        ],
    ),
    section(
        "complex_matrix_operations#complex-linear-algebra-functions",
        &[
            entry(
                "complex_schur_decompose",
                "The unitary and the triangular factor of the Schur decomposition.",
                &[
                    "matrix[n, n] A -> tuple(complex_matrix[n, n], complex_matrix[n, n]); complex too",
                ],
            ),
            entry(
                "complex_schur_decompose_t",
                "The triangular factor of the Schur decomposition.",
                SCHUR_FACTOR,
            ),
            entry(
                "complex_schur_decompose_u",
                "The unitary factor of the Schur decomposition.",
                SCHUR_FACTOR,
            ),
        ],
    ),
];
