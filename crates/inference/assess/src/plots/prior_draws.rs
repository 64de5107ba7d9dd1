//! Draws from the prior of a few parameters, to set beside their posterior.

use rand::SeedableRng;
use stan_engine::{Model, NotForward, Rng, in_parallel};
use stan_program::VariableId;
use stan_value::Value;

use crate::{Assessment, Fitted, Influence};

const DRAWS: usize = 2_000;
const MOST_PARAMETERS: usize = 24;

pub struct PriorDraws {
    /// That of its column in the fit's draws.
    pub name: String,
    pub draws: Vec<f64>,
}

/// Positions among the model's columns, with names. Those that a prior sways come first, and then
/// the variables take turns.
pub fn plotted_parameters(fitted: Fitted, assessment: &Assessment) -> Vec<(usize, String)> {
    let mut columns = fitted.model.columns();
    columns.truncate(fitted.model.parameter_column_count());
    let turns = columns.chunk_by(|a, b| a.variable == b.variable).flat_map(|it| 0..it.len());
    let mut order = Vec::from_iter(turns.enumerate());
    order.sort_by_cached_key(|&(column, turn)| {
        let name = fitted.labels.shown(&columns[column].name);
        let mut own = assessment.priors.iter().filter(|it| it.parameter == name);
        (!own.any(|it| it.influence != Influence::Slight), turn)
    });
    order.truncate(MOST_PARAMETERS);
    order.sort_unstable();
    order.into_iter().map(|(column, _)| (column, columns[column].name.clone())).collect()
}

/// Also names the parameters with a flat prior. They are left out, with any that depend on them.
pub fn exact_prior_draws(
    Fitted { model, points, .. }: Fitted,
    prior: &Model,
    wanted: &[(usize, String)],
) -> Result<(Vec<PriorDraws>, Vec<String>), NotForward> {
    let flat = match draw_given(model, prior, &[], wanted) {
        Err(NotForward::Flat(flat)) => flat,
        draws => return Ok((draws?, Vec::new())),
    };
    let is_flat = |&(variable, _): &(VariableId, Value)| {
        flat.iter().any(|it| it.declaration == model.program()[variable].span)
    };
    // A parameter depends on the flat ones if its draws change with their values.
    let draw_at = |point: &[f64]| {
        let values = model.parameter_values(point).map_err(NotForward::Stopped)?;
        let all = model.parameters().iter().map(|it| it.variable).zip(values);
        draw_given(model, prior, &Vec::from_iter(all.filter(is_flat)), wanted)
    };
    let (here, there) = (draw_at(&points[0])?, draw_at(&points[points.len() - 1])?);
    let alike = here.into_iter().zip(there).filter(|(here, there)| here.draws == there.draws);
    Ok((alike.map(|(draws, _)| draws).collect(), flat.into_iter().map(|it| it.name).collect()))
}

fn draw_given(
    model: &Model,
    prior: &Model,
    given: &[(VariableId, Value)],
    wanted: &[(usize, String)],
) -> Result<Vec<PriorDraws>, NotForward> {
    let sampler = model.forward_sampler(prior, given)?;
    let draws = in_parallel(
        DRAWS,
        || prior.worker(),
        |worker, draw| {
            if (model.settings().is_cancelled)() {
                return Err(stan_engine::Stop::Cancelled);
            }
            let mut rng = Rng::seed_from_u64(model.settings().seed);
            rng.set_stream(draw as u64);
            Ok(sampler.draw(worker, &mut rng).map(|draw| {
                let columns = model.constrain(&draw.point).ok()?;
                Some(Vec::from_iter(wanted.iter().map(|&(column, _)| columns[column])))
            }))
        },
    );
    let draws: Vec<_> =
        draws.map_err(NotForward::Stopped)?.into_iter().collect::<Result<_, _>>()?;
    let gather = |(place, (_, name)): (usize, &(usize, String))| PriorDraws {
        name: name.clone(),
        draws: draws.iter().flatten().map(|draw| draw[place]).collect(),
    };
    Ok(wanted.iter().enumerate().map(gather).collect())
}
