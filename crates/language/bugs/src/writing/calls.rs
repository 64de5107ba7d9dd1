//! Functions and operators as Stan.

use super::Writer;
use super::code::*;
use crate::graph::without_ones;
use crate::model::*;
use crate::vocabulary::{Function, Meaning};

fn is_test(expr: &Expr) -> bool {
    matches!(&expr.kind, Kind::Call(function, _) if function.is_test())
}

/// Keeps Stan from computing with integers, which round down and overflow.
fn as_real(code: &Code) -> Code {
    match code.text.parse::<u32>() {
        Ok(whole) => Code::atom(format!("{whole}.0"), REAL),
        Err(_) if code.binding == Binding::Product => {
            Code { text: format!("1.0 * {}", code.text), ty: REAL, ..*code }
        }
        Err(_) => Code::atom("1.0", REAL).binary("*", code, REAL),
    }
}

/// A function that goes element by element, on single numbers.
fn on_numbers(function: &Function, pattern: &str, given: &[Code]) -> Code {
    let (zero, are_integers) = (Code::number(0.0), given.iter().all(|it| it.ty == INT));
    let ty =
        if function.is_test() || (are_integers && function.keeps_integers()) { INT } else { REAL };
    match (function.name(), given) {
        ("!", [operand]) => operand.binary("==", &zero, INT),
        ("step", [operand]) => operand.binary(">=", &zero, INT),
        ("ifelse", [test, then, otherwise]) => test.truth().choose(then, otherwise),
        ("&&" | "||", [left, right]) => left.truth().binary(pattern, &right.truth(), INT),
        ("/", [left, right]) if are_integers && right.text.parse::<u32>().is_ok() => {
            left.binary("/", &as_real(right), REAL)
        }
        ("/", [left, right]) if are_integers => as_real(left).binary("/", right, REAL),
        (_, [left, right]) if !pattern.contains('$') => left.binary(pattern, right, ty),
        _ => Code::filled(pattern, given, ty),
    }
}

impl<'m> Writer<'m> {
    pub(super) fn call(
        &mut self,
        expr: &'m Expr,
        function: &'static Function,
        arguments: &'m [Expr],
    ) -> Code {
        match (&function.meaning, function.name()) {
            (Meaning::Each(_, pattern, _), _) => self.each(expr, function, pattern, arguments),
            (Meaning::Fold(_), name) => self.fold(name, arguments),
            (_, "dsum") => self.fold("sum", arguments),
            (_, "inprod") => {
                let sides =
                    [&arguments[0], &arguments[1]].map(|side| match self.expression(side) {
                        row if row.ty == ROW => row,
                        other => self.converted(other, VECTOR, side),
                    });
                Code::call("dot_product", &sides, REAL)
            }
            (Meaning::Fixed(letters, result, pattern), _) => {
                let given: Vec<Code> = letters
                    .chars()
                    .zip(arguments)
                    .map(|(letter, it)| self.typed(it, Type::of_letter(letter)))
                    .collect();
                Code::filled(pattern, &given, Type::of_letter(*result))
            }
            (_, "length") => {
                let sizes = self.dimensions(&arguments[0]).into_iter();
                sizes.reduce(|a, b| a.binary("*", &b, INT)).unwrap_or(Code::number(1.0))
            }
            (_, "dim") => match &self.dimensions(&arguments[0])[..] {
                [] => Code::atom("{1}", INTS),
                sizes => Code::atom(format!("{{{}}}", list(sizes)), INTS),
            },
            (_, "t") => self.oriented(&arguments[0], VECTOR).transposed(),
            (_, "%*%") => self.matrix_product(&arguments[0], &arguments[1]),
            _ => self.joined(expr, arguments),
        }
    }

