//! What to suggest for a name that is not Stan's, or for types that do not fit.

use stan_program::{BinaryOp, Type};

/// The candidate that a name is most likely a slip for.
pub(crate) fn nearest<'a>(
    name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let allowed = (name.len() / 3).min(3);
    let lowered = name.to_lowercase();
    candidates
        .filter(|candidate| {
            candidate.len().abs_diff(name.len()) <= allowed && candidate.len() < 100
        })
        .map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, candidate)| distance <= allowed && candidate != name)
        .min()
        .map(|(_, candidate)| candidate)
}

pub(crate) fn foreign_variable(name: &str) -> Option<&'static str> {
    Some(match name {
        "TRUE" | "FALSE" | "true" | "false" | "True" | "False" => {
            "Stan has no logical values: write 1 for true and 0 for false"
        }
        "NA" | "NULL" => {
            "Stan has no missing values: pass the observed values, and make the others parameters"
        }
        "Inf" | "inf" => "write `positive_infinity()`",
        "NaN" | "nan" => "write `not_a_number()`",
        "target" => "add to the log density with `target += …;`, and read it with `target()`",
        "jacobian" => "add to the Jacobian with `jacobian += …;`",
        _ => return None,
    })
}

/// For a distribution of BUGS, JAGS or R, by its name without `d`, `r` or `p`: Stan's name, and
/// what differs.
fn foreign_family(family: &str) -> Option<(&'static str, &'static str)> {
    Some(match family {
        "norm" => (
            "normal",
            "It takes a standard deviation, where `dnorm` in BUGS and JAGS takes a precision: \
             `dnorm(mu, tau)` is `normal(mu, inv_sqrt(tau))`",
        ),
        "lnorm" => {
            ("lognormal", "It takes a standard deviation, where BUGS and JAGS take a precision")
        }
        "mnorm" | "mvnorm" => (
            "multi_normal",
            "It takes a covariance matrix; for a precision matrix, use `multi_normal_prec`",
        ),
        "t" => (
            "student_t",
            "It takes the degrees of freedom, the location and a scale, not a precision",
        ),
        "bin" | "binom" => {
            ("binomial", "It takes the number of trials first, then the probability")
        }
        "negbin" | "nbinom" => ("neg_binomial_2", "It takes the mean and a dispersion"),
        "logis" => ("logistic", "It takes a location and a scale"),
        "dexp" => ("double_exponential", "It takes a location and a scale, not a rate"),
        "weib" | "weibull" => ("weibull", "It takes a shape and a scale, not a rate"),
        "wish" => {
            ("wishart", "It takes the degrees of freedom and a scale matrix, not its inverse")
        }
        "multi" | "multinom" => ("multinomial", "It takes only the probabilities"),
        "bern" => ("bernoulli", ""),
        "pois" => ("poisson", ""),
        "unif" => ("uniform", ""),
        "exp" => ("exponential", ""),
        "cat" => ("categorical", ""),
        "dirch" | "dirich" | "dirichlet" => ("dirichlet", ""),
        "chisq" | "chisqr" => ("chi_square", ""),
        "gamma" => ("gamma", ""),
        "beta" => ("beta", ""),
        "cauchy" => ("cauchy", ""),
        _ => return None,
    })
}

fn renamed(name: &str, difference: &str) -> String {
    let stop = if difference.is_empty() { "" } else { ". " };
    format!("Stan calls it `{name}`{stop}{difference}")
}

pub(crate) fn foreign_distribution(name: &str) -> Option<String> {
    let fixed = match name {
        "half_normal" | "half_cauchy" | "half_student_t" | "half_t" => {
            "use the whole distribution, and declare the parameter with `<lower=0>`"
        }
        "dflat" | "flat" => "leave the statement out: a parameter without a prior has a flat one",
        "gaussian" => "Stan calls it `normal`",
        "laplace" => "Stan calls it `double_exponential`",
        "negative_binomial" => "Stan has `neg_binomial_2`, which takes the mean and a dispersion",
        "inverse_gamma" => "Stan calls it `inv_gamma`",
        "lkj" => "Stan has `lkj_corr`, and `lkj_corr_cholesky` for a Cholesky factor",
        _ => {
            let (stan, difference) = foreign_family(name.strip_prefix('d')?)?;
            return Some(renamed(stan, difference));
        }
    };
    Some(fixed.to_owned())
}

