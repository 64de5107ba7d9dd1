//! Generalised linear models: a linear predictor for each row, handed to a plain density.

use crate::{Terms, log_density, variate};
use stan_autodiff::{Fault, Real};
use stan_signatures::{Role, Shorthand};
use stan_value::matrix::log_sum_exp;
use stan_value::{Form, Registry, Value};

use crate::multivariate::{Arguments, Declarations, add_density, add_generator, ordinal};

pub fn register(registry: &mut Registry) {
    for distribution in stan_signatures::distributions() {
        let (Some(Shorthand::Regression { base }), Some(predictors)) =
            (distribution.shorthand, distribution.position(Role::Predictors))
        else {
            continue;
        };
        let name = distribution.density().name();
        let declarations = Declarations::of(name);
        registry.add(name, move |arguments, context| {
            let arguments = Arguments(arguments, declarations);
            univariate(base, arguments, predictors + 1, context.drop_constants).map(Value::from)
        });
    }
    add_density(registry, "categorical_logit_glm_lpmf", categorical);
    add_density(registry, "ordered_logistic_glm_lpmf", |arguments, terms| {
        let design = Design::new(arguments, 1, 2, arguments.count(0))?;
        arguments.require_one_each(0, design.observations())?;
        let locations = design.times(arguments.vector(2));
        ordinal::add_outcomes(arguments, 3, &locations, design.count, ordinal::logistic, terms)
    });
    add_generator(registry, "bernoulli_logit_glm_rng", |arguments, rng| {
        arguments.require_declared(0)?;
        let log_odds = Design::new(arguments, 0, 2, arguments.count(1))?.predict(arguments, 1)?;
        Ok(Value::array(log_odds.iter().map(|x| variate::logistic(rng) < x.value())))
    });
}

/// The predictors' rows. A row vector serves every observation.
struct Design {
    rows: Vec<Vec<Real>>,
    count: usize,
}

impl Design {
    /// `outcomes` is how many observations a row vector stands for.
    fn new(
        arguments: Arguments<'_>,
        position: usize,
        coefficients: usize,
        outcomes: usize,
    ) -> Result<Design, Fault> {
        let matrix = arguments.matrix(position);
        let found = arguments.matrix(coefficients).rows;
        arguments.require_size(
            coefficients,
            "rows",
            found,
            (matrix.columns, "columns of predictors"),
        )?;
        arguments.require_declared(coefficients)?;
        let is_shared = matches!(arguments.0[position], Value::Dense(Form::RowVector, _));
        let rows = (0..matrix.rows).map(|row| matrix.row(row)).collect();
        Ok(Design { rows, count: if is_shared { outcomes } else { matrix.rows } })
    }

    fn observations(&self) -> (usize, &'static str) {
        (self.count, if self.rows.len() == self.count { "rows of predictors" } else { "outcomes" })
    }

    /// One number for each distinct row.
    fn times(&self, coefficients: &[Real]) -> Vec<Real> {
        self.rows.iter().map(|row| Real::dot(row, coefficients)).collect()
    }

    /// One number for each observation. The coefficients follow the intercepts.
    fn predict(&self, arguments: Arguments<'_>, intercepts: usize) -> Result<Vec<Real>, Fault> {
        arguments.require_one_each(intercepts, self.observations())?;
        arguments.require_declared(intercepts)?;
        let products = self.times(arguments.vector(intercepts + 1));
        let intercepts = arguments.0[intercepts].numbers();
        let pairs = products.iter().cycle().zip(intercepts.iter().cycle()).take(self.count);
        Ok(pairs.map(|(&product, &intercept)| product + intercept).collect())
    }
}

/// The predictors, intercepts and coefficients stand from `position`, in place of one parameter.
fn univariate(
    family: &str,
    arguments: Arguments<'_>,
    position: usize,
    drop_constants: bool,
) -> Result<Real, Fault> {
    let design = Design::new(arguments, position, position + 2, arguments.count(0))?;
    for other in (0..position).chain(position + 3..arguments.0.len()) {
        arguments.require_one_each(other, design.observations())?;
    }
    let predictions = Value::vector(design.predict(arguments, position + 1)?);
    let plain = [&arguments.0[..position], &[predictions], &arguments.0[position + 3..]].concat();
    log_density(family, &plain, drop_constants).map_err(|mut fault| {
        match fault.argument {
            Some(at) if at == position => (fault.argument, fault.element) = (None, None),
            Some(at) if at > position => fault.argument = Some(at + 2),
            _ => {}
        }
        fault
    })
}

fn categorical(arguments: Arguments<'_>, terms: &mut Terms) -> Result<(), Fault> {
    let design = Design::new(arguments, 1, 3, arguments.count(0))?;
    let (intercepts, coefficients) = (arguments.vector(2), arguments.matrix(3));
    arguments.require_one_each(0, design.observations())?;
    arguments.require_one_each(2, (coefficients.columns, "columns of coefficients"))?;
    arguments.require_declared(2)?;
    let outcomes = arguments.categories(0, intercepts.len())?;
    let products: Vec<Vec<Real>> =
        (0..intercepts.len()).map(|k| design.times(coefficients.column(k))).collect();
    for n in 0..design.count {
        let log_odds: Vec<Real> = products
            .iter()
            .zip(intercepts)
            .map(|(all, &intercept)| all[n % all.len()] + intercept)
            .collect();
        terms.add(log_odds[outcomes[n % outcomes.len()]] - log_sum_exp(&log_odds));
    }
    Ok(())
}
