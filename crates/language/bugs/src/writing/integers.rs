//! Which variables are integers. BUGS has only reals, so these are the ones that Stan needs as
//! integers and whose values are surely whole.

use crate::graph::{Graph, Role};
use crate::model::*;
use crate::vocabulary::{Distribution, Meaning};

pub struct Integers {
    /// By variable.
    pub is_integer: Vec<bool>,
    /// By expression: whether it is, or adds up to, an index, a size or a count.
    pub is_wanted: Vec<bool>,
}

pub fn is_whole(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < 2e9
}

/// The arguments that are integers where the call's result is one.
fn carriers(expr: &Expr) -> Option<&[Expr]> {
    let Kind::Call(function, arguments) = &expr.kind else { return None };
    match function.name() {
        "ifelse" => Some(&arguments[1..]),
        name => (name == "c" || function.keeps_integers()).then_some(arguments),
    }
}

fn gives_integers(expr: &Expr, is_integer: &[bool]) -> bool {
    match (&expr.kind, carriers(expr)) {
        (_, Some(arguments)) => arguments.iter().all(|it| gives_integers(it, is_integer)),
        (Kind::Number(number), _) => is_whole(*number),
        (Kind::Counter(_), _) => true,
        (Kind::Variable(variable, _), _) => is_integer[*variable],
        (Kind::Call(function, _), _) => {
            let is_size = matches!(function.name(), "length" | "dim");
            function.is_test()
                || is_size
                || matches!(function.meaning, Meaning::Fixed(_, 'i' | 'a', _))
        }
        (Kind::OfDistribution(letter, of, _), _) => *letter == 'q' && of.is_discrete(),
    }
}

fn counts<'e>(of: &Distribution, arguments: &'e [Expr]) -> impl Iterator<Item = &'e Expr> {
    of.arguments().zip(arguments).filter(|((_, letter), _)| *letter == 'i').map(|(_, it)| it)
}

/// The expressions that stand where Stan takes only integers.
fn demands(model: &Model) -> Vec<&Expr> {
    let mut all: Vec<&Expr> = model.loops.iter().map(|it| &it.over).collect();
    all.extend(model.variables.iter().flat_map(|it| it.declared.iter().flatten()));
    for relation in &model.relations {
        let Some(own) = relation.stochastic() else { continue };
        all.extend(counts(own.distribution, &own.arguments));
        if own.distribution.is_discrete() {
            all.extend(own.truncation.iter().flatten().chain([&relation.target]));
        }
    }
    model.walk(&mut |expr| match &expr.kind {
        Kind::Variable(_, indices) => all.extend(indices.iter().flatten()),
        Kind::Call(function, arguments) => {
            let Meaning::Fixed(letters, ..) = function.meaning else { return };
            all.extend(
                letters
                    .chars()
                    .zip(arguments)
                    .filter(|(it, _)| "ia".contains(*it))
                    .map(|(_, it)| it),
            );
        }
        Kind::OfDistribution(letter, of, arguments) => {
            all.extend(counts(of, &arguments[1..]));
            all.extend(arguments.first().filter(|_| of.is_discrete() && *letter != 'q'));
        }
        _ => {}
    });
    all
}

impl Integers {
    pub fn of(graph: &Graph) -> Integers {
        let model = graph.model;
        let (mut is_integer, mut is_wanted) =
            (vec![false; model.variables.len()], vec![false; model.expressions]);
        let mut waiting = demands(model);
        while let Some(expr) = waiting.pop() {
            is_wanted[expr.id] = true;
            waiting.extend(carriers(expr).into_iter().flatten());
            let Some(variable) = expr.variable().filter(|&variable| !is_integer[variable]) else {
                continue;
            };
            is_integer[variable] = true;
            for &relation in &graph.relations[variable] {
                if let Definition::Logical(value) = &model.relations[relation].definition {
                    waiting.push(value);
                }
            }
        }
        for (variable, own) in graph.variables.iter().enumerate() {
            let is_total = own.sizes.is_empty() && graph.has_role(variable, Role::Generated);
            let are_whole = own.values.iter().all(|&value| value.is_nan() || is_whole(value));
            is_integer[variable] = (is_integer[variable] || is_total) && are_whole;
        }
        // Each variable counts as an integer until one of its relations shows otherwise.
        let mut waiting: Vec<RelationId> = (0..model.relations.len()).collect();
        let mut readers = vec![Vec::new(); model.variables.len()];
        for (id, relation) in model.relations.iter().enumerate() {
            for expr in relation.expressions() {
                expr.walk(&mut |part| {
                    part.variable().into_iter().for_each(|read| readers[read].push(id))
                });
            }
        }
        while let Some(id) = waiting.pop() {
            let relation = &model.relations[id];
            let is_observed =
                || graph.passes[id].clone().all(|node| graph.nodes[node].role == Role::Observed);
            let holds = || match &relation.definition {
                Definition::Logical(value) => gives_integers(value, &is_integer),
                Definition::Stochastic(own) => own.distribution.is_discrete(),
            };
            if is_integer[relation.variable] && !holds() && !is_observed() {
                is_integer[relation.variable] = false;
                waiting.append(&mut readers[relation.variable]);
            }
        }
        Integers { is_integer, is_wanted }
    }
}
