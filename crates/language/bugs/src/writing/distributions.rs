//! Distributions as Stan: their statements, their draws and their functions.

use stan_rewrite::translation::written_for;

use super::Writer;
use super::code::*;
use crate::graph::Role;
use crate::model::*;
use crate::simplify::scale_in;
use crate::vocabulary::{Distribution, End};

/// How many definitions deep a sign or a switch is looked for.
const MOST_DEFINITIONS: usize = 3;

/// `name(first, arguments)` or `name(first | arguments)`, where either side may be empty.
fn applied(name: &str, first: &str, separator: &str, arguments: &str) -> String {
    let separator = if first.is_empty() || arguments.is_empty() { "" } else { separator };
    format!("{name}({first}{separator}{arguments})")
}

impl<'m> Writer<'m> {
    fn definitions(&self, expr: &Expr) -> impl Iterator<Item = &'m Definition> {
        let relations = expr.variable().into_iter().flat_map(|it| &self.graph.relations[it]);
        relations.map(|&relation| &self.graph.model.relations[relation].definition)
    }

    pub(super) fn is_never_negative(&self, expr: &Expr, depth: usize) -> bool {
        let is_so = |definition: &Definition| match definition {
            Definition::Logical(value) => {
                depth < MOST_DEFINITIONS && self.is_never_negative(value, depth + 1)
            }
            Definition::Stochastic(own) => own.support[0].as_ref().is_some_and(|it| {
                depth < MOST_DEFINITIONS && self.is_never_negative(it, depth + 1)
            }),
        };
        match (&expr.kind, expr.called()) {
            (Kind::Number(_), _) | (_, Some(("exp" | "sqrt" | "abs" | "ilogit", _))) => true,
            (Kind::Variable(variable, _), _) => {
                !self.graph.variables[*variable].values.iter().any(|&value| value < 0.0)
                    && self.definitions(expr).all(is_so)
            }
            (_, Some(("max", parts))) => {
                parts.iter().any(|part| self.is_never_negative(part, depth))
            }
            (_, Some(("+" | "*" | "/", parts))) => {
                parts.iter().all(|part| self.is_never_negative(part, depth))
            }
            _ => false,
        }
    }

    /// Whether a continuous unknown can switch it to exactly 0.
    fn has_switch(&self, expr: &Expr, depth: usize) -> bool {
        let is_in = |definition: &Definition| matches!(definition, Definition::Logical(value) if self.has_switch(value, depth + 1));
        match &expr.kind {
            Kind::Call(function, _) if function.is_test() => self.graph.facts[expr.id].is_ever_wild,
            Kind::Call(_, parts) => parts.iter().any(|part| self.has_switch(part, depth)),
            _ => depth < MOST_DEFINITIONS && self.definitions(expr).any(is_in),
        }
    }

    /// Whether some part of it is 0 in the data, or can be switched to 0 by an unknown.
    fn may_vanish(&self, expr: &Expr, depth: usize) -> bool {
        let is_in = |definition: &Definition| match definition {
            Definition::Logical(value) => self.may_vanish(value, depth + 1),
            Definition::Stochastic(own) => own.distribution.is_discrete(),
        };
        match &expr.kind {
            Kind::Call(function, parts) => {
                let is_zero =
                    |part: &Expr| function.name() == "*" && self.graph.facts[part.id].is_ever_zero;
                function.is_test()
                    || parts.iter().any(|it| is_zero(it) || self.may_vanish(it, depth))
            }
            _ => depth < MOST_DEFINITIONS && self.definitions(expr).any(is_in),
        }
    }

    fn standard_deviation(&mut self, precision: &'m Expr) -> Code {
        if let Some(scale) = scale_in(precision, &|it| it) {
            let code = self.typed(scale, REAL);
            return if self.is_never_negative(scale, 0) { code } else { code.through("abs", REAL) };
        }
        let variance = match precision.called() {
            Some(("^", [variance, power])) if power.literal() == Some(-1.0) => Some(variance),
            Some(("/", [one, variance])) if one.literal() == Some(1.0) => Some(variance),
            _ => None,
        };
        let neat = |exact: f64| {
            let short: f64 = format!("{exact:.3e}").parse().ok()?;
            ((short / exact - 1.0).abs() < 1e-15).then_some(short)
        };
        match (variance, precision.literal().and_then(|it| neat(it.sqrt().recip()))) {
            (Some(variance), _) => self.typed(variance, REAL).through("sqrt", REAL),
            (_, Some(short)) => Code::number(short),
            _ => self.typed(precision, REAL).through("inv_sqrt", REAL),
        }
    }

    /// Whether it is all of a node with a Dirichlet distribution.
    fn is_simplex(&self, expr: &Expr) -> bool {
        let Some(variable) = expr.variable() else { return false };
        let is_whole = |index: &Option<Expr>| {
            index.as_ref().is_none_or(|it| !self.graph.facts[it.id].is_ever_partial)
        };
        self.layouts[variable]
            .form
            .as_ref()
            .and_then(|form| form.structured_type(1))
            .is_some_and(|ty| ty == VECTOR)
            && self.sizes(expr).len() == 1
            && expr.indices().last().is_none_or(is_whole)
    }

    /// Stan's arguments, as a list.
    fn arguments(&mut self, of: &Distribution, arguments: &'m [Expr]) -> String {
        if of.has_tails() {
            self.helpers.add_family(of);
        }
        let given: Vec<Code> = (of.arguments().zip(arguments))
            .map(|((_, letter), argument)| match (letter, argument.called()) {
                ('s', _) => self.standard_deviation(argument),
                ('q', Some(("^", [scale, power]))) if power.literal() == Some(-1.0) => {
                    self.typed(scale, REAL)
                }
                ('q', _) if argument.literal() == Some(1.0) => Code::number(1.0),
                ('q', _) => self.typed(argument, REAL).through("inv", REAL),
                ('p', _) if !self.is_simplex(argument) => {
                    self.typed(argument, VECTOR).through("normalised", VECTOR)
                }
                _ => self.typed(argument, Type::of_letter(letter)),
            })
            .collect();
        Code::filled(of.stan.1, &given, REAL).text
    }

    /// The distribution, or its stand-in for arguments at the edge of their range.
    fn careful(&self, of: &'static Distribution, arguments: &[Expr]) -> &'static Distribution {
        let facts = |at: usize| &self.graph.facts[arguments[at].id];
        let is_needed = || match of.name() {
            "dmulti" => {
                facts(0).is_ever_zero || facts(1).is_ever_wild || self.has_switch(&arguments[0], 0)
            }
            "dnegbin" => facts(1).is_ever_zero || arguments.iter().any(|it| self.may_vanish(it, 0)),
            _ => facts(0).is_ever_zero || self.has_switch(&arguments[0], 0),
        };
        of.variant("edge").filter(|_| is_needed()).unwrap_or(of)
    }

    /// `y ~ normal(mu, sigma)`.
    pub(super) fn tilde(&mut self, id: RelationId) -> String {
        let relation = &self.graph.model.relations[id];
        let own = relation.stochastic().expect("it has a density");
        let is_latent =
            self.graph.passes[id].clone().any(|node| self.graph.nodes[node].role == Role::Latent);
        let is_truncated = own.truncation.iter().any(Option::is_some);
        let of = match own.distribution {
            of if is_truncated => of,
            of if is_latent && of.name() == "dmulti" => of.variant("edge").unwrap_or(of),
            of => self.careful(of, &own.arguments),
        };
        let ty = Type::of_letter(of.outcome);
        let outcome = match self.layouts[relation.variable]
            .states
            .clone()
            .filter(|_| is_latent && of.is_discrete())
        {
            Some(states) => {
                let rank = self.layouts[relation.variable].sizes.len();
                let code = self.indexed(&states, Type::of(rank, true), &relation.target);
                let code = Code { text: written_for(relation.target.span, &code.text), ..code };
                self.converted(code, ty, &relation.target)
            }
            None => self.typed(&relation.target, ty),
        };
        let mut text =
            format!("{} ~ {}({})", outcome.text, of.stan.0, self.arguments(of, &own.arguments));
        if is_truncated {
            let [low, high] =
                own.truncation.each_ref().map(|end| end.as_ref().map(|it| self.typed(it, ty).text));
            text += &format!(" T[{}, {}]", low.unwrap_or_default(), high.unwrap_or_default());
        }
        text + ";"
    }

    /// The tighter of some limits on each side.
    pub(super) fn ends(&mut self, limits: [Vec<&'m Expr>; 2], ty: Type) -> [Option<Code>; 2] {
        let mut names = if ty == INT { ["max", "min"] } else { ["fmax", "fmin"] }.into_iter();
        limits.map(|side| {
            let name = names.next().unwrap_or_default();
            let codes: Vec<Code> = side.into_iter().map(|limit| self.typed(limit, ty)).collect();
            codes.into_iter().reduce(|a, b| Code::call(name, &[a, b], ty))
        })
    }

    /// The truncation, narrowed by the observed interval if `is_in_interval`, as two arguments.
    fn interval(&mut self, own: &'m Stochastic, is_in_interval: bool) -> Option<String> {
        let ty = Type::of_letter(own.distribution.outcome);
        let censoring = own.censoring.as_ref().filter(|_| is_in_interval);
        let limits = [0, 1].map(|side| {
            own.truncation[side].iter().chain(censoring.map(|it| &it.ends[side])).collect()
        });
        let open = if ty == INT {
            ["0", "2147483647"]
        } else {
            ["negative_infinity()", "positive_infinity()"]
        };
        match self.ends(limits, ty) {
            [None, None] => None,
            ends => Some(
                [0, 1].map(|side| ends[side].as_ref().map_or(open[side], |it| &it.text)).join(", "),
            ),
        }
    }

    /// The probability of the interval in which a censored node lies.
    pub(super) fn censored_term(&mut self, own: &'m Stochastic) -> String {
        let (of, arguments) = (own.distribution, self.arguments(own.distribution, &own.arguments));
        let name = format!("{}_log_mass", of.stan.0);
        let masses = [true, false].map(|is_in_interval| {
            Some(applied(&name, &self.interval(own, is_in_interval)?, ", ", &arguments))
        });
        format!("target += {};", masses.into_iter().flatten().collect::<Vec<_>>().join(" - "))
    }

    pub(super) fn draw(&mut self, own: &'m Stochastic, is_in_interval: bool) -> Code {
        let interval = self.interval(own, is_in_interval);
        let of = match own.distribution {
            of if interval.is_some() => of,
            // Stan's generators refuse a mean of 0, and take the number of trials from no outcome.
            of if matches!(of.name(), "dpois" | "dmulti") => of.variant("edge").unwrap_or(of),
            of if of.name() == "dbin" => of,
            of => self.careful(of, &own.arguments),
        };
        let name =
            format!("{}_{}", of.stan.0, if interval.is_some() { "between_rng" } else { "rng" });
        let arguments = self.arguments(of, &own.arguments);
        Code::atom(
            applied(&name, &interval.unwrap_or_default(), ", ", &arguments),
            Type::of_letter(of.outcome),
        )
    }

    /// Such as `pnorm(x, mu, tau)`.
    pub(super) fn function_of(
        &mut self,
        letter: char,
        of: &'static Distribution,
        all: &'m [Expr],
    ) -> Code {
        let (first, rest, ty) = (&all[0], &all[1..], Type::of_letter(of.outcome));
        let used = match letter {
            'd' | 'l' if of.name() == "dmulti" => of.variant("edge").unwrap_or(of),
            'd' | 'l' => self.careful(of, rest),
            _ => of,
        };
        let arguments = self.arguments(used, rest);
        let call = |ending: &str, first: &Code, separator, ty| {
            Code::atom(
                applied(&format!("{}_{ending}", used.stan.0), &first.text, separator, &arguments),
                ty,
            )
        };
        match letter {
            'q' => return call("quantile", &self.typed(first, REAL), ", ", ty),
            'p' => {
                let x = self.typed(first, REAL);
                let x = if x.ty != INT && ty == INT {
                    self.converted(x.through("floor", REAL), INT, first)
                } else {
                    x
                };
                return call("below", &x, ", ", REAL);
            }
            _ => {}
        }
        let x = self.typed(first, ty);
        let log_density = call(if of.is_discrete() { "lpmf" } else { "lpdf" }, &x, " | ", REAL);
        let (inside, outside) = match letter {
            'd' => (log_density.through("exp", REAL), 0.0),
            _ => (log_density, f64::NEG_INFINITY),
        };
        // Outside the support, Stan's densities are errors.
        let tests = of.support.into_iter().zip(["<", ">"]).filter(|_| of.is_scalar()).filter_map(
            |(end, sign)| match end {
                End::At(at) => Some(x.binary(sign, &Code::number(at), INT)),
                End::Argument(at) => Some(x.binary(sign, &self.typed(&rest[at], REAL), INT)),
                End::Open | End::LengthOf(_) => None,
            },
        );
        match tests.reduce(|a, b| a.binary("||", &b, INT)) {
            Some(is_outside) => is_outside.choose(&Code::number(outside), &inside),
            None => inside,
        }
    }
}
