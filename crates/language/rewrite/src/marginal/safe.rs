//! Stand-ins for built-in functions. They give an impossible state no probability where Stan
//! would stop, and keep a probability of exactly 0 or 1 out of the gradient, which it makes NaN.

use stan_program::{Expr, Type};
use stan_signatures::{Argument, Distribution, Domain};

use crate::draft::Draft;
use crate::elements::{is_flat, takes_scalars};
use crate::print::comment_lines;
use crate::tree::distribution_of;

/// The argument values at which a distribution has one possible outcome, and that outcome.
const CERTAINTIES: &[(&str, &str, &str)] = &[
    ("bernoulli", "theta == 0", "0"),
    ("bernoulli", "theta == 1", "1"),
    ("binomial", "theta == 0", "0"),
    ("binomial", "theta == 1", "N"),
    ("poisson", "lambda == 0", "0"),
    ("poisson_log", "alpha == negative_infinity()", "0"),
    ("neg_binomial_2", "mu == 0", "0"),
    ("neg_binomial_2_log", "eta == negative_infinity()", "0"),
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
    let simple = |parameters: &str, condition: &str, passed: &str| {
        let rest = format!(
            "({parameters}) {{\nreturn {condition} ? negative_infinity() : {name}({passed});\n}}\n"
        );
        (all_scalar && arguments.len() == passed.split(',').count()).then(|| vec![define(&rest)])
    };
    let distribution = match name {
        "log" => return simple("real x", "x <= 0", "x"),
        "log1m" => return simple("real x", "x >= 1", "x"),
        "lchoose" => return simple("real n, real k", "k < 0 || k > n", "n, k"),
        "multinomial_lpmf" => return Some(vec![define(MULTINOMIAL)]),
        _ => stan_signatures::distribution(distribution_of(name)?)?,
    };
    let is_categorical = distribution.name.starts_with("categorical") && arguments.len() == 2;
    let roles: Vec<&Argument> =
        std::iter::once(&distribution.outcome).chain(distribution.arguments).collect();
    if roles.len() != arguments.len() || !is_categorical && !takes_scalars(name, arguments) {
        return None;
    }
    let names: Vec<String> = roles.iter().map(|role| identifier(role.name)).collect();
    let single: Vec<Type> = (0..roles.len())
        .map(|which| match roles[which].domain {
            _ if is_categorical && which == 1 => Type::Vector,
            Domain::Count | Domain::Integer => Type::Int,
            _ if distribution.is_discrete()
                && (which == 0 || distribution.name == "discrete_range") =>
            {
                Type::Int
            }
            _ => Type::Real,
        })
        .collect();
    let head = |types: &[Type]| {
        let parameters: Vec<String> =
            types.iter().zip(&names).map(|(ty, name)| format!("{ty} {name}")).collect();
        format!("({}) {{\n", parameters.join(", "))
    };
    let passing = |values: &[String]| format!("({} | {})", values[0], values[1..].join(", "));
    let checks = checks(distribution, &roles, &names);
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

fn checks(distribution: &Distribution, roles: &[&Argument], names: &[String]) -> String {
    let certainties = CERTAINTIES.iter().filter(|certainty| certainty.0 == distribution.name);
    let certain = |(_, condition, outcome): &(&str, &str, &str)| {
        format!("if ({condition}) return y == {outcome} ? 0 : negative_infinity();\n")
    };
    let outside = |(role, name): (&&Argument, &String)| {
        Some(match role.domain {
            Domain::Positive if distribution.name == "neg_binomial_2" && role.name == "mu" => {
                format!("{name} < 0")
            }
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
    let mut conditions: Vec<String> = roles.iter().zip(names).filter_map(outside).collect();
    if distribution.name == "hypergeometric" {
        conditions.push("y > a || N - y > b".to_owned());
    }
    let refusal = format!("if ({}) return negative_infinity();\n", conditions.join(" || "));
    (!conditions.is_empty())
        .then_some(refusal)
        .into_iter()
        .chain(certainties.map(certain))
        .collect()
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
