//! Explaining why a call fits no overload.

use stan_diagnostics::{Diagnostic, Related};
use stan_program::{Effect, Expr, FunctionId};
use stan_signatures::{Function, Mismatch};

use super::Checker;
use super::calls::Site;
use super::overloads::Choice;
use super::types::{a, count, fits, has_error, listed};
use crate::advice;
use crate::codes::{AMBIGUOUS_CALL, DATA_ONLY, NO_OVERLOAD};

pub(super) const WHY_NOT_DATA: &str = "use only literals and variables from `data` or \
    `transformed data`. A local variable counts as a parameter, and so does a function's argument \
    unless it is marked `data`";

const OWN_SIGNATURES_SHOWN: usize = 5;

#[derive(Default)]
struct Explanation {
    misfits: Vec<Related>,
    advice: Vec<String>,
    signatures: Vec<String>,
}

impl Explanation {
    fn misfit(&mut self, argument: &Expr, wanted: &str, advice: Option<&str>) {
        let message = format!("this is {}, where {wanted} is needed", a(&argument.ty));
        self.misfits.push(Related { span: argument.span, message });
        self.advice.extend(advice.map(str::to_owned));
    }
}

impl Checker<'_> {
    pub(super) fn report_mismatch(
        &mut self,
        names: &[&str],
        choice: &Choice,
        arguments: &[Expr],
        site: Site,
    ) {
        let own: Vec<_> =
            names.iter().flat_map(|name| self.user_overloads(name)).copied().collect();
        let is_damaged = |id: &FunctionId| self.signatures[id.0 as usize].is_damaged;
        if own.iter().any(is_damaged) || arguments.iter().any(|argument| has_error(&argument.ty)) {
            return;
        }
        let (written, types) =
            (site.written, listed(arguments.iter().map(|argument| &argument.ty)));
        if choice.is_tied {
            let message = format!("several versions of `{written}` fit ({types}) equally well");
            let help = "give an argument the exact type of the one that you mean: `1.0` for `1`";
            return self.error(&AMBIGUOUS_CALL, site.span, message, Some(help));
        }
        if let Some(position) = choice.not_data {
            let message =
                format!("`{written}` takes only data here, and this may depend on parameters");
            return self.error(&DATA_ONLY, arguments[position].span, message, Some(WHY_NOT_DATA));
        }
        let mut explanation = Explanation::default();
        self.explain_own(&own, arguments, &mut explanation);
        for function in names.iter().filter_map(|name| stan_signatures::function(name)) {
            self.explain_builtin(function, arguments, &mut explanation);
        }
        let Explanation { misfits, mut advice, signatures } = explanation;
        match &signatures[..] {
            [] => {}
            [only] => advice.push(format!("its signature is\n  {only}")),
            _ => advice.push(format!("the nearest signatures are\n  {}", signatures.join("\n  "))),
        }
        let message = match arguments {
            [] => format!("`{written}` needs arguments"),
            _ => format!("`{written}` cannot take the arguments ({types})"),
        };
        let diagnostic = Diagnostic::error(&NO_OVERLOAD, site.span, message);
        self.report(Diagnostic { related: misfits, ..diagnostic.with_help(advice.join("\n")) });
    }

    fn explain_own(&self, own: &[FunctionId], arguments: &[Expr], explanation: &mut Explanation) {
        let signatures = own.iter().map(|id| &self.signatures[id.0 as usize]);
        let labels = signatures.take(OWN_SIGNATURES_SHOWN).map(|each| each.label());
        explanation.signatures.extend(labels);
        let [only] = own else { return };
        let parameters = &self.signatures[only.0 as usize].ty.arguments;
        if parameters.len() != arguments.len() {
            return explanation
                .advice
                .push(format!("it takes {}", count(parameters.len(), "argument")));
        }
        for (argument, (ty, _)) in arguments.iter().zip(parameters) {
            if !fits(&argument.ty, ty) {
                explanation.misfit(argument, &a(ty), advice::conversion(&argument.ty, ty));
            }
        }
    }

    fn explain_builtin(
        &mut self,
        function: &'static Function,
        arguments: &[Expr],
        explanation: &mut Explanation,
    ) {
        let resolved = self.builtins.resolve(function, arguments);
        let Err(Mismatch::NoOverload(nearest)) = &*resolved else {
            let reason =
                "the function that it is given cannot have a suffix such as `_rng` or `_lp`";
            return explanation.advice.push(reason.to_owned());
        };
        explanation.signatures.extend(nearest.iter().map(|near| near.form.to_string()));
        let density =
            function.distribution().filter(|_| Effect::of(function.name()) == Effect::Density);
        let best = nearest.first().filter(|best| best.form.parameters.len() == arguments.len());
        let Some(best) = best else { return };
        for &position in &best.misfits {
            let argument = &arguments[position];
            let (ty, name) = best.form.parameter(position).unwrap_or_default();
            let outcome_of = density.filter(|_| position == 0);
            let advice = outcome_of.and_then(|(family, _)| advice::outcome(family, &argument.ty));
            explanation.misfit(argument, &format!("`{ty} {name}`"), advice);
        }
    }
}
