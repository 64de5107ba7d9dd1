//! The embedded Laplace approximation, whose functions take their arguments as tuples.

use rustc_hash::FxHashSet;
use stan_diagnostics::{Diagnostic, Span};
use stan_program::{BlockKind, Callee, Expr, ExprKind, FunctionId, Type};
use stan_signatures::{Function, LaplaceLikelihood, LaplaceResult, Trait, Variadic};

use super::Checker;
use super::calls::Site;
use super::mismatch::WHY_NOT_DATA;
use super::types::{a, count, fits, has_error, member_is_data, promote_all};
use super::variadic::{Callback, Forwarded};
use crate::codes::{DATA_ONLY, INVALID_CALLBACK, NO_OVERLOAD};

/// The initial guess, the tolerance and four integer settings.
fn options_type() -> Type {
    Type::Tuple([Type::Vector, Type::Real, Type::Int, Type::Int, Type::Int, Type::Int].into())
}

fn members(tuple: &Expr) -> Option<Vec<Forwarded>> {
    let Type::Tuple(types) = &tuple.ty else { return None };
    let member = |(position, ty): (usize, &Type)| Forwarded {
        ty: ty.clone(),
        is_data: member_is_data(tuple, position, ty),
        span: match &tuple.kind {
            ExprKind::Tuple(items) => items[position].span,
            _ => tuple.span,
        },
    };
    Some(types.iter().enumerate().map(member).collect())
}

fn lacks_second_derivatives(name: &str) -> bool {
    stan_signatures::function(name)
        .is_some_and(|it| it.is_variadic() || it.has(Trait::LacksSecondDerivatives))
}

impl Checker<'_> {
    pub(super) fn laplace(
        &mut self,
        builtin: &'static Function,
        arguments: &mut Vec<Expr>,
        site: Site,
    ) -> Type {
        use Type::{Int, Matrix, Real, Vector};
        let Some(Variadic::Laplace { likelihood, result: gives, has_options }) = builtin.variadic()
        else {
            unreachable!("every other variadic function has a rule")
        };
        let name = builtin.name();
        let result = match gives {
            LaplaceResult::MeanAndFactor => Type::Tuple([Vector, Matrix].into()),
            LaplaceResult::Draw => Vector,
            LaplaceResult::LogMarginal => Real,
        };
        // `Error` marks the places of functions and their tuples, which are checked apart.
        let mut types = match likelihood {
            LaplaceLikelihood::Custom => vec![Type::Error, Type::Error],
            LaplaceLikelihood::BuiltinWithPrecision => {
                vec![Int.array_of(1), Int.array_of(1), Vector, Vector]
            }
            LaplaceLikelihood::Builtin => vec![Int.array_of(1), Int.array_of(1), Vector],
        };
        let block_size = types.len();
        types.extend([Int, Type::Error, Type::Error]);
        types.extend(has_options.then_some(Type::Error));
        if arguments.len() != types.len() {
            self.wrong_count(builtin, &count(types.len(), "argument"), arguments.len(), site);
            return result;
        }
        let slots: Vec<_> =
            types.iter().enumerate().map(|(at, ty)| (ty.clone(), at == block_size)).collect();
        self.check_fixed_arguments(builtin, 0, &slots, arguments);
        if likelihood == LaplaceLikelihood::Custom {
            let wanted =
                Callback { leading: vec![(Vector, false)], result: Real, takes_slice: false };
            if let Some((likelihood, ty)) = self.tuple_callback(&mut arguments[..2], &wanted, site)
            {
                types[1] = ty;
                self.likelihoods.push((likelihood, arguments[0].span));
            }
        }
        let wanted = Callback { leading: Vec::new(), result: Matrix, takes_slice: false };
        if let Some((_, ty)) = self.tuple_callback(&mut arguments[block_size + 1..], &wanted, site)
        {
            types[block_size + 2] = ty;
        }
        if let Some(options) = arguments.get(block_size + 3) {
            self.check_options(options, site);
            types[block_size + 3] = options_type();
        }
        if gives == LaplaceResult::MeanAndFactor
            && !self.is_in(BlockKind::GeneratedQuantities)
            && let Some(argument) = arguments.iter().find(|argument| !argument.is_data)
        {
            let message = format!("outside `generated quantities`, `{name}` takes only data");
            self.error(&DATA_ONLY, argument.span, message, Some(WHY_NOT_DATA));
        }
        *arguments = promote_all(std::mem::take(arguments), &types);
        result
    }

    /// Checks a function and the tuple after it, and gives the type to promote the tuple to.
    fn tuple_callback(
        &mut self,
        arguments: &mut [Expr],
        wanted: &Callback,
        site: Site,
    ) -> Option<(FunctionId, Type)> {
        let [function, tuple, ..] = arguments else { return None };
        let Some(forwarded) = members(tuple) else {
            if !has_error(&tuple.ty) {
                let message =
                    format!("the function's arguments must be a tuple, not {}", a(&tuple.ty));
                self.error(
                    &NO_OVERLOAD,
                    tuple.span,
                    message,
                    Some("a tuple of one is written `(x,)`"),
                );
            }
            return None;
        };
        let chosen = self.callback(function, wanted, &forwarded, site)?;
        let parameters = &self.signatures[chosen.0 as usize].ty.arguments[wanted.leading.len()..];
        Some((chosen, Type::Tuple(parameters.iter().map(|slot| slot.0.clone()).collect())))
    }

    fn check_options(&mut self, options: &Expr, site: Site) {
        if !fits(&options.ty, &options_type()) {
            let message = format!(
                "the options of `{}` must be {}, not {}",
                site.written,
                a(&options_type()),
                a(&options.ty)
            );
            self.error(
                &NO_OVERLOAD,
                options.span,
                message,
                Some("`generate_laplace_options` gives the defaults"),
            );
        } else if let Some(setting) =
            members(options).into_iter().flatten().skip(1).find(|it| !it.is_data)
        {
            let message = "this option must be data, but it may depend on parameters";
            self.error(&DATA_ONLY, setting.span, message, Some(WHY_NOT_DATA));
        }
    }

    /// Comes last, when every function has its body.
    pub(super) fn check_likelihoods(&mut self) {
        let mut visited = FxHashSet::default();
        for (likelihood, span) in std::mem::take(&mut self.likelihoods) {
            if let Some((name, place)) = self.unsupported_call(likelihood, &mut visited) {
                let message = format!(
                    "this likelihood calls `{name}`, for which Stan has no second derivatives"
                );
                self.report(
                    Diagnostic::error(&INVALID_CALLBACK, span, message)
                        .with_related(place, "it is called here"),
                );
            }
        }
    }

    fn unsupported_call(
        &self,
        start: FunctionId,
        visited: &mut FxHashSet<FunctionId>,
    ) -> Option<(String, Span)> {
        let (mut pending, mut found) = (vec![start], None);
        while let Some(id) = pending.pop() {
            let Some(body) = self.program[id].body.as_ref().filter(|_| visited.insert(id)) else {
                continue;
            };
            let mut visit = |part: &Expr| match &part.kind {
                ExprKind::Call(Callee::User { function, .. }, _) => pending.push(*function),
                ExprKind::Call(Callee::Builtin(name), _) if lacks_second_derivatives(name) => {
                    found = Some((name.to_string(), part.span));
                }
                _ => {}
            };
            body.walk(&mut |stmt| stmt.for_each_expression(&mut |value| value.walk(&mut visit)));
        }
        found
    }
}
