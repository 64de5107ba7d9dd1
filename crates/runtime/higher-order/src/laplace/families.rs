//! The built-in likelihoods, in which each observation depends on its group's latent variable.

use stan_autodiff::{Domain, Fault};
use stan_distributions::log_density;
use stan_functions::elementwise::require_all;
use stan_value::{Callable, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Bernoulli,
    Poisson,
    NegativeBinomial,
}

impl Family {
    pub const ALL: [Family; 3] = [Family::Bernoulli, Family::Poisson, Family::NegativeBinomial];

    pub fn name(self) -> &'static str {
        match self {
            Family::Bernoulli => "bernoulli_logit",
            Family::Poisson => "poisson_log",
            Family::NegativeBinomial => "neg_binomial_2_log",
        }
    }

    /// How many arguments it takes: the outcomes, their groups, any precision, and the offsets.
    pub fn arguments(self) -> usize {
        if self == Family::NegativeBinomial { 4 } else { 3 }
    }

    fn check(self, arguments: &[Value], latent: usize) -> Result<(), Fault> {
        let (outcomes, groups) = (arguments[0].items().len(), arguments[1].items());
        if groups.len() != outcomes {
            let message =
                format!("there are {outcomes} outcomes, but {} group indices", groups.len());
            return Err(Fault::size(message).at_argument(1));
        }
        if let Some(element) =
            groups.iter().position(|group| !(1..=latent as i32).contains(&group.as_int()))
        {
            let message =
                format!("the group is {}, but must be from 1 to {latent}", groups[element]);
            return Err(Fault::size(message).at_argument(1).at_element(element));
        }
        for (position, argument) in arguments.iter().enumerate().skip(2) {
            let found = argument.numbers().len();
            if found != latent && !argument.is_scalar() {
                let message =
                    format!("there are {latent} latent variables, but this has {found} elements");
                return Err(Fault::size(message).at_argument(position));
            }
        }
        if self == Family::NegativeBinomial {
            require_all(arguments, 2, Domain::POSITIVE_FINITE, "precision")?;
        }
        Ok(())
    }
}

impl Callable for Family {
    fn call(&self, arguments: &[Value], _: bool) -> Result<Value, Fault> {
        let (latent, arguments) = (arguments[0].numbers(), &arguments[1..]);
        self.check(arguments, latent.len())?;
        let of_group = |argument: &Value, group: usize| match argument {
            Value::Dense(_, vector) => vector.items[group],
            _ => argument.as_real(),
        };
        let groups = || arguments[1].items().iter().map(|group| group.as_int() as usize - 1);
        let offsets = &arguments[arguments.len() - 1];
        let predictions = groups().map(|group| latent[group] + of_group(offsets, group));
        let mut plain = vec![arguments[0].clone(), Value::vector(predictions.collect())];
        if *self == Family::NegativeBinomial {
            plain.push(Value::vector(
                groups().map(|group| of_group(&arguments[2], group)).collect(),
            ));
        }
        log_density(self.name(), &plain, false).map(Value::from).map_err(|mut fault| {
            // A fault names an argument of the density. Only the first is also one that the user
            // wrote.
            if fault.argument != Some(0) {
                (fault.argument, fault.element) = (None, None);
            }
            fault
        })
    }
}

#[cfg(test)]
mod tests {
    use stan_autodiff::Real;

    use super::*;

    #[test]
    fn each_family_has_its_probabilities_where_the_odds_or_the_mean_are_3() {
        for (family, wanted) in [
            (Family::Bernoulli, 0.25 * 0.75),
            (Family::Poisson, 3.0 * (-6.0_f64).exp()),
            (Family::NegativeBinomial, 0.16 * 0.192),
        ] {
            let latent = Value::vector(vec![Real::NAN, 1.5_f64.ln().into()]);
            let mut arguments = vec![latent, Value::array([0, 1]), Value::array([2, 2])];
            arguments.extend((family == Family::NegativeBinomial).then_some(2.0.into()));
            arguments.push(Value::vector(vec![Real::NAN, 2.0_f64.ln().into()]));
            let found = family.call(&arguments, false).unwrap().as_real().exp().value();
            assert!((found - wanted).abs() < 1e-14, "{found}");
        }
    }
}
