//! Expressions, and the arguments of calls.

use stan_diagnostics::Span;

use super::Parser;
use super::lexer::{Class, Token};
use crate::codes::{CALL, Fallible, SYNTAX, UNSUPPORTED, advised, error};
use crate::model::{Expr, Kind};
use crate::vocabulary::{Distribution, function, function_of_distribution, unknown};

/// In one statement. Stan's nesting grows with some of them, and the time to write it with all.
const MOST_OPERATIONS: usize = 5_000;

const NOT: u8 = 3;
const MINUS: u8 = 9;
const POWER: u8 = 10;

/// How tightly an operator binds, which is as in R.
fn binding(sign: &str) -> Option<u8> {
    Some(match sign {
        "||" | "|" => 1,
        "&&" | "&" => 2,
        "<" | "<=" | ">" | ">=" | "==" | "!=" => 4,
        "+" | "-" => 5,
        "*" | "/" => 6,
        "%*%" | "%%" | "%/%" => 7,
        ":" => 8,
        "^" | "**" => POWER,
        _ => return None,
    })
}

impl<'t> Parser<'t> {
    pub(super) fn expression(&mut self) -> Fallible<Expr> {
        self.operand(0)
    }

    /// Nothing where one of these signs comes next.
    pub(super) fn expression_before(&mut self, signs: &[&str]) -> Fallible<Option<Expr>> {
        (!signs.contains(&self.peek().text)).then(|| self.expression()).transpose()
    }

    fn operand(&mut self, least: u8) -> Fallible<Expr> {
        let first = self.peek();
        let mut left = self.nested(Self::primary)?;
        while let Some(binding) = binding(self.peek().text).filter(|&binding| binding >= least) {
            let sign = self.take().text;
            self.operations += 1;
            if self.operations > MOST_OPERATIONS {
                let message = format!("this statement has more than {MOST_OPERATIONS} operators");
                return Err(error(&UNSUPPORTED, self.since(first), message));
            }
            let right = self.nested(|it| it.operand(binding + u8::from(binding != POWER)))?;
            left = Expr::call(self.since(first), sign, vec![left, right]);
        }
        Ok(left)
    }

    fn primary(&mut self) -> Fallible<Expr> {
        let first = self.peek();
        if first.class == Class::Number {
            self.take();
            let span = self.since(first);
            let number =
                first.text.parse().map_err(|_| error(&SYNTAX, span, "this is no number"))?;
            Ok(Expr::new(span, Kind::Number(number)))
        } else if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")").map(|()| inner)
        } else if self.eat("+") {
            self.operand(MINUS)
        } else if self.eat("-") || self.eat("!") {
            let (name, binding) = if first.text == "-" { ("unary -", MINUS) } else { ("!", NOT) };
            let operand = self.operand(binding)?;
            Ok(Expr::call(self.since(first), name, vec![operand]))
        } else {
            let name = self.name("a value")?;
            if self.peek().text == "(" { self.call(name) } else { self.reference(name) }
        }
    }

    pub(super) fn reference(&mut self, name: Token<'t>) -> Fallible<Expr> {
        let indices = self.indices()?;
        let is_it = |id: &&usize| self.model.loops[**id].counter == name.text;
        let kind = match self.open_loops.iter().rfind(is_it) {
            Some(&id) if indices.is_empty() => Kind::Counter(id),
            _ => Kind::Variable(self.variable(name, indices.len())?, indices),
        };
        Ok(Expr::new(self.since(name), kind))
    }

    pub(super) fn indices(&mut self) -> Fallible<Vec<Option<Expr>>> {
        let mut indices = Vec::new();
        if self.eat("[") {
            while indices.is_empty() || self.eat(",") {
                indices.push(self.expression_before(&[",", "]"])?);
            }
            self.expect("]")?;
        }
        Ok(indices)
    }

    /// Each with its name, if it has one.
    fn arguments(&mut self) -> Fallible<Vec<(Option<Token<'t>>, Expr)>> {
        self.expect("(")?;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            let label = (self.ahead(1) == "=").then(|| self.name("a name")).transpose()?;
            _ = label.is_some() && self.eat("=");
            arguments.push((label, self.expression()?));
        }
        Ok(arguments)
    }

    fn call(&mut self, name: Token<'t>) -> Fallible<Expr> {
        let place = self.since(name);
        let labelled = self.arguments()?;
        let span = self.since(name);
        if let Some(label) = labelled.iter().find_map(|(label, _)| *label) {
            let message = format!("the arguments of `{}` have no names", name.text);
            return Err(error(&CALL, Span::new(self.file, label.range), message));
        }
        let arguments: Vec<Expr> = labelled.into_iter().map(|(_, value)| value).collect();
        let given = arguments.len();
        let (kind, wanted) = match (function(name.text), function_of_distribution(name.text)) {
            (Some(function), _) => (Kind::Call(function, arguments), function.arity()),
            (_, Some((letter, of))) => {
                (Kind::OfDistribution(letter, of, arguments), Some(of.arguments().count() + 1))
            }
            _ => return Err(unknown(name.text, place, false)),
        };
        if wanted.map_or(given == 0, |wanted| wanted != given) {
            let wanted = wanted.map_or("at least 1".to_owned(), |count| count.to_string());
            let message =
                format!("the number of arguments of `{}` is {wanted}, not {given}", name.text);
            return Err(error(&CALL, span, message));
        }
        Ok(Expr::new(span, kind))
    }

    /// In JAGS's order and with its meanings, whichever names NIMBLE's spelling gave them.
    pub(super) fn arguments_of(&mut self, of: &Distribution, name: Token) -> Fallible<Vec<Expr>> {
        let labelled = self.arguments()?;
        if of.is_variadic() && !labelled.is_empty() {
            let values = labelled.into_iter().map(|(_, value)| value);
            return Ok(vec![Expr::call(self.since(name), "dsum", values.collect())]);
        }
        let names: Vec<&str> = of.arguments().map(|(name, _)| name).collect();
        let mistake = |span, message: String| {
            advised(&CALL, span, message, format!("write `{}({})`", name.text, names.join(", ")))
        };
        if labelled.len() != names.len() {
            let (wanted, given) = (names.len(), labelled.len());
            let message =
                format!("the number of arguments of `{}` is {wanted}, not {given}", name.text);
            return Err(mistake(self.since(name), message));
        }
        let (mut placed, mut unnamed) = (vec![None; names.len()], Vec::new());
        for (label, value) in labelled {
            let Some(label) = label else {
                unnamed.push(value);
                continue;
            };
            let span = value.span;
            let power =
                |value, of| Expr::call(span, "^", vec![value, Expr::new(span, Kind::Number(of))]);
            let (own, value) = match label.text {
                own if names.contains(&own) => (own, value),
                "sd" | "sdlog" | "sigma" => ("tau", power(value, -2.0)),
                "var" | "varlog" | "sigma2" => ("tau", power(value, -1.0)),
                "scale" => ("rate", power(value, -1.0)),
                "cov" => ("prec", Expr::call(span, "inverse", vec![value])),
                "taulog" => ("tau", value),
                "meanlog" | "mu" => ("mean", value),
                other => (other, value),
            };
            match names.iter().position(|name| *name == own).map(|at| &mut placed[at]) {
                Some(place @ None) => *place = Some(value),
                _ => {
                    let message = format!("`{}` cannot take `{}` here", name.text, label.text);
                    return Err(mistake(Span::new(self.file, label.range), message));
                }
            }
        }
        let mut unnamed = unnamed.into_iter();
        Ok(placed.into_iter().filter_map(|value| value.or_else(|| unnamed.next())).collect())
    }
}
