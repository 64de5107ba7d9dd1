//! Types with their sizes and constraints.

use stan_diagnostics::{Diagnostic, Fix, TextRange};

use super::{Parser, Place};
use crate::SyntaxKind::*;
use crate::TYPE_NAMES;
use crate::codes::OLD_ARRAY;
use crate::words::{TypeShape, type_shape};

const NO_LOCAL_CONSTRAINTS: &str =
    "only variables at the top of a block other than `model` can be constrained";

fn likely_type(word: &str) -> Option<&'static str> {
    match word.to_lowercase().as_str() {
        "integer" | "long" | "bool" | "boolean" | "logical" => Some("int"),
        "double" | "float" | "numeric" | "number" => Some("real"),
        word => (TYPE_NAMES.iter().chain(&["array"]).copied())
            .filter(|name| name.len().abs_diff(word.len()) <= 2)
            .map(|name| (strsim::osa_distance(name, word), name))
            .filter(|&(distance, _)| distance <= 2)
            .min()
            .map(|(_, name)| name),
    }
}

impl Parser<'_> {
    pub(super) fn any_type(&mut self, place: Place) {
        self.nested(|parser| match parser.kind() {
            Array => parser.array_type(place),
            Tuple => parser.tuple_type(place),
            _ => match type_shape(parser.text()) {
                Some(shape) => parser.basic_type(shape, place),
                None => parser.unknown_type(),
            },
        });
    }

    fn unknown_type(&mut self) {
        let next = self.nth(1).kind;
        if !matches!(self.kind(), Ident | Void) || !matches!(next, Ident | Less | LeftBracket) {
            return self.missing("a type, such as `real`");
        }
        let mut diagnostic =
            self.invalid(self.current().range, format!("`{}` is not a type", self.text()));
        diagnostic.help = likely_type(self.text()).map(|name| format!("did you mean `{name}`?"));
        self.fail(diagnostic);
        self.empty_node(Missing);
        let mut end = self.position + 1;
        if next == Less {
            end = self.closer(end, Greater).map_or(end, |closer| closer + 1);
        }
        end = self.after_brackets(end);
        self.skip_to(end + usize::from(self.token(end).kind == TypeName));
    }

    fn array_type(&mut self, place: Place) {
        let mark = self.start();
        self.bump();
        if !self.at(LeftBracket) {
            self.missing("`[`, as in `array[N] real`");
        } else if place == Place::Signature {
            self.dimensions();
        } else {
            self.sizes();
        }
        if self.at(Array) {
            let diagnostic = self.invalid(self.current().range, "`array` is written only once");
            self.fail(
                diagnostic.with_help("give all the sizes together, as in `array[N, K] real`"),
            );
        }
        let element = self.position;
        self.any_type(place);
        if place == Place::Signature && self.previous().kind == RightBracket {
            self.fail(
                self.invalid(self.range_since(element), "the brackets go after `array` only"),
            );
        }
        self.finish(mark, ArrayType);
    }

    fn tuple_type(&mut self, place: Place) {
        let mark = self.start();
        self.bump();
        if self.expect(LeftParen, "`(` and the types of the tuple's members") {
            self.any_type(place);
            if self.expect(Comma, "`,` and the tuple's next type") && !self.at(RightParen) {
                self.any_type(place);
                while self.eat(Comma) {
                    self.any_type(place);
                }
            }
            self.expect(RightParen, "`,` or `)`");
        }
        self.finish(mark, TupleType);
    }

    fn basic_type(&mut self, shape: TypeShape, place: Place) {
        let (mark, name, range) = (self.start(), self.text(), self.current().range);
        let allows_constraints = matches!(place, Place::Input | Place::Top);
        let subject = if place == Place::Local {
            "a local variable"
        } else {
            "a function's argument or result"
        };
        if let (Some(plain), false) = (shape.constrains, allows_constraints) {
            self.report(
                self.invalid(range, format!("{subject} cannot have the type `{name}`"))
                    .with_help(format!("use `{plain}`: {NO_LOCAL_CONSTRAINTS}")),
            );
        }
        self.bump();
        if self.at(Less) {
            let first = self.position;
            self.constraints(name);
            let range = self.range_since(first);
            if !allows_constraints {
                let diagnostic = self.invalid(range, format!("{subject} cannot have bounds"));
                self.report(diagnostic.with_help(NO_LOCAL_CONSTRAINTS));
            } else if shape.constrains.is_some() {
                self.report(self.invalid(
                    range,
                    format!("`{name}` has its own constraint, and takes no other"),
                ));
            }
        }
        if place != Place::Signature {
            self.type_sizes(name, shape);
            return self.finish(mark, BasicType);
        }
        self.finish(mark, BasicType);
        if self.at(LeftBracket) {
            self.old_dimensions(range);
            self.finish(mark, OldArrayType);
        }
    }

    fn type_sizes(&mut self, name: &str, shape: TypeShape) {
        let first = self.position;
        let count = if self.at(LeftBracket) { self.sizes() } else { 0 };
        let example = |constraint| match shape.least_sizes {
            0 => format!("an array is written `array[N] {name}{constraint} x;`"),
            1 => format!("as in `{name}{constraint}[N] x;`"),
            _ => format!("as in `{name}{constraint}[N, K] x;`"),
        };
        if !(shape.least_sizes..=shape.most_sizes).contains(&count) {
            let wanted = ["no size", "one size", "two sizes"]
                [count.clamp(shape.least_sizes, shape.most_sizes)];
            let diagnostic =
                self.invalid(self.range_since(first), format!("`{name}` takes {wanted}"));
            self.fail(diagnostic.with_help(example("")));
        } else if self.at(Less) && count > 0 {
            let diagnostic = self.invalid(self.current().range, "bounds go before the sizes");
            self.fail(diagnostic.with_help(example("<lower=0>")));
            self.constraints(name);
        }
    }

    /// Parses `[a, b]` and counts the sizes.
    pub(super) fn sizes(&mut self) -> usize {
        let mark = self.start();
        self.bump();
        let count = self.expression_list();
        self.check_nesting(count);
        self.close_list(RightBracket, "`,` or `]`");
        self.finish(mark, Sizes);
        count
    }

    /// Parses `[,]`.
    fn dimensions(&mut self) {
        let (mark, opener) = (self.start(), self.position);
        self.bump();
        while self.eat(Comma) {
            self.check_nesting(self.position - opener);
        }
        if !self.eat(RightBracket) {
            self.fail(
                self.invalid(self.current().range, "a function's argument or result has no sizes")
                    .with_help(
                        "write `vector x`, `matrix x`, `array[] real x` or `array[,] real x`",
                    ),
            );
            self.skip_to(self.after_brackets(opener));
        }
        self.finish(mark, Sizes);
    }

    fn old_dimensions(&mut self, name: TextRange) {
        let first = self.position;
        self.dimensions();
        let whole = name.cover(self.range_since(first));
        let commas = ",".repeat((self.position - first).saturating_sub(2));
        let current = format!("array[{commas}] {}", self.slice(name));
        let gap = if self.current().range.start() == whole.end() { " " } else { "" };
        let message = format!("Stan has rejected the type `{}` since 2.33", self.slice(whole));
        self.report(
            Diagnostic::warning(&OLD_ARRAY, self.span(whole), message)
                .with_help(format!("write `{current}`"))
                .with_fix(Fix {
                    title: "Use the `array` keyword".to_owned(),
                    edits: vec![self.edit(whole, current + gap)],
                    keeps_meaning: true,
                }),
        );
    }

    fn constraints(&mut self, type_name: &str) {
        let mark = self.start();
        self.bump();
        let first = self.text();
        if type_name == "int" && matches!(first, "offset" | "multiplier") {
            self.report(
                self.invalid(self.current().range, format!("an `int` cannot have `{first}`")),
            );
        }
        self.bound(&["lower", "upper", "offset", "multiplier"]);
        if self.eat(Comma) {
            self.bound(match first {
                "lower" => &["upper"],
                "upper" => &["lower"],
                "offset" => &["multiplier"],
                _ => &["offset"],
            });
        }
        if !self.expect(Greater, "`>`") {
            let mut rest = self.tokens[self.position..]
                .iter()
                .take(64)
                .take_while(|token| token.kind != Semicolon);
            if let Some(ahead) = rest.position(|token| token.kind == Greater) {
                self.skip_to(self.position + ahead + 1);
            }
        }
        self.finish(mark, Constraints);
    }

    fn bound(&mut self, allowed: &[&str]) {
        if !allowed.contains(&self.text()) {
            let words: Vec<String> = allowed.iter().map(|word| format!("`{word}=`")).collect();
            return self.expected(&words.join(" or "));
        }
        let mark = self.start();
        self.bump_as(Keyword);
        self.expect(Equal, "`=`");
        self.arithmetic();
        self.finish(mark, Bound);
    }
}