    fn each(
        &mut self,
        expr: &'m Expr,
        function: &Function,
        pattern: &str,
        arguments: &'m [Expr],
    ) -> Code {
        let is_careful = matches!(expr.called(), Some(("*", [a, b])) if self.may_mask(a, b) || self.may_mask(b, a));
        let pattern = if is_careful { "product_or_zero($0, $1)" } else { pattern };
        if arguments.iter().all(|argument| self.is_one_number(argument)) {
            let mut given: Vec<Code> =
                arguments.iter().map(|argument| self.typed(argument, REAL)).collect();
            if given.iter().all(|it| it.ty == INT) && self.may_overflow(expr) {
                given[0] = as_real(&given[0]);
            }
            let code = on_numbers(function, pattern, &given);
            return if is_careful { Code { ty: REAL, ..code } } else { code };
        }
        let is_deep = |part: &Expr| self.is_one_number(part) || self.sizes(part).len() > 2;
        let ty = match self.sizes(expr) {
            // With more than two indices, the elements go into one vector, by rows.
            _ if arguments.iter().all(is_deep) => VECTOR,
            [] | [_] => VECTOR,
            sizes
                if without_ones(sizes).len() == 1
                    && !self.graph.facts[expr.id].has_varying_sizes =>
            {
                VECTOR
            }
            [_, _] => MATRIX,
            _ => return self.refuse(expr, VECTOR),
        };
        let given: Vec<Code> = arguments
            .iter()
            .map(|it| self.typed(it, if self.is_one_number(it) { REAL } else { ty }))
            .collect();
        let is_number = |at: usize| given[at].ty.rank() == 0;
        let sign = match pattern {
            "+" | "-" => pattern,
            "*" if is_number(0) || is_number(1) => "*",
            "/" if is_number(1) => "/",
            "*" => ".*",
            "/" => "./",
            "^" => ".^",
            _ if given.len() == 1 && !function.is_test() => {
                return Code::filled(pattern, &given, ty);
            }
            _ => return self.looped(function, pattern, &given, ty),
        };
        given[0].binary(sign, &given[1], ty)
    }

    /// Through a new function, where Stan's own takes only numbers.
    fn looped(&mut self, function: &Function, pattern: &str, given: &[Code], ty: Type) -> Code {
        let (kind, index) = if ty == VECTOR { ("vector", "i") } else { ("matrix", "i, j") };
        let (mut parameters, mut elements, mut shaped) = (Vec::new(), Vec::new(), 'a');
        for (argument, name) in given.iter().zip('a'..) {
            let is_number = argument.ty.rank() == 0;
            parameters.push(format!("{} {name}", if is_number { "real" } else { kind }));
            elements.push(Code::atom(
                if is_number { name.to_string() } else { format!("{name}[{index}]") },
                REAL,
            ));
            shaped = if is_number { shaped } else { name };
        }
        let columns =
            if ty == VECTOR { String::new() } else { format!("for (j in 1 : cols({shaped})) ") };
        let definition = format!(
            "({}) {{\n{kind}[rows({shaped}){}] result;\nfor (i in 1 : rows({shaped})) {columns}result[{index}] = {};\nreturn result;\n}}",
            parameters.join(", "),
            if ty == VECTOR { String::new() } else { format!(", cols({shaped})") },
            on_numbers(function, pattern, &elements).text,
        );
        let name =
            self.made_up.entry(definition.clone()).or_insert_with(|| self.names.fresh("for_each"));
        self.helpers.add(&format!("{kind} {name}{definition}"));
        Code::call(name, given, ty)
    }

    /// Whether a factor may be zero where the other is infinite, which BUGS takes for zero.
    fn may_mask(&self, factor: &Expr, other: &Expr) -> bool {
        let facts = |expr: &Expr| &self.graph.facts[expr.id];
        let is_switch = |part: &Expr| {
            is_test(part) || part.variable().is_some_and(|it| self.is_drawn_whole(it))
        };
        // As in `p * log(p)`, where `p` may underflow.
        let is_own_log = |part: &Expr| match (part.called(), factor.variable()) {
            (Some(("log", [inner])), Some(own)) => inner.variable() == Some(own),
            _ => false,
        };
        let may_be_zero = facts(factor).is_ever_zero
            || (facts(factor).is_ever_wild && (factor.any(&is_switch) || other.any(&is_own_log)));
        let may_be_infinite = |part: &Expr| match part.called() {
            Some(("log" | "logit", [inner])) => {
                facts(inner).is_ever_wild || facts(part).is_ever_infinite
            }
            Some(("/", [_, divisor])) => facts(divisor).is_ever_zero,
            _ => facts(part).is_ever_infinite,
        };
        let is_defined_so = |part: &Expr| {
            let relations = part.variable().into_iter().flat_map(|it| &self.graph.relations[it]);
            relations.map(|&it| &self.graph.model.relations[it].definition).any(|definition| {
                matches!(definition, Definition::Logical(value) if value.called().is_some_and(|(name, _)| name == "log") && may_be_infinite(value))
            })
        };
        may_be_zero && other.any(&|part| may_be_infinite(part) || is_defined_so(part))
    }

    fn is_drawn_whole(&self, variable: VariableId) -> bool {
        let mut relations =
            self.graph.relations[variable].iter().map(|&it| &self.graph.model.relations[it]);
        relations.any(|it| it.stochastic().is_some_and(|own| own.distribution.is_discrete()))
    }

