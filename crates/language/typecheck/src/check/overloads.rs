//! Choosing among the built-in and the program's own functions of one name.

use stan_program::{Callee, Effect, Expr, ExprKind, FunctionId, Type};
use stan_signatures::{Function, Mismatch, Trait, normalized, promotion_cost};

use super::Checker;
use super::builtins::Resolved;
use super::calls::Site;
use super::types::{all_data, computed_as_real, has_error, is_discrete, promote_all};
use crate::{Role, Target};

#[derive(Clone)]
pub(super) enum Overload {
    User(FunctionId),
    Builtin(&'static Function, Resolved),
}

/// The overloads that take a call's arguments with the least promotion.
#[derive(Default)]
pub(super) struct Choice<'n> {
    best: Option<(u32, &'n str, Overload)>,
    pub is_tied: bool,
    /// An argument that is not `data`, which alone keeps some overload from fitting.
    pub not_data: Option<usize>,
}

impl<'n> Choice<'n> {
    pub fn is_made(&self) -> bool {
        self.best.is_some() && !self.is_tied
    }

    fn offer<'t>(
        &mut self,
        (name, overload): (&'n str, Overload),
        parameters: impl ExactSizeIterator<Item = (&'t Type, bool)> + Clone,
        arguments: &[Expr],
    ) {
        let pairs = parameters.clone().zip(arguments);
        let costs = pairs.clone().map(|((ty, _), argument)| promotion_cost(&argument.ty, ty));
        let Some(cost) = costs.sum::<Option<u32>>().filter(|_| parameters.len() == arguments.len())
        else {
            return;
        };
        if let Some(position) =
            pairs.into_iter().position(|((_, needs), argument)| needs && !argument.is_data)
        {
            self.not_data = Some(position);
            return;
        }
        match self.best {
            Some((least, ..)) if least < cost => {}
            Some((least, first, _)) if least == cost => self.is_tied |= first == name,
            _ => (self.best, self.is_tied) = (Some((cost, name, overload)), false),
        }
    }
}

impl Checker<'_> {
    /// Calls the best function with one of these names, or reports why none will do.
    pub(super) fn apply(&mut self, names: &[&str], mut arguments: Vec<Expr>, site: Site) -> Expr {
        for name in names {
            if let Some(function) =
                self.builtins.get(name).filter(|function| function.is_variadic())
            {
                self.note(site.name_span, Target::Builtin(function), Role::Use);
                let ty = self.variadic(function, &mut arguments, site);
                self.note_function_arguments(&arguments);
                return call_of(self.builtins.callee(name), arguments, ty, site);
            }
        }
        let choice = self.choose(names, &mut arguments);
        if !choice.is_made() {
            self.report_mismatch(names, &choice, &arguments, site);
        }
        self.note_function_arguments(&arguments);
        let (value, target) = self.complete(names, choice, arguments, site);
        self.note(site.name_span, target, Role::Use);
        value
    }

    fn note_function_arguments(&mut self, arguments: &[Expr]) {
        for argument in arguments {
            if let ExprKind::Function(function, _) = argument.kind {
                self.note(argument.span, Target::Function(function), Role::Use);
            }
        }
    }

    pub(super) fn user_overloads(&self, name: &str) -> &[FunctionId] {
        self.user_functions.get(&*normalized(name)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn choose<'n>(&mut self, names: &[&'n str], arguments: &mut [Expr]) -> Choice<'n> {
        let mut choice = Choice::default();
        for &name in names {
            for &id in self.user_overloads(name) {
                let parameters = self.signatures[id.0 as usize].ty.arguments.iter();
                choice.offer(
                    (name, Overload::User(id)),
                    parameters.map(|(ty, data)| (ty, *data)),
                    arguments,
                );
            }
            let Some(function) = self.builtins.get(name) else { continue };
            if !self.choose_callback(function, arguments) {
                continue;
            }
            let resolved = self.builtins.resolve(function, arguments);
            match &*resolved {
                Ok(signature) => {
                    let parameters =
                        signature.parameters.iter().map(|each| (&each.ty, each.is_data));
                    choice.offer(
                        (name, Overload::Builtin(function, resolved.clone())),
                        parameters,
                        arguments,
                    );
                }
                Err(Mismatch::Ambiguous(_)) => choice.is_tied |= choice.best.is_none(),
                Err(Mismatch::NoOverload(_)) => {}
            }
        }
        choice
    }

    /// Settles which overload a function in first place stands for, and whether it may be passed.
    fn choose_callback(&mut self, builtin: &'static Function, arguments: &mut [Expr]) -> bool {
        let Some(&Expr { kind: ExprKind::Function(_, effect), span, .. }) = arguments.first()
        else {
            return true;
        };
        effect == Effect::None
            && self.overloads_of(&arguments[0]).to_vec().into_iter().any(|id| {
                arguments[0] = self.function_value(id, effect, span);
                self.builtins.resolve(builtin, arguments).is_ok()
            })
    }

    /// Builds the call. Without a choice its type is `Error`, and it calls the first candidate.
    pub(super) fn complete(
        &mut self,
        names: &[&str],
        choice: Choice,
        arguments: Vec<Expr>,
        site: Site,
    ) -> (Expr, Target) {
        let is_sure = choice.is_made() && !arguments.iter().any(|argument| has_error(&argument.ty));
        let (name, overload) = match choice.best {
            Some((_, name, overload)) => (name, overload),
            None => match (self.builtins.get(names[0]), self.user_overloads(names[0])) {
                (Some(function), []) => (
                    names[0],
                    Overload::Builtin(function, self.builtins.resolve(function, &arguments)),
                ),
                (_, overloads) => (names[0], Overload::User(overloads[0])),
            },
        };
        match overload {
            Overload::User(function) => {
                let ty = &self.signatures[function.0 as usize].ty;
                let callee = Callee::User { function, effect: Effect::of(name) };
                let arguments = promote_all(arguments, ty.arguments.iter().map(|each| &each.0));
                let result = if is_sure { ty.result.clone() } else { Type::Error };
                (call_of(callee, arguments, result, site), Target::Function(function))
            }
            Overload::Builtin(function, resolved) => {
                let (arguments, result) = match &*resolved {
                    Ok(signature) if is_sure => {
                        let types = signature.parameters.iter().map(|each| &each.ty);
                        let mut arguments = promote_all(arguments, types);
                        // `log` and its like have signatures for integers, but read them as reals.
                        if signature.result == Type::Real
                            && arguments.len() == 1
                            && function.has(Trait::Elementwise)
                        {
                            arguments = arguments.into_iter().map(computed_as_real).collect();
                        }
                        (arguments, signature.result.clone())
                    }
                    _ => (arguments, Type::Error),
                };
                (
                    call_of(self.builtins.callee(name), arguments, result, site),
                    Target::Builtin(function),
                )
            }
        }
    }
}

fn call_of(callee: Callee, arguments: Vec<Expr>, ty: Type, site: Site) -> Expr {
    let is_data = is_discrete(&ty) || all_data(&arguments);
    Expr { kind: ExprKind::Call(callee, arguments), ty, span: site.span, is_data }
}
