//! Rewrites of a model that keep its meaning, and that need no data.

use crate::model::*;
use crate::vocabulary::End;

/// Also fills in each relation's support and censoring, and numbers the expressions.
pub fn simplified<'w>(written: &'w Model) -> Model {
    let mut by_variable = vec![Vec::new(); written.variables.len()];
    for (id, relation) in written.relations.iter().enumerate() {
        by_variable[relation.variable].push(id);
    }
    let mut model = written.clone();
    for (id, relation) in written.relations.iter().enumerate() {
        // The relation, in the same or in outer loops, whose left side is written just so.
        let defining = |read: &Expr| {
            by_variable[read.variable()?].iter().copied().find(|&other| {
                let other = &written.relations[other];
                other.target.is_same(read)
                    && relation.loops.starts_with(&other.loops)
                    && other.is_in_data_block == relation.is_in_data_block
            })
        };
        let value_of =
            |read: &'w Expr| match defining(read).map(|it| &written.relations[it].definition) {
                Some(Definition::Logical(value)) => value,
                _ => read,
            };
        let Definition::Stochastic(own) = &mut model.relations[id].definition else { continue };
        take_links(own, relation.stochastic().map_or(&[], |it| &it.arguments), &value_of);
        own.support = support(own);
        if let Some(ends) = interval(relation)
            && let Some(censored) = defining(&own.arguments[0])
            && let Relation { definition: Definition::Stochastic(other), loops, .. } =
                &mut model.relations[censored]
            && *loops == relation.loops
            && other.distribution.outcome == 'r'
            && other.distribution.has_tails()
        {
            other.censoring.get_or_insert(Censoring { indicator: id, ends });
        }
    }
    number(&mut model);
    model
}

/// Writes `dbern(p)` with `logit(p) <- eta` as a distribution of `eta`, which is exact in the
/// tails, and a precision as the power of the standard deviation that it is.
fn take_links<'e>(
    own: &mut Stochastic,
    written: &'e [Expr],
    value_of: &dyn Fn(&'e Expr) -> &'e Expr,
) {
    for (at, (_, letter)) in own.distribution.arguments().enumerate() {
        let value = value_of(&written[at]);
        let span = own.arguments[at].span;
        if let Some(scale) = scale_in(value, value_of).filter(|_| letter == 's') {
            let power = Expr::new(span, Kind::Number(-2.0));
            own.arguments[at] = Expr::call(span, "^", vec![scale.clone(), power]);
        } else if let Some((link, [inner])) = value.called()
            && let Some(variant) = own.distribution.variant(link)
            && own.truncation.iter().all(Option::is_none)
            && (if link == "inverse" { letter == 'm' } else { at == 0 })
        {
            (own.distribution, own.arguments[at]) = (variant, inner.clone());
        }
    }
}

/// `sigma` in `1 / (sigma * sigma)`, `1 / sigma^2` and `pow(sigma, -2)`.
pub fn scale_in<'e>(
    precision: &'e Expr,
    value_of: &dyn Fn(&'e Expr) -> &'e Expr,
) -> Option<&'e Expr> {
    match precision.called()? {
        ("^", [scale, power]) if power.literal() == Some(-2.0) => Some(scale),
        ("/", [one, variance]) if one.literal() == Some(1.0) => {
            match value_of(variance).called()? {
                ("^", [scale, power]) if power.literal() == Some(2.0) => Some(scale),
                ("*", [scale, same]) if scale.is_same(same) => Some(scale),
                _ => None,
            }
        }
        _ => None,
    }
}

fn support(own: &Stochastic) -> Ends {
    [(0, "max"), (1, "min")].map(|(side, tighter)| {
        let natural = match own.distribution.support[side] {
            End::Open => None,
            End::At(at) => Some(Expr::new(own.span, Kind::Number(at))),
            End::Argument(at) => Some(own.arguments[at].clone()),
            End::LengthOf(at) => {
                Some(Expr::call(own.span, "length", vec![own.arguments[at].clone()]))
            }
        };
        let both = [natural, own.truncation[side].clone()].into_iter().flatten();
        both.reduce(|a, b| Expr::call(own.span, tighter, vec![a, b]))
    })
}

/// Where the outcome of `dinterval` or `dround` puts its first argument.
fn interval(relation: &Relation) -> Option<[Expr; 2]> {
    let Stochastic { distribution, arguments, span, .. } = relation.stochastic()?;
    let call = |name, left, right| Expr::call(*span, name, vec![left, right]);
    let (number, outcome) = (|x| Expr::new(*span, Kind::Number(x)), || relation.target.clone());
    match distribution.name() {
        "dinterval" => Some(
            [outcome(), call("+", outcome(), number(1.0))]
                .map(|at| call("start of interval", at, arguments[1].clone())),
        ),
        "dround" => Some(["-", "+"].map(|sign| {
            call(
                sign,
                outcome(),
                call("/", number(0.5), call("^", number(10.0), arguments[1].clone())),
            )
        })),
        _ => None,
    }
}

fn number(model: &mut Model) {
    let mut all: Vec<&mut Expr> = model.loops.iter_mut().map(|it| &mut it.over).collect();
    all.extend(model.variables.iter_mut().flat_map(|it| it.declared.iter_mut().flatten()));
    for Relation { target, definition, .. } in &mut model.relations {
        all.push(target);
        match definition {
            Definition::Logical(value) => all.push(value),
            Definition::Stochastic(own) => {
                all.extend(&mut own.arguments);
                all.extend(own.truncation.iter_mut().chain(&mut own.support).flatten());
                all.extend(own.censoring.iter_mut().flat_map(|it| &mut it.ends));
            }
        }
    }
    for expr in all {
        expr.change(&mut |part| {
            part.id = model.expressions;
            model.expressions += 1;
        });
    }
}
