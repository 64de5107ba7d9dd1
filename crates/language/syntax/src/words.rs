//! The words that Stan keeps for itself.

use crate::SyntaxKind;

/// A program's blocks, in the order that they must have.
pub const BLOCKS: [(&str, SyntaxKind); 7] = [
    ("functions", SyntaxKind::FunctionsBlock),
    ("data", SyntaxKind::DataBlock),
    ("transformed data", SyntaxKind::TransformedDataBlock),
    ("parameters", SyntaxKind::ParametersBlock),
    ("transformed parameters", SyntaxKind::TransformedParametersBlock),
    ("model", SyntaxKind::ModelBlock),
    ("generated quantities", SyntaxKind::GeneratedQuantitiesBlock),
];

/// How a basic type is written.
#[derive(Clone, Copy)]
pub(crate) struct TypeShape {
    pub least_sizes: usize,
    pub most_sizes: usize,
    /// For a type such as `simplex`, the plain type that holds its values.
    pub constrains: Option<&'static str>,
}

macro_rules! types {
    ($($($name:literal)|+ => ($least:literal, $most:literal, $constrains:expr),)*) => {
        pub const TYPE_NAMES: &[&str] = &[$($($name,)+)*];

        pub(crate) fn type_shape(word: &str) -> Option<TypeShape> {
            let (least_sizes, most_sizes, constrains) = match word {
                $($($name)|+ => ($least, $most, $constrains),)*
                _ => return None,
            };
            Some(TypeShape { least_sizes, most_sizes, constrains })
        }
    };
}

types! {
    "int" | "real" | "complex" => (0, 0, None),
    "vector" | "row_vector" | "complex_vector" | "complex_row_vector" => (1, 1, None),
    "matrix" | "complex_matrix" => (2, 2, None),
    "ordered" | "positive_ordered" | "simplex" | "unit_vector" | "sum_to_zero_vector"
        => (1, 1, Some("vector")),
    "corr_matrix" | "cov_matrix" | "cholesky_factor_corr" => (1, 1, Some("matrix")),
    "cholesky_factor_cov" => (1, 2, Some("matrix")),
    "sum_to_zero_matrix" | "row_stochastic_matrix" | "column_stochastic_matrix"
        => (2, 2, Some("matrix")),
}

pub(crate) fn word_kind(word: &str) -> SyntaxKind {
    match word {
        "array" => SyntaxKind::Array,
        "tuple" => SyntaxKind::Tuple,
        "void" => SyntaxKind::Void,
        "if" => SyntaxKind::If,
        "else" => SyntaxKind::Else,
        "while" => SyntaxKind::While,
        "for" => SyntaxKind::For,
        "in" => SyntaxKind::In,
        "return" => SyntaxKind::Return,
        "break" => SyntaxKind::Break,
        "continue" => SyntaxKind::Continue,
        _ if type_shape(word).is_some() => SyntaxKind::TypeName,
        _ => SyntaxKind::Ident,
    }
}

/// The version of Stan that reserved a word which older programs may use as a name.
pub fn reserved_since(word: &str) -> Option<&'static str> {
    match word {
        "lower" | "upper" | "offset" | "multiplier" | "array" => Some("2.33"),
        "jacobian" => Some("2.38"),
        _ => None,
    }
}

/// Whether Stan refuses the word as the name of a variable or a function.
pub fn is_reserved(word: &str) -> bool {
    let names_a_block = matches!(
        word,
        "functions" | "data" | "transformed" | "parameters" | "model" | "generated" | "quantities"
    );
    let starts_a_statement =
        matches!(word, "target" | "print" | "reject" | "fatal_error" | "profile");
    let is_set_aside = matches!(word, "true" | "false" | "repeat" | "until" | "then" | "var")
        || matches!(word, "struct" | "typedef" | "export" | "auto" | "extern" | "static");
    names_a_block
        || starts_a_statement
        || is_set_aside
        || word.ends_with("__")
        || reserved_since(word).is_some()
        || word_kind(word) != SyntaxKind::Ident
}
