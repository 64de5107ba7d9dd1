//! Observations, their log likelihoods and their replicates, held to closed forms.

mod command;
mod models;
mod replicates;
mod terms;

use stan_ls::{Loader, Model, Observations, Prediction, Wanted};

use crate::support::agrees;

/// A model with its observations, at one value of its parameters.
struct Case {
    model: Model,
    observations: Observations,
    point: Vec<f64>,
}

impl Case {
    fn new(program: &str, data: &str, parameters: &[f64]) -> Case {
        let loader = Loader::from_source(program).buffer("data.json", data).data_file("data.json");
        let model = loader.outcomes_optional().load().unwrap();
        let point = model.unconstrain(parameters).unwrap();
        // Away from the point that is asked about, so that a plan must hold at both.
        let observations = model.observations(None).unwrap();
        Case { model, observations, point }
    }

    fn predictions(&self, draws: usize, wanted: Wanted) -> Vec<Prediction> {
        let points = vec![self.point.clone(); draws];
        self.observations.map(&points, wanted, 1, |_, prediction| prediction.clone()).unwrap()
    }

    fn terms(&self) -> Prediction {
        self.predictions(1, Wanted::Terms).remove(0)
    }

    fn reasons(&self) -> String {
        let gaps = self.observations.gaps().iter().chain(self.observations.replicate_gaps());
        gaps.map(|gap| gap.reason.as_str()).collect::<Vec<_>>().join("\n")
    }
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64]) {
    let is_close = got.iter().zip(wanted).all(|(&got, &wanted)| agrees(got, wanted, 1e-10));
    assert!(is_close && got.len() == wanted.len(), "{got:?}, not {wanted:?}");
}

fn normal(y: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((y - mean) / sd).powi(2) - sd.ln() - 0.5 * std::f64::consts::TAU.ln()
}

fn poisson(count: u32, rate: f64) -> f64 {
    (1..=count).map(|k| rate / f64::from(k)).product::<f64>().ln() - rate
}
