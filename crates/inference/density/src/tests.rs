//! Starts, climbs and valleys on densities of one coordinate whose shapes are known.

use rand::SeedableRng;

use crate::*;

/// The log density and its slope.
struct Curve(fn(f64) -> (f64, f64));

impl Density for Curve {
    fn dimension(&self) -> usize {
        1
    }

    fn nanoseconds(&self) -> f64 {
        1.0
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        let height;
        (height, gradient[0]) = self.0(position[0]);
        if height.is_nan() { Err(Failure::Rejected) } else { Ok(height) }
    }

    fn start(&mut self, _: &mut Random, _: &mut [f64]) -> Result<(), Stopped> {
        Err(Stopped)
    }
}

const CAUCHY: Curve = Curve(|x| (-(x * x).ln_1p(), -2.0 * x / (1.0 + x * x)));
const TWO_HILLS: Curve = Curve(|x| (-5.0 * (x * x - 1.0).powi(2), -20.0 * x * (x * x - 1.0)));

#[test]
fn starts_come_nearer_to_zero_unless_the_radius_is_given() {
    let mut narrow = Curve(|x| (if x.abs() < 0.004 { 0.0 } else { f64::NAN }, 0.0));
    let mut find = |radius, given: Option<f64>| {
        let mut impose = |position: &mut [f64]| {
            position[0] = given.unwrap_or(position[0]);
            Ok(())
        };
        let found = find_start(&mut narrow, &mut Random::seed_from_u64(1), radius, &mut impose);
        found.unwrap().map(|point| point.position[0].abs() < 0.004).map_err(|none| none.attempts)
    };
    assert_eq!(find(None, None), Ok(true));
    assert_eq!(find(Some(1e6), None), Err(100));
    assert_eq!(find(None, Some(1.0)), Err(1));
}

#[test]
fn a_climb_leaves_a_heavy_tail_and_stops_where_it_is_known() {
    let climb = |is_known: &dyn Fn(&[f64]) -> bool| {
        let mut density = CAUCHY;
        let start = Point::at(&mut density, vec![1000.0]).unwrap();
        Climb::new(start, 1.0).ascend(&mut density, Persistence::ALONG_RIDGES, is_known).unwrap()
    };
    assert!(climb(&|_| false).point.position[0].abs() < 100.0);
    assert!((700.0..900.0).contains(&climb(&|position| position[0] < 900.0).point.position[0]));
}

#[test]
fn a_valley_or_a_wall_parts_two_points_and_a_slope_does_not() {
    let parts = |mut density: Curve, from: f64, to: f64| {
        let [from, to] = [from, to].map(|x| Point::at(&mut density, vec![x]).unwrap());
        has_valley(&mut density, &from, &to).unwrap()
    };
    assert!(parts(TWO_HILLS, -1.0, 1.0) && parts(TWO_HILLS, -2.0, 1.0));
    assert!(parts(Curve(|x| (if x.abs() < 0.5 { f64::NAN } else { 0.0 }, 0.0)), -1.0, 1.0));
    assert!(!parts(TWO_HILLS, 0.1, 3.0) && !parts(CAUCHY, -50.0, 7.0));
}
