//! Indices and the members of tuples.

use stan_diagnostics::Span;
use stan_program::{Expr, ExprKind, Index, Type};
use stan_syntax::view::{Node, Nodes, Subscript, Token};

use super::Checker;
use super::types::{a, count, has_error, member_is_data};
use crate::codes::INVALID_INDEX;

/// What a loop over a container yields.
pub(super) fn element_of(ty: &Type) -> Option<Type> {
    match ty {
        Type::Array(element) => Some((**element).clone()),
        Type::Vector | Type::RowVector | Type::Matrix => Some(Type::Real),
        Type::ComplexVector | Type::ComplexRowVector | Type::ComplexMatrix => Some(Type::Complex),
        Type::Error => Some(Type::Error),
        _ => None,
    }
}

pub(super) fn is_single(index: &Index) -> bool {
    matches!(index, Index::Single(_))
}

/// None where there are too many indices.
fn indexed_type(ty: &Type, indices: &[Index]) -> Option<Type> {
    use Type::*;
    let [first, rest @ ..] = indices else { return Some(ty.clone()) };
    match (ty, is_single(first), rest) {
        (Error, ..) => Some(Error),
        (Array(element), true, _) => indexed_type(element, rest),
        (Array(element), false, _) => Some(indexed_type(element, rest)?.array_of(1)),
        (Matrix, true, _) => indexed_type(&RowVector, rest),
        (ComplexMatrix, true, _) => indexed_type(&ComplexRowVector, rest),
        (Matrix, false, [Index::Single(_)]) => Some(Vector),
        (ComplexMatrix, false, [Index::Single(_)]) => Some(ComplexVector),
        (Matrix | ComplexMatrix, false, [_]) => Some(ty.clone()),
        (_, true, []) => element_of(ty),
        (_, false, []) => element_of(ty).map(|_| ty.clone()),
        _ => None,
    }
}

fn dimensions(ty: &Type) -> usize {
    match ty.without_arrays() {
        (arrays, Type::Matrix | Type::ComplexMatrix) => arrays + 2,
        (arrays, element) => arrays + usize::from(element_of(element).is_some()),
    }
}

impl<'a> Checker<'a> {
    pub(super) fn indices(&mut self, nodes: Nodes<'a>) -> Vec<Index> {
        let mut indices = Vec::with_capacity(nodes.clone().count());
        indices.extend(nodes.map(|node| self.index(node)));
        indices
    }

    fn index(&mut self, node: Node<'a>) -> Index {
        match node.subscript() {
            Subscript::Range(from, to) => Index::Range(
                from.map(|from| self.integer(from, "the start of a range")),
                to.map(|to| self.integer(to, "the end of a range")),
            ),
            Subscript::At(node) => {
                let index = self.expression(node);
                match index.ty.without_arrays() {
                    (0, Type::Int) => return Index::Single(index),
                    (1, Type::Int) => return Index::Multiple(index),
                    _ if has_error(&index.ty) => {}
                    _ => {
                        let message = format!(
                            "an index must be an `int` or an `array[] int`, but {} is {}",
                            self.quote(node.range(), "this"),
                            a(&index.ty)
                        );
                        let help = "declare whatever serves as an index with `int`, even if it \
                            comes from R as a number";
                        self.error(&INVALID_INDEX, index.span, message, Some(help));
                    }
                }
                Index::Single(Expr { ty: Type::Error, ..index })
            }
        }
    }

    pub(super) fn indexed(&mut self, base: Expr, indices: Vec<Index>, span: Span) -> Expr {
        let mut ty = indexed_type(&base.ty, &indices).unwrap_or_else(|| {
            let subject = match base.kind {
                ExprKind::Variable(id) => format!("`{}`", self.program[id].name),
                _ => "this".to_owned(),
            };
            let limit = match dimensions(&base.ty) {
                0 => "no index".to_owned(),
                1 => format!("1 index, not {}", indices.len()),
                most => format!("at most {most} indices, not {}", indices.len()),
            };
            let help = matches!(base.ty, Type::Tuple(_))
                .then_some("a tuple's members are `.1`, `.2` and so on");
            self.error(
                &INVALID_INDEX,
                span,
                format!("{subject} is {}, which takes {limit}", a(&base.ty)),
                help,
            );
            Type::Error
        });
        let mut is_data = base.is_data;
        for index in &indices {
            is_data &= index.expressions().all(|index| index.is_data);
            // It is not known whether such an index keeps its dimension.
            if matches!(index, Index::Single(index) if index.ty == Type::Error) {
                ty = Type::Error;
            }
        }
        Expr { kind: ExprKind::Index(Box::new(base), indices), ty, span, is_data }
    }

    pub(super) fn member(&mut self, base: Expr, member: Token, span: Span) -> Expr {
        let number: usize = member.text[1..].replace('_', "").parse().unwrap_or(usize::MAX);
        let problem = match &base.ty {
            Type::Tuple(members) if (1..=members.len()).contains(&number) => {
                let ty = members[number - 1].clone();
                let is_data = member_is_data(&base, number - 1, &ty);
                return Expr {
                    kind: ExprKind::Member(Box::new(base), number - 1),
                    ty,
                    span,
                    is_data,
                };
            }
            Type::Error => return super::error_expr(span),
            Type::Tuple(members) => {
                format!("this tuple has {}, counted from 1", count(members.len(), "member"))
            }
            other => format!("this is {}, not a tuple", a(other)),
        };
        self.error(
            &INVALID_INDEX,
            span,
            format!("there is no member `{}`: {problem}", member.text),
            None,
        );
        super::error_expr(span)
    }
}
