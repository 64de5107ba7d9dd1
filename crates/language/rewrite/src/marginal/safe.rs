//! Stand-ins for built-in functions. They give an impossible state no probability where Stan
//! would stop, and keep a probability of exactly 0 or 1 out of the gradient, which it makes NaN.

use stan_program::{Expr, Type};
use stan_signatures::{Argument, Distribution, Domain, Role, Shorthand};

use super::intervals::lies_in;
use crate::draft::Draft;
use crate::elements::{is_flat, takes_scalars};
use crate::print::comment_lines;
use crate::tree::distribution_of;

/// Functions that are no density and have a stand-in: the name, its parameters, where it gives
/// log(0), and the arguments that it passes on elsewhere.
const SCALAR_STAND_INS: &[[&str; 4]] = &[
    ["log", "real x", "x <= 0", "x"],
    ["log1m", "real x", "x >= 1", "x"],
    ["lchoose", "real n, real k", "k < 0 || k > n", "n, k"],
];

const MULTINOMIAL: &str = "(array[] int y, vector theta) {
real total = lgamma(sum(y) + 1);
for (k in 1:size(y)) {
if (y[k] > 0) {
if (theta[k] == 0) return negative_infinity();
total += y[k] * log(theta[k]) - lgamma(y[k] + 1);
}
}
return total;
}
";

pub fn has_scalar_stand_in(name: &str) -> bool {
    SCALAR_STAND_INS.iter().any(|row| row[0] == name)
}

/// Whether a run can do without any check of this argument. The engine keeps a probability of 0
/// out of the gradient by itself, so only an error has to be prevented.
pub fn needs_no_check(draft: &Draft, domain: Domain, argument: &Expr) -> bool {
    draft.is_translation
        && match domain {
            Domain::Probability => lies_in(draft, argument, [0.0, 1.0]),
            Domain::NonNegative => lies_in(draft, argument, [0.0, f64::INFINITY]),
            _ => domain == Domain::Simplex,
        }
}

/// The overloads of `stand_in` that a call with these arguments needs, if there can be any.
pub fn definitions(
    draft: &Draft,
    name: &str,
    stand_in: &str,
    arguments: &[Expr],
) -> Option<Vec<String>> {
    let heading = comment_lines(&format!(
        "{name}, but an impossible state drops out, with no error and no NaN gradient."
    ));
    let define = |rest: &str| format!("{heading}real {stand_in}{rest}");
    let all_scalar = arguments.iter().all(|argument| matches!(argument.ty, Type::Int | Type::Real));
    if let Some([_, parameters, condition, passed]) =
        SCALAR_STAND_INS.iter().find(|row| row[0] == name)
    {
        let rest = format!(
            "({parameters}) {{\nreturn {condition} ? negative_infinity() : {name}({passed});\n}}\n"
        );
        let fits = all_scalar && arguments.len() == passed.split(',').count();
        return fits.then(|| vec![define(&rest)]);
    }
    if name == "multinomial_lpmf" {
        return Some(vec![define(MULTINOMIAL)]);
    }
    let distribution = stan_signatures::distribution(distribution_of(name)?)?;
    let is_categorical = distribution.is_categorical();
    let roles: Vec<&Argument> = distribution.outcome_and_arguments().collect();
    if roles.len() != arguments.len() || !is_categorical && !takes_scalars(name, arguments) {
        return None;
    }
    let names: Vec<String> = roles.iter().map(|role| identifier(role.name)).collect();
    let single: Vec<Type> = (roles.iter())
        .map(|role| match role.is_integer() {
            true => Type::Int,
            false if is_categorical => Type::Vector,
            false => Type::Real,
        })
        .collect();
    let head = |types: &[Type]| {
        let parameters: Vec<String> =
            types.iter().zip(&names).map(|(ty, name)| format!("{ty} {name}")).collect();
        format!("({}) {{\n", parameters.join(", "))
    };
    let passing = |values: &[String]| format!("({} | {})", values[0], values[1..].join(", "));
    let is_checked = |which: usize| {
        !distribution.is_discrete()
            || !needs_no_check(draft, roles[which].domain, &arguments[which])
    };
    let checks = checks(distribution, &roles, &names, is_checked);
    let given = |which: usize| draft.written_for(arguments[which].span, names[which].clone());
    let passed: Vec<String> = (0..roles.len()).map(given).collect();
    let mut definitions =
        vec![define(&format!("{}{checks}return {name}{};\n}}\n", head(&single), passing(&passed)))];

    let repeats = |which: usize| single[which].is_scalar() && is_flat(&arguments[which].ty);
    if let Some(first) = (0..roles.len()).find(|&which| repeats(which)) {
        let types: Vec<Type> = (0..roles.len())
            .map(|which| if repeats(which) { &arguments[which].ty } else { &single[which] }.clone())
            .collect();
        let elements: Vec<String> = (0..roles.len())
            .map(|which| format!("{}{}", passed[which], if repeats(which) { "[i]" } else { "" }))
            .collect();
        let others = (first + 1..roles.len()).filter(|&which| repeats(which));
        let same_sizes: String = others
            .map(|which| {
                let (one, other) = (&names[first], &names[which]);
                format!(
                    "if (size({one}) != size({other})) fatal_error(\"the arguments of {} have \", \
                     size({one}), \" and \", size({other}), \" elements\");\n",
                    distribution.name
                )
            })
            .collect();
        definitions.push(format!(
            "real {stand_in}{}{same_sizes}real total = 0;\nfor (i in 1:size({})) {{\ntotal += {stand_in}{};\n}}\nreturn total;\n}}\n",
            head(&types),
            names[first],
            passing(&elements)
        ));
    }
    Some(definitions)
}

