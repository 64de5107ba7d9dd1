//! BUGS expressions as Stan: variables with their indices, and the conversions that Stan asks for.

use stan_rewrite::translation::written_for;

use super::Writer;
use super::code::*;
use super::layout::Stage;
use crate::codes::{UNSUPPORTED, advised};
use crate::model::*;

impl<'m> Writer<'m> {
    pub(super) fn expression(&mut self, expr: &'m Expr) -> Code {
        let code = match &expr.kind {
            Kind::Number(number) => return Code::number(*number),
            Kind::Counter(id) => Code::atom(&self.names.counters[*id], INT),
            Kind::Variable(variable, _) => {
                let facts = &self.graph.facts[expr.id];
                let is_early = !facts.reads_unknown
                    && (!facts.reads_fixed || self.layouts[*variable].keeps_fixed);
                let version =
                    self.version(*variable, if is_early { Stage::Fixed } else { self.stage });
                self.indexed(&version.name, version.ty, expr)
            }
            Kind::Call(function, arguments) => self.call(expr, function, arguments),
            Kind::OfDistribution(letter, of, arguments) => self.function_of(*letter, of, arguments),
        };
        Code { text: written_for(expr.span, &code.text), ..code }
    }

    /// A Stan variable with the indices that a BUGS variable has in `read`.
    pub(super) fn indexed(&mut self, name: &str, ty: Type, read: &'m Expr) -> Code {
        let (mut texts, mut is_open) = (Vec::new(), vec![true; ty.rank()]);
        for (axis, index) in read.indices().iter().enumerate() {
            texts.push(match index.as_ref().map(|index| (index, index.called())) {
                None => ":".to_owned(),
                Some((index, Some((":", _)))) if !self.graph.facts[index.id].is_ever_partial => {
                    ":".to_owned()
                }
                Some((_, Some((":", [first, last])))) => self.range(first, last),
                Some((index, _)) => {
                    is_open[axis] = !self.sizes(index).is_empty();
                    self.typed(index, if is_open[axis] { INTS } else { INT }).text
                }
            });
        }
        texts.truncate(texts.iter().rposition(|text| text != ":").map_or(0, |last| last + 1));
        let text = if texts.is_empty() {
            name.to_owned()
        } else {
            format!("{name}[{}]", texts.join(", "))
        };
        Code::atom(text, ty.indexed(&is_open))
    }

    /// The element of an array of integers at which a relation's left side starts.
    pub(super) fn at_first_target(&mut self, name: &str, relation: &'m Relation) -> Code {
        let mut indices = vec![Code::number(1.0); self.layouts[relation.variable].sizes.len()];
        for (own, index) in indices.iter_mut().zip(relation.target.indices()) {
            match index.as_ref().map(|index| (index, index.called())) {
                Some((_, Some((":", [first, _])))) | Some((first, _)) => *own = self.integer(first),
                None => {}
            }
        }
        Code::atom(format!("{name}[{}]", list(&indices)), INT)
    }

    pub(super) fn range(&mut self, first: &'m Expr, last: &'m Expr) -> String {
        [first, last].map(|end| self.integer(end).within(Binding::Sum)).join(" : ")
    }

    /// In its first pass.
    pub(super) fn sizes(&self, expr: &Expr) -> &[usize] {
        self.graph.facts[expr.id].sizes.as_deref().unwrap_or_default()
    }

    pub(super) fn is_one_number(&self, expr: &Expr) -> bool {
        !self.graph.facts[expr.id].has_varying_sizes
            && self.sizes(expr).iter().all(|&size| size == 1)
    }

    pub(super) fn integer(&mut self, expr: &'m Expr) -> Code {
        self.typed(expr, INT)
    }

    /// An integer serves as a real, and stays one.
    pub(super) fn typed(&mut self, expr: &'m Expr, ty: Type) -> Code {
        let outer = std::mem::replace(&mut self.latest, Stage::Data);
        let code = self.expression(expr);
        let converted = self.converted(code, ty, expr);
        self.latest = self.latest.max(outer);
        converted
    }

    pub(super) fn converted(&mut self, code: Code, ty: Type, origin: &Expr) -> Code {
        let converted = match ty {
            _ if code.ty == ty => Some(code),
            REAL => Some(code.into_number()),
            INT => Some(match code.into_number() {
                number if number.ty == INT => number,
                number if self.latest <= Stage::Fixed || self.stage == Stage::Generated => {
                    number.through("round", REAL).through("to_int", INT)
                }
                number => number.through("nearest_integer", INT),
            }),
            INTS if code.ty == INT => Some(Code::atom(format!("{{{}}}", code.text), INTS)),
            INTS if code.ty.leaf == Leaf::Int => Some(code.through("to_array_1d", INTS)),
            INTS => code.into_vector().map(|it| it.through("nearest_integers", INTS)),
            VECTOR => code.into_vector(),
            ROW => code.into_vector().map(|it| it.transposed()),
            MATRIX => code.into_matrix(),
            Type { arrays: 1, leaf: Leaf::Real } => {
                code.into_vector().map(|it| it.through("to_array_1d", ty))
            }
            Type { arrays: 2, leaf: Leaf::Real } => {
                code.into_matrix().map(|it| it.through("to_array_2d", ty))
            }
            Type { arrays, leaf: Leaf::Real } if code.ty == Type::of(arrays, true) => Some(code),
            _ => None,
        };
        converted.unwrap_or_else(|| self.refuse(origin, ty))
    }

    /// Notes that Stan has no such operation, and gives a stand-in.
    pub(super) fn refuse(&mut self, origin: &Expr, ty: Type) -> Code {
        let message = "Stan cannot work on a whole array of this shape at once";
        self.refusal.get_or_insert(advised(
            &UNSUPPORTED,
            origin.span,
            message,
            "write a loop over its first index",
        ));
        Code::atom("0", ty)
    }

    /// The sizes of an expression, without reading it, since it may belong to a later block.
    pub(super) fn dimensions(&mut self, expr: &'m Expr) -> Vec<Code> {
        let one = Code::number(1.0);
        if let Some((":", [first, last])) = expr.called() {
            let last = self.integer(last);
            return vec![match first.literal() {
                Some(1.0) => last,
                _ => Code::call(
                    "max",
                    &[
                        Code::number(0.0),
                        last.binary("-", &self.integer(first), INT).binary("+", &one, INT),
                    ],
                    INT,
                ),
            }];
        }
        let mut sizes = Vec::new();
        match expr
            .variable()
            .filter(|&it| self.layouts[it].sizes.len() == self.graph.variables[it].sizes.len())
        {
            Some(variable) => {
                for (axis, size) in self.layouts[variable].sizes.clone().into_iter().enumerate() {
                    let binding =
                        if size.contains(['+', '-', '*']) { Binding::Sum } else { Binding::Atom };
                    match expr.indices().get(axis).and_then(Option::as_ref) {
                        Some(index) => sizes.extend(self.dimensions(index)),
                        None => sizes.push(Code { text: size, ty: INT, binding }),
                    }
                }
            }
            None if self.graph.facts[expr.id].has_varying_sizes => {
                sizes.push(self.expression(expr).through("num_elements", INT))
            }
            None => sizes.extend(self.sizes(expr).iter().map(|&size| Code::number(size as f64))),
        }
        sizes
    }
}