pub(crate) fn foreign_function(name: &str) -> Option<String> {
    let stan = match name {
        "c" => {
            return Some("write `{1, 2, 3}` for an array, or `[1, 2, 3]'` for a vector".to_owned());
        }
        "t" => return Some("transpose with an apostrophe, as in `X'`".to_owned()),
        "ifelse" => return Some("write `condition ? a : b`".to_owned()),
        "equals" => return Some("write `a == b`".to_owned()),
        "rep" => return Some("use `rep_vector`, `rep_array` or `rep_matrix`".to_owned()),
        "seq" => return Some("use `linspaced_vector` or `linspaced_int_array`".to_owned()),
        "solve" => return Some("write `A \\ b`, or `inverse(A)`".to_owned()),
        "length" | "len" => "size",
        "nrow" => "rows",
        "ncol" => "cols",
        "dim" => "dims",
        "ilogit" | "plogis" | "expit" | "invlogit" | "sigmoid" => "inv_logit",
        "qlogis" => "logit",
        "phi" => "Phi",
        "probit" | "qnorm" => "inv_Phi",
        "icloglog" => "inv_cloglog",
        "inprod" => "dot_product",
        "cumsum" => "cumulative_sum",
        "cbind" => "append_col",
        "rbind" => "append_row",
        "chol" => "cholesky_decompose",
        "det" => "determinant",
        "var" => "variance",
        "ceiling" => "ceil",
        "loggam" => "lgamma",
        "pmax" => "fmax",
        "pmin" => "fmin",
        "ln" => "log",
        _ => {
            let (prefix, family) = name.split_at_checked(1)?;
            let (stan, difference) = foreign_family(family)?;
            let function = match prefix {
                "d" => stan_signatures::distribution(stan)?.density().name().to_owned(),
                "r" => format!("{stan}_rng"),
                "p" => format!("{stan}_cdf"),
                _ => return None,
            };
            return Some(renamed(&function, difference));
        }
    };
    Some(renamed(stan, ""))
}

fn is_real_array(ty: &Type) -> bool {
    matches!(ty, Type::Array(element) if matches!(**element, Type::Int | Type::Real))
}

/// How to turn a value of one type into another.
pub(crate) fn conversion(from: &Type, to: &Type) -> Option<&'static str> {
    use Type::*;
    Some(match (from, to) {
        (Real, Int) => "Stan never rounds a `real` by itself; `to_int` does, for data only",
        (Vector, RowVector) | (RowVector, Vector) => "transpose it with `'`",
        (Vector | RowVector, Array(element)) if **element == Real => {
            "a vector is not an array: convert it with `to_array_1d`, or declare both alike"
        }
        (_, Vector) if is_real_array(from) => {
            "an array is not a vector: convert it with `to_vector`, or declare both alike"
        }
        (_, RowVector) if is_real_array(from) => "convert it with `to_row_vector`",
        (Array(_), Matrix) => "convert it with `to_matrix`",
        (Int | Real, Vector) => "to fill a vector with one value, use `rep_vector(value, size)`",
        (Int | Real, RowVector) => "to fill it with one value, use `rep_row_vector(value, size)`",
        (Int | Real, Matrix) => "to fill it with one value, use `rep_matrix(value, rows, columns)`",
        (Int | Real, Array(_)) => "to fill an array with one value, use `rep_array(value, size)`",
        (Vector | RowVector | Matrix | Array(_), Int | Real) => {
            "one number is needed here: is an index, such as `[n]`, missing?"
        }
        _ => return None,
    })
}

pub(crate) fn operands(operator: BinaryOp, left: &Type, right: &Type) -> Option<&'static str> {
    use BinaryOp::*;
    use Type::{Array, Matrix, Real, RowVector, Vector};
    Some(match (operator, left, right) {
        (Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | And | Or, ..) => {
            "it takes single numbers: loop over the elements"
        }
        (Modulo, Real, _) | (Modulo, _, Real) => "`%` takes integers; for reals use `fmod(x, y)`",
        (IntDivide, ..) => "`%/%` divides integers; use `/` for anything else",
        (_, Array(_), _) | (_, _, Array(_)) => {
            "arrays have no arithmetic: declare a `vector`, convert with `to_vector`, or loop"
        }
        (Multiply, Vector, Vector) | (Multiply, RowVector, RowVector) => {
            "`*` is the matrix product: use `.*` for element by element, or `dot_product`"
        }
        (Multiply, Vector, Matrix) => "put the matrix first, or transpose the vector with `'`",
        (Divide, _, Vector | RowVector | Matrix) => "use `./` to divide element by element",
        (_, Vector, RowVector) | (_, RowVector, Vector) | (Multiply, Matrix, RowVector) => {
            "transpose one side with `'`"
        }
        (_, Matrix, Vector | RowVector) | (_, Vector | RowVector, Matrix) => {
            "Stan does not recycle a vector: make it a matrix with `rep_matrix`"
        }
        _ => return None,
    })
}

/// For a built-in distribution whose outcome has the wrong type.
pub(crate) fn outcome(
    distribution: &stan_signatures::Distribution,
    ty: &Type,
) -> Option<&'static str> {
    Some(match (distribution.name, ty) {
        ("multinomial", Type::Int) => {
            "`multinomial` is for an array of counts, one for each category. For one outcome from \
             1 to K, use `categorical`"
        }
        ("multinomial_logit", Type::Int) => "for one outcome from 1 to K, use `categorical_logit`",
        _ if distribution.is_discrete() && *ty.without_arrays().1 != Type::Int => {
            "this distribution is for integers: declare the outcome as `int` or `array[N] int`"
        }
        (_, Type::Matrix) => {
            "to give every element this distribution, use `to_vector` on the matrix"
        }
        (_, Type::Array(element)) if !element.is_scalar() => {
            "a distribution is vectorised over one dimension only: loop over the first"
        }
        _ => return None,
    })
}
