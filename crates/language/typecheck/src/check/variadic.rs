//! Built-ins that pass their last arguments on to a function: solvers, integrals and `reduce_sum`.

use stan_diagnostics::{Diagnostic, Span};
use stan_program::{Effect, Expr, ExprKind, FunctionId, Type};
use stan_signatures::{Function, Variadic, promotion_cost};

use super::Checker;
use super::calls::Site;
use super::mismatch::WHY_NOT_DATA;
use super::types::{a, count, fits, has_error, listed, promote_all};
use crate::advice;
use crate::codes::{AMBIGUOUS_CALL, DATA_ONLY, INVALID_CALLBACK, NO_OVERLOAD};

/// A type, and whether it is or must be `data`.
pub(super) type Slot = (Type, bool);

/// What a built-in asks of the function that it is given.
pub(super) struct Callback {
    /// The arguments that the built-in supplies itself.
    pub leading: Vec<Slot>,
    pub result: Type,
    /// For `reduce_sum`: the function may be a density, and may widen its slice.
    pub takes_slice: bool,
}

/// An argument that is passed on to the function.
pub(super) struct Forwarded {
    pub ty: Type,
    pub is_data: bool,
    pub span: Span,
}

/// The arguments after the function, what the function must be, and the result. Laplace
/// approximations have a rule of their own.
fn rule(builtin: &Function) -> Option<(Vec<Slot>, Callback, Type)> {
    use Type::{Int, Real, Vector};
    let (any, data) = (|ty: Type| (ty, false), |ty: Type| (ty, true));
    let callback = |leading: &[Type], result| Callback {
        leading: leading.iter().cloned().map(any).collect(),
        result,
        takes_slice: false,
    };
    let (mut fixed, callback, result) = match builtin.variadic()? {
        Variadic::Ode => {
            let fixed = vec![any(Vector), any(Real), any(Real.array_of(1))];
            (fixed, callback(&[Real, Vector], Vector), Vector.array_of(1))
        }
        Variadic::Dae => {
            let fixed = vec![any(Vector), any(Vector), data(Real), data(Real.array_of(1))];
            (fixed, callback(&[Real, Vector, Vector], Vector), Vector.array_of(1))
        }
        Variadic::AlgebraicSolver => (vec![any(Vector)], callback(&[Vector], Vector), Vector),
        Variadic::Integral => (vec![any(Real), any(Real)], callback(&[Real, Real], Real), Real),
        Variadic::PartialSums => {
            // The slice's type is only known from the call.
            let leading = vec![any(Type::Error), data(Int), data(Int)];
            (
                vec![any(Type::Error), any(Int)],
                Callback { leading, result: Real, takes_slice: true },
                Real,
            )
        }
        Variadic::Laplace { .. } => return None,
    };
    let name = builtin.name();
    if name.ends_with("_tol") {
        fixed.extend([Real, Real, Int].map(data));
    } else if name.ends_with("_tol_ctl") {
        fixed.extend([Real, Vector, Real, Vector, Real, Real, Int, Int, Int, Int, Int].map(data));
    }
    Some((fixed, callback, result))
}