fn identifier(name: &str) -> String {
    if stan_syntax::is_reserved(name) { format!("{name}_end") } else { name.to_owned() }
}

/// The values of an argument at which there is only one possible outcome, each with that outcome.
fn certainties(
    distribution: &Distribution,
    argument: &Argument,
) -> Vec<(&'static str, &'static str)> {
    let is_log_of_mean = || match distribution.shorthand {
        Some(Shorthand::Link { base, inverse_link: "exp" }) => stan_signatures::distribution(base)
            .is_some_and(|base| base.position(Role::MeanCount).is_some()),
        _ => false,
    };
    match (argument.role, argument.domain, distribution.outcome.domain) {
        (Role::MeanCount, ..) => vec![("0", "0")],
        (Role::Linked, ..) if is_log_of_mean() => vec![("negative_infinity()", "0")],
        (_, Domain::Probability, Domain::Binary) => vec![("0", "0"), ("1", "1")],
        (_, Domain::Probability, Domain::CountUpTo(trials)) => vec![("0", "0"), ("1", trials)],
        _ => Vec::new(),
    }
}

fn checks(
    distribution: &Distribution,
    roles: &[&Argument],
    names: &[String],
    is_checked: impl Fn(usize) -> bool,
) -> String {
    let checked =
        || (0..roles.len()).filter(|&at| is_checked(at)).map(|at| (&roles[at], &names[at]));
    let certain = checked().flat_map(|(role, name)| {
        certainties(distribution, role).into_iter().map(move |(value, outcome)| {
            format!("if ({name} == {value}) return y == {outcome} ? 0 : negative_infinity();\n")
        })
    });
    let outside = |(role, name): (&&Argument, &String)| {
        Some(match role.domain {
            Domain::Positive if role.role == Role::MeanCount => format!("{name} < 0"),
            Domain::Positive | Domain::PositiveInteger => format!("{name} <= 0"),
            Domain::NonNegative | Domain::Count => format!("{name} < 0"),
            Domain::Probability | Domain::Binary => format!("{name} < 0 || {name} > 1"),
            Domain::Proportion => format!("{name} <= 0 || {name} >= 1"),
            Domain::AtLeast(least) => format!("{name} < {}", identifier(least)),
            Domain::Above(least) => format!("{name} <= {}", identifier(least)),
            Domain::CountUpTo(most) => format!("{name} < 0 || {name} > {most}"),
            Domain::Category => format!("{name} < 1 || {name} > size({})", names[1]),
            Domain::Simplex => format!("{name}[y] == 0"),
            _ => return None,
        })
    };
    let mut conditions: Vec<String> = checked().filter_map(outside).collect();
    if distribution.name == "hypergeometric" {
        conditions.push("y > a || N - y > b".to_owned());
    }
    let refusal = format!("if ({}) return negative_infinity();\n", conditions.join(" || "));
    (!conditions.is_empty()).then_some(refusal).into_iter().chain(certain).collect()
}

/// Renames the variables in added functions that are named like one of the user's functions.
pub fn avoiding_functions(draft: &Draft, text: &str) -> String {
    let renamed = stan_syntax::tokenize(text).map(|(_, range)| {
        let (word, rest) = (&text[range], &text[usize::from(range.end())..]);
        let clashes = !rest.starts_with('(')
            && draft.program.functions.iter().any(|function| *function.name == *word);
        if clashes { format!("{word}_own") } else { word.to_owned() }
    });
    renamed.collect()
}
