//! Arithmetic that overflows or loses its digits, where Stan has a stable equivalent.

use stan_dataflow::Density;
use stan_diagnostics::{Code, Diagnostic, Edit, Fix, Group, Span, TextRange, TextSize};
use stan_program::BinaryOp::{Add, ElementDivide, Multiply, Subtract};
use stan_program::{Effect, Expr, ExprKind, Type, UnaryOp, VariableId};
use stan_signatures::{Domain, Role, Shorthand, distribution_of, for_each_read};

use crate::context::Facts;
use crate::enclosure::{Enclosure, is_finite};
use crate::patterns::{
    argument_of, builtin, is_opaque_call, literal, operands, plain_variable, quotient, replacement,
};

pub static UNSTABLE_FORM: Code = Code {
    name: "unstable-form",
    group: Group::Lint,
    summary: "An expression can overflow or lose its digits, and has a stable equivalent.",
    explanation: "These pairs are equal in mathematics, but the first of each rounds to 0, 1 or infinity in the tails,
which can give divergences and NaN.

| Unstable | Stable |
|---|---|
| `log(1 - x)`, `log(1 + x)` | `log1m(x)`, `log1p(x)` |
| `log(1 + exp(x))`, `log(1 - exp(x))` | `log1p_exp(x)`, `log1m_exp(x)` |
| `log(inv_logit(x))`, `log(1 - inv_logit(x))` | `log_inv_logit(x)`, `log1m_inv_logit(x)` |
| `log(exp(a) + exp(b))`, `log(sum(exp(v)))` | `log_sum_exp(a, b)`, `log_sum_exp(v)` |
| `log(exp(a) - exp(b))` | `log_diff_exp(a, b)` |
| `log(softmax(v))` | `log_softmax(v)` |
| `exp(x) / (1 + exp(x))` | `inv_logit(x)` |
| `prod(p) / (prod(p) + prod(q))` | `inv_logit(sum(log(p)) - sum(log(q)))` |
| `bernoulli(inv_logit(x))`, `poisson(exp(x))` | `bernoulli_logit(x)`, `poisson_log(x)` |

Some stable forms reject what the unstable ones let pass: `log1p(x)` rejects an `x` below -1, where
`log(1 + x)` is NaN, and `categorical_logit` rejects an infinity. Unless the declarations rule that
out, the editor offers the change and `--fix` leaves it.",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    for expr in &facts.operations {
        let is_real = matches!(
            expr.ty.without_arrays().1,
            Type::Real | Type::Vector | Type::RowVector | Type::Matrix
        );
        if is_real {
            findings.extend(one_function(facts, expr).or_else(|| ratio_of_products(facts, expr)));
        }
    }
    findings.extend(facts.densities.iter().filter_map(|density| link(facts, density)));
}

fn one_function(facts: &Facts, expr: &Expr) -> Option<Diagnostic> {
    let (function, arguments) = match argument_of("log", expr) {
        Some(inner) => logarithm(inner)?,
        None => ("inv_logit", vec![logistic(facts, expr)?]),
    };
    // On data alone, the error is at most that of rounding once.
    if expr.is_data && !facts.varies(expr) {
        return None;
    }
    let keeps_meaning = !is_overloaded(facts, function)
        && match function {
            "log1p" => Enclosure::of(facts, arguments[0]).low >= -1.0,
            "log1m" => Enclosure::of(facts, arguments[0]).high <= 1.0,
            // It rejects an empty vector.
            "log_softmax" => false,
            // A function that was called twice, and may print or add to the target, is called once.
            "inv_logit" => !calls_user_function(arguments[0]),
            _ => true,
        };
    let arguments: Vec<&str> = arguments.iter().map(|argument| facts.text(argument.span)).collect();
    let message = format!("{} loses accuracy at extreme values", facts.quote(expr));
    let hint = Diagnostic::hint(&UNSTABLE_FORM, expr.span, message)
        .with_help(format!("`{function}` computes the same and is stable"));
    let stable = format!("{function}({})", arguments.join(", "));
    Some(hint.with_fix(replacement(format!("Use `{function}`"), expr.span, stable, keeps_meaning)))
}

/// Whether the program has a function of its own that a call of this name might choose.
fn is_overloaded(facts: &Facts, name: &str) -> bool {
    facts
        .program
        .functions
        .iter()
        .any(|own| distribution_of(&own.name).unwrap_or(&own.name) == name)
}

fn calls_user_function(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| found |= is_opaque_call(part));
    found
}

