//! Reads the notation in which the table writes overloads.
//!
//! `matrix[m, n] A, vector[n] b -> vector[m]` gives types, argument names and sizes at once. A size
//! is `_` or arithmetic over free names and the integer arguments. `a|b` is either type; as a
//! result, it is `a` where every argument is a scalar. `array[...]` is any number of dimensions,
//! the same throughout the line. Clauses follow, each after `;`:
//!
//! - `T = a|b`: what `T` may be. `real(T)` and `complex(T)` change its kind of number.
//! - `depth 8`: the most that `...` stands for, where that is not 7.
//! - `complex too`: the line holds again with complex numbers for real ones.
//! - `needs n <= m, a == b`: what else the sizes must satisfy.
//!
//! The table is part of the program and a test reads all of it, so a mistake in it panics.

use std::sync::Arc;

use stan_program::{FunctionType, Type};

use crate::overload::{Condition, Element, Overload, Pattern, Size, SizeOp, Slot};

const USUAL_DEPTH: usize = 7;

/// The containers among a call's `reals` and `ints` share one length.
const ALIASES: [(&str, &str); 6] = [
    ("reals", "real|array[length] real|vector[length]|row_vector[length]"),
    ("ints", "int|array[length] int"),
    ("numbers", "ints|reals"),
    ("vectors", "vector[K]|row_vector[K]|array[length] vector[K]|array[length] row_vector[K]"),
    ("dense", "vector|row_vector|matrix"),
    ("any", "int|real|complex|dense|complex_vector|complex_row_vector|complex_matrix"),
];

pub(crate) fn overloads(line: &str, into: &mut Vec<Overload>) {
    let names = crate::display::parameters(line).map(crate::display::parameter_name).collect();
    let mut parser = Parser { rest: line, names };
    let slots = if parser.eat("->") { Vec::new() } else { parser.list("->", Parser::slot) };
    let mut overload = Overload {
        slots,
        results: parser.choices(),
        generics: vec![Type::Void],
        deepest: if line.contains("...") { USUAL_DEPTH } else { 0 },
        conditions: Vec::new(),
        variables: 0,
    };
    let mut complex_too = false;
    while parser.eat(";") {
        if parser.eat("T =") {
            overload.generics = parser.choices().iter().map(fixed_type).collect();
        } else if parser.eat("depth") {
            overload.deepest = parser.word().parse().expect("a depth is a number");
        } else if parser.eat("needs") {
            overload.conditions = parser.list("", Parser::condition);
        } else {
            parser.expect("complex too");
            complex_too = true;
        }
    }
    assert!(parser.rest.is_empty(), "unread text in `{line}`");
    overload.variables = parser.names.len();
    let twin = complex_too.then(|| overload.complex());
    into.extend(std::iter::once(overload).chain(twin));
}

fn fixed_type(pattern: &Pattern) -> Type {
    pattern.ty(crate::overload::Binding { generic: &Type::Void, depth: 0 })
}

struct Parser<'a> {
    rest: &'a str,
    /// The parameters, then the other size variables.
    names: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        let after = self.rest.trim_start().strip_prefix(text);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn expect(&mut self, text: &str) {
        assert!(self.eat(text), "expected `{text}` at `{}`", self.rest);
    }

    fn next_word(&self) -> &'a str {
        let rest = self.rest.trim_start();
        &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())]
    }

    fn word(&mut self) -> &'a str {
        let word = self.next_word();
        assert!(!word.is_empty() && self.eat(word), "expected a word at `{}`", self.rest);
        word
    }

    fn list<T>(&mut self, end: &str, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![item(self)];
        while self.eat(",") {
            items.push(item(self));
        }
        self.expect(end);
        items
    }

    fn alias(&self) -> Option<(&'static str, &'static str)> {
        let word = self.next_word();
        ALIASES.into_iter().find(|(name, _)| *name == word)
    }

    fn slot(&mut self) -> Slot {
        let is_data = self.eat("data ");
        let alias = self.alias().map(|(name, _)| name);
        let choices = self.choices();
        Slot { name: self.word().to_owned(), is_data, alias, choices }
    }

    fn choices(&mut self) -> Vec<Pattern> {
        let mut choices = Vec::new();
        loop {
            if let Some((name, meaning)) = self.alias() {
                self.expect(name);
                let after = std::mem::replace(&mut self.rest, meaning);
                choices.extend(self.choices());
                self.rest = after;
            } else {
                choices.push(self.pattern());
            }
            if !self.eat("|") {
                return choices;
            }
        }
    }

    fn pattern(&mut self) -> Pattern {
        let mut arrays = Vec::new();
        if self.eat("array[") {
            arrays = self.list("]", |parser| (!parser.eat("...")).then(|| parser.sum()));
        }
        let element = self.element();
        Pattern {
            shared_arrays: arrays.iter().position(Option::is_none),
            arrays: arrays.into_iter().flatten().collect(),
            element,
            sizes: if self.eat("[") { self.list("]", Self::sum) } else { Vec::new() },
        }
    }

    fn element(&mut self) -> Element {
        if self.eat("(") {
            let arguments = self.list(") =>", |parser| {
                let is_data = parser.eat("data ");
                (fixed_type(&parser.pattern()), is_data)
            });
            let result = fixed_type(&self.pattern());
            return Element::Fixed(Type::Function(Arc::new(FunctionType { arguments, result })));
        }
        Element::Fixed(match self.word() {
            "T" => return Element::Generic,
            "real" if self.eat("(T)") => return Element::RealGeneric,
            "complex" if self.eat("(T)") => return Element::ComplexGeneric,
            "tuple" if self.eat("(") => return Element::Tuple(self.list(")", Self::pattern)),
            "int" => Type::Int,
            "real" => Type::Real,
            "complex" => Type::Complex,
            "vector" => Type::Vector,
            "row_vector" => Type::RowVector,
            "matrix" => Type::Matrix,
            "complex_vector" => Type::ComplexVector,
            "complex_row_vector" => Type::ComplexRowVector,
            "complex_matrix" => Type::ComplexMatrix,
            other => panic!("`{other}` is no type"),
        })
    }

    fn condition(&mut self) -> Condition {
        let left = self.sum();
        if self.eat("==") {
            return Condition::Equal(left, self.sum());
        }
        self.expect("<=");
        Condition::AtMost(left, self.sum())
    }

    fn chain(&mut self, operators: [(&str, SizeOp); 2], operand: fn(&mut Self) -> Size) -> Size {
        let mut size = operand(self);
        while let Some((_, operator)) = operators.into_iter().find(|(text, _)| self.eat(text)) {
            size = Size::Binary(operator, Box::new(size), Box::new(operand(self)));
        }
        size
    }

    fn sum(&mut self) -> Size {
        self.chain([("+", SizeOp::Add), ("-", SizeOp::Subtract)], |parser| {
            parser.chain([("*", SizeOp::Multiply), ("/", SizeOp::Divide)], Self::factor)
        })
    }

    fn factor(&mut self) -> Size {
        if self.eat("(") {
            return self.list(")", Self::sum).remove(0);
        }
        if self.eat("min(") {
            let [a, b] = self.list(")", Self::sum).try_into().expect("`min` takes two sizes");
            return Size::Binary(SizeOp::Min, Box::new(a), Box::new(b));
        }
        let word = self.word();
        if word == "_" {
            return Size::Any;
        }
        word.parse().map(Size::Number).unwrap_or_else(|_| {
            Size::Variable(self.names.iter().position(|name| *name == word).unwrap_or_else(|| {
                self.names.push(word);
                self.names.len() - 1
            }))
        })
    }
}
