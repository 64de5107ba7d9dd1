//! Integer expressions as sums, so that `t - 1` is known to come just before `t`.

use stan_program::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

use crate::draft::Draft;
use crate::tree::{binary, integer};

#[derive(Default)]
struct Sum {
    /// Each term with its text and the number of times that it is added.
    terms: Vec<(Expr, String, i32)>,
    constant: i32,
}

impl Sum {
    fn add(&mut self, draft: &Draft, expr: &Expr, sign: i32) {
        match &expr.kind {
            ExprKind::Int(value) if self.constant.checked_add(sign * value).is_some() => {
                self.constant += sign * value;
            }
            ExprKind::Unary(UnaryOp::Minus, inner) => self.add(draft, inner, -sign),
            ExprKind::Binary(operator @ (BinaryOp::Add | BinaryOp::Subtract), left, right) => {
                self.add(draft, left, sign);
                self.add(draft, right, if *operator == BinaryOp::Add { sign } else { -sign });
            }
            _ => {
                let text = draft.text(expr);
                match self.terms.iter_mut().find(|term| term.1 == text) {
                    Some(term) => term.2 += sign,
                    None => self.terms.push((expr.clone(), text, sign)),
                }
            }
        }
    }
}

impl Draft<'_> {
    /// `added - subtracted + constant`, with whatever cancels left out.
    pub fn sum(&self, added: &[&Expr], subtracted: &[&Expr], constant: i32) -> Expr {
        let mut sum = Sum { constant, ..Sum::default() };
        added.iter().for_each(|term| sum.add(self, term, 1));
        subtracted.iter().for_each(|term| sum.add(self, term, -1));
        sum.terms.retain(|term| term.2 != 0);
        sum.terms.sort_by_key(|term| term.2 < 0);
        let leads = sum.terms.first().is_some_and(|term| term.2 > 0);
        let mut total = (!leads).then(|| integer(std::mem::take(&mut sum.constant)));
        let constant =
            (integer(sum.constant.saturating_abs()), String::new(), sum.constant.signum());
        for (term, _, count) in sum.terms.into_iter().chain([constant]) {
            let operator = if count > 0 { BinaryOp::Add } else { BinaryOp::Subtract };
            for _ in 0..count.abs() {
                total = Some(match total {
                    Some(total) => binary(operator, total, term.clone(), Type::Int),
                    None => term.clone(),
                });
            }
        }
        total.unwrap_or(integer(0))
    }

    /// `one - other`, where that is a constant.
    pub fn difference(&self, one: &Expr, other: &Expr) -> Option<i32> {
        if let ExprKind::Int(value) = self.sum(&[one], &[other], 0).kind {
            Some(value)
        } else {
            None
        }
    }

    pub fn are_equal(&self, one: &Expr, other: &Expr) -> bool {
        self.difference(one, other) == Some(0)
    }
}