/// The function and the arguments that give the logarithm of `inner`.
fn logarithm(inner: &Expr) -> Option<(&'static str, Vec<&Expr>)> {
    fn first_match<'a>(
        term: &'a Expr,
        forms: &[(&str, &'static str)],
    ) -> Option<(&'static str, Vec<&'a Expr>)> {
        forms.iter().find_map(|&(inner, stable)| Some((stable, vec![argument_of(inner, term)?])))
    }
    let is_one = |expr| literal(expr) == Some(1.0);
    let exponents = |left, right| {
        let both = vec![argument_of("exp", left)?, argument_of("exp", right)?];
        both.iter().all(|exponent| exponent.ty.is_scalar()).then_some(both)
    };
    if let Some((left, right)) = operands(Subtract, inner) {
        if !is_one(left) {
            return Some(("log_diff_exp", exponents(left, right)?));
        }
        let forms = [("exp", "log1m_exp"), ("inv_logit", "log1m_inv_logit")];
        return first_match(right, &forms).or(Some(("log1m", vec![right])));
    }
    if let Some((left, right)) = operands(Add, inner) {
        let term = if is_one(left) { right } else { left };
        if !is_one(left) && !is_one(right) {
            return Some(("log_sum_exp", exponents(left, right)?));
        }
        return first_match(term, &[("exp", "log1p_exp")]).or(Some(("log1p", vec![term])));
    }
    match argument_of("sum", inner) {
        Some(terms) => first_match(terms, &[("exp", "log_sum_exp")]),
        None => first_match(inner, &[("inv_logit", "log_inv_logit"), ("softmax", "log_softmax")]),
    }
}

/// The `x` of `exp(x) / (1 + exp(x))` or `1 / (1 + exp(-x))`.
fn logistic<'a>(facts: &Facts, expr: &'a Expr) -> Option<&'a Expr> {
    let (top, bottom) = quotient(expr)?;
    let (left, right) = operands(Add, bottom)?;
    let (_, term) =
        [(left, right), (right, left)].into_iter().find(|(one, _)| literal(one) == Some(1.0))?;
    let exponent = argument_of("exp", term)?;
    let is_elementwise = expr.ty.is_scalar() || operands(ElementDivide, expr).is_some();
    let x = match &exponent.kind {
        ExprKind::Unary(UnaryOp::Minus, x) if literal(top) == Some(1.0) => x,
        _ => argument_of("exp", top).filter(|x| is_repeated(facts, x, exponent))?,
    };
    is_elementwise.then_some(x)
}

/// Whether two expressions are written alike and draw no random numbers.
fn is_repeated(facts: &Facts, first: &Expr, second: &Expr) -> bool {
    let mut has_effects = false;
    first.walk(&mut |part| {
        has_effects |= part.effect() == Effect::Random || part.effect().changes_target()
    });
    let letters = |text: &'_ str| text.split_whitespace().collect::<String>();
    !has_effects && letters(facts.text(first.span)) == letters(facts.text(second.span))
}

/// The logarithm of `prod(p)` or `exp(sum(log(p)))`, as text.
fn log_of_product(facts: &Facts, expr: &Expr) -> Option<String> {
    let logs = argument_of("exp", expr).and_then(|total| argument_of("sum", total));
    let factors = argument_of("prod", expr).or_else(|| argument_of("log", logs?))?;
    (expr.ty == Type::Real).then(|| format!("sum(log({}))", facts.text(factors.span)))
}

/// Whether an expression is a long product, or a sum or multiple of them.
fn holds_product(facts: &Facts, expr: &Expr, follows_names: bool) -> bool {
    let holds = |part| holds_product(facts, part, follows_names);
    let expr = expr.unpromoted();
    match (&expr.kind, expr.root_variable()) {
        (_, Some(variable)) if follows_names => facts[variable]
            .assignments
            .iter()
            .take(4)
            .any(|each| holds_product(facts, each.value, false)),
        (ExprKind::Binary(Add | Multiply, left, right), _) => holds(left) || holds(right),
        _ => {
            log_of_product(facts, expr).is_some()
                || argument_of("sum", expr)
                    .is_some_and(|terms| plain_variable(terms).is_some() && holds(terms))
        }
    }
}

/// A variable's value, where it would mean the same if it were written in the variable's place.
fn nearby_definition<'a>(facts: &Facts<'a>, read: &Expr) -> Option<&'a Expr> {
    let value = facts.definition(plain_variable(read)?)?;
    let (from, to) = (value.span.range.end(), read.span.range.start());
    let between =
        (value.span.file == read.span.file && from <= to).then(|| TextRange::new(from, to))?;
    let mut is_unchanged =
        !facts.text(Span::new(read.span.file, between)).contains(['{', '}', '#']);
    for_each_read(value, &mut |input| {
        let mut places = facts[input].assignments.iter().filter_map(|each| each.place);
        is_unchanged &= !places.any(|place| between.contains_range(place.span.range));
    });
    is_unchanged.then_some(value)
}