    fn may_overflow(&self, expr: &Expr) -> bool {
        let facts = &self.graph.facts[expr.id];
        let is_open =
            matches!(expr.called(), Some(("*", [a, b])) if !self.is_small(a) && !self.is_small(b));
        facts.is_ever_large || (facts.is_ever_wild && is_open && !self.integers.is_wanted[expr.id])
    }

    /// Whether an integer is an indicator, a category or the like.
    fn is_small(&self, expr: &Expr) -> bool {
        let is_category =
            |&relation: &RelationId| match &self.graph.model.relations[relation].definition {
                Definition::Stochastic(own) => {
                    ["dbern", "dcat"].iter().any(|it| own.distribution.name().starts_with(it))
                }
                Definition::Logical(value) => value.literal().is_some_and(|it| it.abs() <= 10.0),
            };
        match (&expr.kind, expr.called()) {
            (Kind::Number(number), _) => *number <= 10.0,
            (Kind::Variable(variable, _), _) => {
                self.is_drawn_whole(*variable)
                    && self.graph.relations[*variable].iter().all(is_category)
            }
            (_, Some(("+" | "-" | "*", parts))) => parts.iter().all(|part| self.is_small(part)),
            _ => is_test(expr),
        }
    }

    fn fold(&mut self, name: &str, arguments: &'m [Expr]) -> Code {
        let keeps_integers = matches!(name, "sum" | "max" | "min");
        let parts: Vec<Code> = (arguments.iter())
            .map(|argument| match self.expression(argument) {
                number if number.ty.rank() == 0 && name != "sd" => number,
                whole if whole.ty.leaf == Leaf::Int && keeps_integers => {
                    self.converted(whole, INTS, argument).through(name, INT)
                }
                whole if [ROW, MATRIX].contains(&whole.ty) => whole.through(name, REAL),
                whole => self.converted(whole, VECTOR, argument).through(name, REAL),
            })
            .collect();
        let combined = parts.into_iter().reduce(|a, b| {
            let ty = if a.ty == b.ty { a.ty } else { REAL };
            match (name, ty) {
                ("sum", _) => a.binary("+", &b, ty),
                ("prod", INT) => as_real(&a).binary("*", &b, REAL),
                ("prod", _) => a.binary("*", &b, ty),
                (_, INT) => Code::call(name, &[a, b], ty),
                _ => Code::call(&format!("f{name}"), &[a, b], ty),
            }
        });
        combined.expect("it has an argument")
    }

    /// As a matrix, or as a row or a column. One index alone makes it `usual`.
    fn oriented(&mut self, expr: &'m Expr, usual: Type) -> Code {
        let code = self.expression(expr);
        let ty = match (code.ty.rank(), self.sizes(expr)) {
            (2.., _) => MATRIX,
            (_, [1, _]) => ROW,
            (_, [_, _]) => VECTOR,
            _ => usual,
        };
        self.converted(code, ty, expr)
    }

    fn matrix_product(&mut self, left: &'m Expr, right: &'m Expr) -> Code {
        let is_outer = matches!(self.sizes(right), [1, _]);
        let (left, right) = (
            self.oriented(left, if is_outer { VECTOR } else { ROW }),
            self.oriented(right, VECTOR),
        );
        let ty = match (left.ty, right.ty) {
            (ROW, VECTOR) => REAL,
            (ROW, MATRIX) => ROW,
            (MATRIX, VECTOR) => VECTOR,
            (VECTOR, ROW) | (MATRIX, MATRIX) => MATRIX,
            _ => {
                return left.through("to_matrix", MATRIX).binary(
                    "*",
                    &right.through("to_matrix", MATRIX),
                    MATRIX,
                );
            }
        };
        left.binary("*", &right, ty)
    }

    /// `c(…)`.
    fn joined(&mut self, expr: &Expr, arguments: &'m [Expr]) -> Code {
        let given: Vec<Code> = arguments.iter().map(|argument| self.expression(argument)).collect();
        if given.iter().all(|it| it.ty == INT) && self.integers.is_wanted[expr.id] {
            return Code::atom(format!("{{{}}}", list(&given)), INTS);
        } else if given.iter().all(|it| it.ty.rank() == 0) {
            return Code::atom(format!("[{}]'", list(&given)), VECTOR);
        } else if arguments.iter().any(|it| self.sizes(it).len() > 2) {
            return self.refuse(expr, VECTOR);
        }
        let vectors = given.into_iter().map(|part| self.converted(part, VECTOR, expr));
        vectors
            .reduce(|a, b| Code::call("append_row", &[a, b], VECTOR))
            .expect("it has an argument")
    }
}
