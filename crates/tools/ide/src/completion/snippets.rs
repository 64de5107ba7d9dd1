//! Templates for declarations and statements: a label, and text with numbered placeholders.

type Snippets = &'static [(&'static str, &'static str)];

pub(super) const DECLARATIONS: Snippets = &[
    ("vector[N]", "vector[${1:N}] ${2:name};"),
    ("row_vector[N]", "row_vector[${1:N}] ${2:name};"),
    ("matrix[N, K]", "matrix[${1:N}, ${2:K}] ${3:name};"),
    ("array[N] int", "array[${1:N}] int ${2:name};"),
    ("array[N] real", "array[${1:N}] real ${2:name};"),
];

pub(super) const CONSTRAINED_DECLARATIONS: Snippets = &[
    ("int<lower=0>", "int<lower=${1:0}> ${2:name};"),
    ("real<lower=0>", "real<lower=${1:0}> ${2:name};"),
    ("real<lower=0, upper=1>", "real<lower=${1:0}, upper=${2:1}> ${3:name};"),
    ("vector<lower=0>[N]", "vector<lower=${1:0}>[${2:N}] ${3:name};"),
    ("simplex[K]", "simplex[${1:K}] ${2:name};"),
];

pub(super) const CONSTRAINTS: Snippets = &[
    ("lower", "lower=$0"),
    ("upper", "upper=$0"),
    ("offset", "offset=$0"),
    ("multiplier", "multiplier=$0"),
];

pub(super) const STATEMENTS: Snippets = &[
    ("for", "for (${1:n} in ${2:1} : ${3:N}) {\n\t$0\n}"),
    ("if", "if (${1:condition}) {\n\t$0\n}"),
    ("else", "else {\n\t$0\n}"),
    ("while", "while (${1:condition}) {\n\t$0\n}"),
    ("print", "print($0);"),
    ("reject", "reject($0);"),
    ("fatal_error", "fatal_error($0);"),
    ("profile", "profile(\"${1:name}\") {\n\t$0\n}"),
    ("break", "break;"),
    ("continue", "continue;"),
];

pub(super) const TARGET: Snippets = &[("target +=", "target += $0;")];
pub(super) const JACOBIAN: Snippets = &[("jacobian +=", "jacobian += $0;")];
pub(super) const RETURN: Snippets = &[("return", "return $0;")];

pub(super) const FUNCTIONS: Snippets = &[
    ("function", "${1:real} ${2:name}(${3:real x}) {\n\t$0\n}"),
    ("distribution", "real ${1:name}_lpdf(${2:real y}, ${3:real mu}) {\n\t$0\n}"),
];