impl Checker<'_> {
    /// Checks and promotes the arguments, and gives the result's type.
    pub(super) fn variadic(
        &mut self,
        builtin: &'static Function,
        arguments: &mut Vec<Expr>,
        site: Site,
    ) -> Type {
        let Some((mut fixed, mut callback, result)) = rule(builtin) else {
            return self.laplace(builtin, arguments, site);
        };
        if arguments.len() <= fixed.len() {
            let least = count(fixed.len() + 1, "argument");
            self.wrong_count(builtin, &format!("at least {least}"), arguments.len(), site);
            return result;
        }
        if !self.check_fixed_arguments(builtin, 1, &fixed, arguments) {
            return result;
        }
        if callback.takes_slice {
            if !self.check_sliceable(&arguments[1], site) {
                return result;
            }
            callback.leading[0] = (arguments[1].ty.clone(), arguments[1].is_data);
        }
        let forward = |value: &Expr| Forwarded {
            ty: value.ty.clone(),
            is_data: value.is_data,
            span: value.span,
        };
        let forwarded: Vec<_> = arguments[1 + fixed.len()..].iter().map(forward).collect();
        if let Some(chosen) = self.callback(&mut arguments[0], &callback, &forwarded, site) {
            let parameters = &self.signatures[chosen.0 as usize].ty.arguments;
            if callback.takes_slice {
                fixed[0].0 = parameters[0].0.clone();
            }
            let slots = fixed.iter().chain(&parameters[callback.leading.len()..]);
            let types = std::iter::once(&Type::Error).chain(slots.map(|slot| &slot.0));
            *arguments = promote_all(std::mem::take(arguments), types);
        }
        result
    }

    pub(super) fn wrong_count(
        &mut self,
        builtin: &Function,
        wanted: &str,
        given: usize,
        site: Site,
    ) {
        let message = format!("`{}` takes {wanted}, not {given}", site.written);
        let help = builtin.forms().first().map(|form| format!("its signature is\n  {form}"));
        self.error(&NO_OVERLOAD, site.span, message, help.as_deref());
    }

    /// Checks the arguments from a position on against their slots.
    pub(super) fn check_fixed_arguments(
        &mut self,
        builtin: &Function,
        first: usize,
        slots: &[Slot],
        arguments: &[Expr],
    ) -> bool {
        for (position, (ty, needs_data)) in (first..).zip(slots) {
            let argument = &arguments[position];
            let subject = || {
                let forms = builtin.forms();
                let name =
                    forms.first().and_then(|form| form.parameter(position)).map_or("", |it| it.1);
                format!("argument {} of `{}`, `{name}`,", position + 1, builtin.name())
            };
            if !fits(&argument.ty, ty) {
                let message = format!("{} must be {}, not {}", subject(), a(ty), a(&argument.ty));
                self.error(
                    &NO_OVERLOAD,
                    argument.span,
                    message,
                    advice::conversion(&argument.ty, ty),
                );
                return false;
            }
            if *needs_data && !argument.is_data {
                let message =
                    format!("{} must be data, but this may depend on parameters", subject());
                self.error(&DATA_ONLY, argument.span, message, Some(WHY_NOT_DATA));
            }
        }
        true
    }

    fn check_sliceable(&mut self, sliced: &Expr, site: Site) -> bool {
        use Type::{Int, Matrix, Real, RowVector, Vector};
        let is_sliceable =
            matches!(sliced.ty.without_arrays(), (1.., Int | Real | Vector | RowVector | Matrix));
        if !is_sliceable && !has_error(&sliced.ty) {
            let message = format!(
                "`{}` slices an array of integers, reals, vectors or matrices, not {}",
                site.written,
                a(&sliced.ty)
            );
            self.error(
                &NO_OVERLOAD,
                sliced.span,
                message,
                advice::conversion(&sliced.ty, &Real.array_of(1)),
            );
        }
        is_sliceable
    }

    /// Makes `function` the overload that takes the forwarded arguments with the least promotion.
    pub(super) fn callback(
        &mut self,
        function: &mut Expr,
        wanted: &Callback,
        forwarded: &[Forwarded],
        site: Site,
    ) -> Option<FunctionId> {
        self.unhide(function);
        if has_error(&function.ty) || forwarded.iter().any(|argument| has_error(&argument.ty)) {
            return None;
        }
        let judge =
            |&id: &FunctionId| (id, self.callback_cost(id, function.span, wanted, forwarded, site));
        let mut verdicts: Vec<_> = self.overloads_of(function).iter().map(judge).collect();
        verdicts.sort_by_key(|(_, verdict)| verdict.as_ref().map_or(u32::MAX, |&cost| cost));
        match &verdicts[..] {
            [] => {
                let message =
                    format!("`{}` needs a function here, not {}", site.written, a(&function.ty));
                let help = "give the name of one from the `functions` block, without parentheses";
                self.error(&INVALID_CALLBACK, function.span, message, Some(help));
            }
            [(id, Ok(least)), (_, Ok(next)), ..] if least == next => {
                let message =
                    format!("several versions of `{}` fit equally well", self.program[*id].name);
                self.error(
                    &AMBIGUOUS_CALL,
                    function.span,
                    message,
                    Some("give the arguments their exact types"),
                );
            }
            [(id, Ok(_)), ..] => {
                *function = self.with_overload(function, *id);
                return Some(*id);
            }
            [(id, Err(problem)), ..] => {
                let place = self.program[*id].name_span;
                self.report(
                    (**problem).clone().with_related(place, "the function is defined here"),
                );
            }
        }
        None
    }

    /// Where these built-ins need a function, a variable of the same name does not hide it.
    fn unhide(&mut self, argument: &mut Expr) {
        if let ExprKind::Variable(variable) = argument.kind
            && let Some(overloads) = self.user_functions.get(&*self.program[variable].name)
        {
            *argument =
                self.function_value(overloads[0], self.program[overloads[0]].effect, argument.span);
            if let Some(noted) =
                self.occurrences.iter().rposition(|each| each.span == argument.span)
            {
                self.occurrences.remove(noted);
            }
        }
    }

    fn callback_cost(
        &self,
        id: FunctionId,
        span: Span,
        wanted: &Callback,
        forwarded: &[Forwarded],
        site: Site,
    ) -> Result<u32, Box<Diagnostic>> {
        let (name, ty) = (&self.program[id].name, &self.signatures[id.0 as usize].ty);
        let caller = site.written;
        let unfit = |problem: String| {
            let supplied = wanted
                .leading
                .iter()
                .map(|slot| &slot.0)
                .chain(forwarded.iter().map(|each| &each.ty));

            let help = format!("this call needs `{} {name}({})`", wanted.result, listed(supplied));
            let message = format!("`{caller}` cannot use `{name}`: {problem}");
            Err(Box::new(Diagnostic::error(&INVALID_CALLBACK, span, message).with_help(help)))
        };
        if !(Effect::of(name) == Effect::None
            || Effect::of(name) == Effect::Density && wanted.takes_slice)
        {
            return unfit("a function with this suffix cannot be passed to it".to_owned());
        }
        if ty.result != wanted.result {
            return unfit(format!("it must return {}", a(&wanted.result)));
        }
        let supplied = wanted.leading.len() + forwarded.len();
        if ty.arguments.len() != supplied {
            return unfit(format!(
                "it takes {}, and would be given {supplied}",
                count(ty.arguments.len(), "argument")
            ));
        }
        let mut total = 0;
        for (position, ((given, is_data), (taken, needs_data))) in
            wanted.leading.iter().zip(&ty.arguments).enumerate()
        {
            match promotion_cost(given, taken) {
                Some(cost) if cost == 0 || position == 0 && wanted.takes_slice => total += cost,
                _ => return unfit(format!("its argument {} must be {}", position + 1, a(given))),
            }
            if *needs_data && !is_data {
                return unfit(format!("its argument {} cannot be marked `data`", position + 1));
            }
        }
        for (argument, (taken, needs_data)) in
            forwarded.iter().zip(&ty.arguments[wanted.leading.len()..])
        {
            let problem = match promotion_cost(&argument.ty, taken) {
                None => {
                    let message = format!(
                        "`{caller}` passes this to `{name}`, which takes {}, not {}",
                        a(taken),
                        a(&argument.ty)
                    );
                    Diagnostic::error(&INVALID_CALLBACK, argument.span, message)
                }
                Some(_) if *needs_data && !argument.is_data => {
                    let message =
                        format!("`{name}` takes this as data, but it may depend on parameters");
                    Diagnostic::error(&DATA_ONLY, argument.span, message).with_help(WHY_NOT_DATA)
                }
                Some(cost) => {
                    total += cost;
                    continue;
                }
            };
            return Err(Box::new(problem));
        }
        Ok(total)
    }
}