fn ratio_of_products(facts: &Facts, expr: &Expr) -> Option<Diagnostic> {
    let (top, bottom) = quotient(expr)?;
    if !holds_product(facts, bottom, true) || !holds_product(facts, top, true) {
        return None;
    }
    let message = "a product of many small numbers rounds to 0, and this ratio is then NaN";
    let mut hint = Diagnostic::hint(&UNSTABLE_FORM, expr.span, message).with_help(
        "keep each product as `sum(log(…))`; then `a / (a + b)` is `inv_logit(log_a - log_b)`",
    );
    let on_log_scale = || {
        let (function, other) = match operands(Add, bottom) {
            Some((same, other)) | Some((other, same)) if is_repeated(facts, top, same) => {
                ("inv_logit", other)
            }
            _ => ("exp", bottom),
        };
        Some(format!(
            "{function}({} - {})",
            log_of_product(facts, nearby_definition(facts, top).unwrap_or(top))?,
            log_of_product(facts, nearby_definition(facts, other).unwrap_or(other))?
        ))
    };
    // A negative factor has no logarithm, so the fix is not applied unasked.
    let stable = on_log_scale();
    hint.fixes.extend(
        stable.map(|text| replacement("Work on the log scale".into(), expr.span, text, false)),
    );
    Some(hint)
}

fn link(facts: &Facts, density: &Density) -> Option<Diagnostic> {
    let name = density.name();
    // This spares most densities the search of the table.
    density.arguments.iter().find_map(builtin)?;
    let (shorthand, link) =
        stan_signatures::distributions().find_map(|each| match each.shorthand? {
            Shorthand::Link { base, inverse_link } if base == name => Some((each, inverse_link)),
            _ => None,
        })?;
    let (linked, position) = (shorthand.name, shorthand.position(Role::Linked)?);
    let argument = density.arguments.get(position)?;
    let predictor = argument_of(link, argument)?;
    if density.tilde.is_some_and(|tilde| tilde.truncation.is_some()) {
        return None;
    }
    // These take infinity for a certain or an impossible outcome, and their linked forms refuse it.
    if density.distribution?.arguments[position].domain != Domain::Positive
        && !shorthand.arguments[position].may_be_infinite
        && may_be_infinite(facts, predictor)
    {
        return None;
    }
    let start = density.tilde.map_or(density.call.span, |tilde| tilde.name_span);
    let name_span = Span::new(start.file, TextRange::at(start.range.start(), TextSize::of(name)));
    let message = format!("`{name}` with `{link}` inside loses accuracy at extreme values");
    let mut hint =
        Diagnostic::hint(&UNSTABLE_FORM, name_span.cover(argument.span), message).with_help(
            format!("`{linked}` takes {} itself, and is stable and faster", facts.quote(predictor)),
        );
    let is_current = density.tilde.is_some()
        || ["_lpmf", "_lupmf"]
            .iter()
            .any(|suffix| facts.text(start).starts_with(&format!("{name}{suffix}")));
    if is_current && facts.text(name_span) == name {
        let edits = vec![
            Edit { span: name_span, text: linked.to_owned() },
            Edit { span: argument.span, text: facts.text(predictor.span).to_owned() },
        ];
        // Only `bernoulli_logit` treats both infinities as the form with the link does.
        let keeps_meaning =
            (name == "bernoulli" || is_finite(facts, predictor)) && !is_overloaded(facts, linked);
        hint.fixes.push(Fix { title: format!("Use `{linked}`"), edits, keeps_meaning });
    }
    Some(hint)
}

/// Whether it is computed from an infinity, a logarithm or a function that may give either.
fn may_be_infinite(facts: &Facts, expr: &Expr) -> bool {
    let gives_infinity = |whole: &Expr| {
        let mut found = false;
        whole.walk(&mut |part| {
            found |= is_opaque_call(part)
                || matches!(
                    builtin(part),
                    Some(("negative_infinity" | "positive_infinity" | "log", _))
                );
        });
        found
    };
    let holds_infinity = |&variable: &VariableId| {
        facts[variable].assignments.iter().any(|assignment| gives_infinity(assignment.value))
    };
    gives_infinity(expr)
        || facts.variables_behind(expr).is_none_or(|behind| behind.iter().any(holds_infinity))
}
