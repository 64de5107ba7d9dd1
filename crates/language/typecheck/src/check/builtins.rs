//! What the table of built-ins has answered. A program asks few questions, each of them often,
//! and after an edit it asks them again.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use stan_program::{BinaryOp, BuiltinName, Callee, Expr, Type, UnaryOp};
use stan_signatures::{Function, Mismatch, Signature};

/// More answers than this are forgotten when a check ends, since typing asks ever new questions.
const MOST_KEPT: usize = 10_000;

thread_local! {
    static KEPT: Cell<Builtins> = Cell::default();
}

pub(super) type Resolved = Rc<Result<Signature, Mismatch>>;

#[derive(Default)]
pub(super) struct Builtins {
    by_name: FxHashMap<Box<str>, Option<(&'static Function, BuiltinName)>>,
    calls: FxHashMap<(*const Function, Vec<Type>), Resolved>,
    unary: FxHashMap<(UnaryOp, Type), Option<[Type; 2]>>,
    binary: FxHashMap<(BinaryOp, Type, Type), Option<[Type; 3]>>,
    /// The storage of a key for `calls`.
    spare: Vec<Type>,
}

impl Builtins {
    /// What this thread's last check left.
    pub fn kept() -> Builtins {
        KEPT.take()
    }

    pub fn keep(self) {
        if self.by_name.len() + self.calls.len() + self.unary.len() + self.binary.len() <= MOST_KEPT
        {
            KEPT.set(self);
        }
    }

    pub fn get(&mut self, name: &str) -> Option<&'static Function> {
        if let Some(known) = self.by_name.get(name) {
            return known.as_ref().map(|known| known.0);
        }
        let function = stan_signatures::function(name);
        self.by_name.insert(name.into(), function.map(|function| (function, name.into())));
        function
    }

    pub fn callee(&self, name: &str) -> Callee {
        let known = self.by_name.get(name).and_then(Option::as_ref);
        Callee::Builtin(known.map_or_else(|| name.into(), |known| known.1.clone()))
    }

    pub fn resolve(&mut self, function: &'static Function, arguments: &[Expr]) -> Resolved {
        let mut key = (std::ptr::from_ref(function), std::mem::take(&mut self.spare));
        key.1.clear();
        key.1.extend(arguments.iter().map(|argument| argument.ty.clone()));
        if let Some(known) = self.calls.get(&key) {
            self.spare = key.1;
            return known.clone();
        }
        let resolved = Rc::new(function.resolve(&key.1));
        self.calls.insert(key, resolved.clone());
        resolved
    }

    /// The types of the operand and the result.
    pub fn unary(&mut self, operator: UnaryOp, operand: &Type) -> Option<[Type; 2]> {
        let resolve = || {
            let signature = stan_signatures::resolve_unary(operator, operand).ok()?;
            Some([signature.parameters[0].ty.clone(), signature.result])
        };
        self.unary.entry((operator, operand.clone())).or_insert_with(resolve).clone()
    }

    /// The types of the left operand, the right one and the result.
    pub fn binary(&mut self, operator: BinaryOp, left: &Type, right: &Type) -> Option<[Type; 3]> {
        let resolve = || {
            let signature = stan_signatures::resolve_binary(operator, left, right).ok()?;
            let operand = |position: usize| signature.parameters[position].ty.clone();
            Some([operand(0), operand(1), signature.result.clone()])
        };
        self.binary.entry((operator, left.clone(), right.clone())).or_insert_with(resolve).clone()
    }
}
