//! Standardised coordinates have the Jacobian and the gradient that they claim.

use stan_coordinates::{Hierarchy, Layout, Mapped};
use stan_density::{Density, Failure, Point, Random, Stopped};
use stan_engine::Worker;

use super::folding::model;

/// Each way in which an effect may meet its scale, and data that are not normal.
const HIERARCHY: &str = "
    parameters {
      real mu; real<lower=0> tau, sigma; real<lower=-1, upper=1> phi;
      vector[5] walk, z; array[2] vector[2] pair;
    }
    model {
      mu ~ student_t(3, 0, 2); tau ~ exponential(1); sigma ~ exponential(1);
      walk[1] ~ normal(mu, 1); walk[2:] ~ normal(mu + phi * walk[:4], sigma);
      z ~ std_normal();
      pair ~ multi_normal([mu, 0]', [[square(tau), phi * tau], [phi * tau, 1]]);
      for (n in 1 : 10)
        n % 4 ~ poisson_log(walk[n % 5 + 1] + tau * z[(n + 1) %/% 2] + pair[n % 2 + 1, 1]);
    }";
/// A non-centred autoregression, and a field with a soft constraint on its sum.
const SERIES_AND_FIELD: &str = "
    parameters { real<lower=0> tau, sigma; real<lower=-1, upper=1> phi; vector[24] z; vector[16] field; }
    model {
      vector[24] h = sigma * z;
      for (t in 2 : 24) h[t] += phi * h[t - 1];
      tau ~ exponential(1); sigma ~ exponential(1); z ~ std_normal();
      target += -0.5 * dot_self(field[2:] - field[:15]);
      sum(field) ~ normal(0, 0.1);
      for (t in 1 : 24) t % 4 ~ poisson_log(0.3 * h[t] + tau * field[t % 16 + 1]);
    }";
const STEP: f64 = 1e-6;

struct Plain<'a>(Worker<'a>, usize);

impl Density for Plain<'_> {
    fn dimension(&self) -> usize {
        self.1
    }

    fn nanoseconds(&self) -> f64 {
        0.0
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        self.0.log_density(position, gradient).map_err(|_| Failure::Rejected)
    }

    fn start(&mut self, _: &mut Random, _: &mut [f64]) -> Result<(), Stopped> {
        Err(Stopped)
    }
}

fn scattered(index: usize, dimension: usize) -> Vec<f64> {
    (0..dimension).map(|it| (((index + 2) * (it + 3)) as f64).powi(2).sin()).collect()
}

/// By elimination with pivots.
fn log_determinant(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut sum = 0.0;
    for column in 0..rows.len() {
        rows.sort_by(|a, b| a[column].abs().total_cmp(&b[column].abs()));
        let pivot = rows.pop().unwrap();
        for row in &mut rows {
            let factor = row[column] / pivot[column];
            row.iter_mut().zip(&pivot).for_each(|(x, by)| *x -= factor * by);
        }
        sum += pivot[column].abs().ln();
    }
    sum
}

#[test]
fn the_map_agrees_with_finite_differences_and_with_its_inverse() {
    check(HIERARCHY, 18);
    check(SERIES_AND_FIELD, 43);
}

/// Three of the coordinates are hyperparameters.
fn check(program: &str, dimension: usize) {
    let (model, scattered) = (model(program, "{}", None), |index| scattered(index, dimension));
    let density = &mut Plain(model.worker(), dimension);
    let pilot = &(0..30).map(scattered).collect::<Vec<_>>();
    let hierarchy = Hierarchy::new(model.prior_graph(&scattered(0)).unwrap());
    let layout = Layout::find(hierarchy, density, pilot, 1e6).unwrap().unwrap();
    let mapping = &mut layout.fit(density, pilot).unwrap();
    assert_eq!(mapping.coordinates().standardised(), dimension - 3);

    for mut position in (30..34).map(scattered) {
        mapping.enter(&mut position);
        let claimed = mapping.leave(&position).1;
        let mut back = position.clone();
        mapping.restore(&mut back);
        mapping.enter(&mut back);
        assert!(back.iter().zip(&position).all(|(a, b)| (a - b).abs() < 1e-9));

        let gradient =
            Point::at(&mut Mapped { density, mapping }, position.clone()).unwrap().gradient;
        let derivatives = |index: usize| {
            let [(above, higher), (below, lower)] = [STEP, -STEP].map(|step| {
                let mut moved = position.clone();
                moved[index] += step;
                let own = mapping.leave(&moved).0.to_vec();
                (own, Point::at(&mut Mapped { density, mapping }, moved).unwrap().log_density)
            });
            let slope = (higher - lower) / (2.0 * STEP);
            assert!(
                (slope - gradient[index]).abs() < 1e-5 * (1.0 + slope.abs()),
                "{slope} is not {}, at {index}",
                gradient[index]
            );
            above.iter().zip(below).map(|(a, b)| (a - b) / (2.0 * STEP)).collect()
        };
        let found = log_determinant((0..dimension).map(derivatives).collect());
        assert!((found - claimed).abs() < 1e-6, "{found} is not {claimed}");
    }
}
