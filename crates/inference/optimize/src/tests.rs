//! Modes, Hessians and runaways of densities whose shapes are known.

use stan_density::{Density, Failure, Point, Random, Stopped};

use crate::*;

/// The log density and its gradient.
struct Surface(fn(f64, f64) -> (f64, [f64; 2]));

impl Density for Surface {
    fn dimension(&self) -> usize {
        2
    }

    fn nanoseconds(&self) -> f64 {
        1.0
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        let (height, slopes) = self.0(position[0], position[1]);
        gradient.copy_from_slice(&slopes);
        if height.is_nan() { Err(Failure::Rejected) } else { Ok(height) }
    }

    fn start(&mut self, _: &mut Random, _: &mut [f64]) -> Result<(), Stopped> {
        Err(Stopped)
    }
}

const ROSENBROCK: Surface = Surface(|x, y| {
    let bend = y - x * x;
    (-100.0 * bend * bend - (1.0 - x).powi(2), [400.0 * x * bend + 2.0 * (1.0 - x), -200.0 * bend])
});

fn climb(density: &mut Surface, settings: Optimizer) -> (Optimization, Ending) {
    let mut optimization =
        Optimization::new(settings, Point::at(density, vec![-1.2, 1.0]).unwrap());
    let ending = optimization.run(density, &mut |_, _| Ok(())).unwrap();
    (optimization, ending)
}

#[test]
fn each_algorithm_follows_a_bent_valley_to_its_end() {
    for (algorithm, most) in
        [(Algorithm::Lbfgs, 60), (Algorithm::Bfgs, 60), (Algorithm::Newton, 30)]
    {
        let (found, ending) =
            climb(&mut { ROSENBROCK }, Optimizer { algorithm, ..Optimizer::default() });
        assert!(ending.has_converged() && found.iteration.number < most, "{:?}", found.iteration);
        assert!(found.point.position.iter().all(|x| (x - 1.0).abs() < 1e-3), "{algorithm:?}");
    }
}

#[test]
fn each_tolerance_ends_the_climb_by_itself() {
    let none =
        Optimizer { tol_rel_obj: 0.0, tol_rel_grad: 0.0, ..Optimizer::default().to_rounding() };
    for (settings, wanted) in [
        (Optimizer { tol_obj: 1e-4, ..none }, Ending::Objective),
        (Optimizer { tol_rel_obj: 1e12, ..none }, Ending::RelativeObjective),
        (Optimizer { tol_grad: 1e-2, ..none }, Ending::Gradient),
        (Optimizer { tol_rel_grad: 1e10, ..none }, Ending::RelativeGradient),
        (Optimizer { tol_param: 1e-3, ..none }, Ending::Step),
        (Optimizer { iterations: 7, ..none }, Ending::Iterations),
    ] {
        let (found, ending) = climb(&mut { ROSENBROCK }, settings);
        assert!(ending == wanted && found.point.log_density < -1e-20, "{ending:?} for {wanted:?}");
    }
}

#[test]
fn the_hessian_is_right_on_any_scale() {
    let mut density = Surface(|x, y| {
        let (narrow, wide) = (1e7 * x, 1e-5 * y);
        (
            wide * narrow - narrow.cosh() - wide * wide,
            [1e7 * (wide - narrow.sinh()), 1e-5 * (narrow - 2.0 * wide)],
        )
    });
    let found = hessian(&mut density, &[0.0, 0.0]).unwrap();
    for (found, wanted) in found.items.iter().zip([-1e14, 1e2, 1e2, -2e-10]) {
        assert!((found / wanted - 1.0).abs() < 1e-5, "{found} for {wanted}");
    }
}

#[test]
fn a_coordinate_on_a_vast_scale_is_not_left_behind() {
    let mut density = Surface(|x, y| {
        let far = (y - 3e9) / 1e9;
        (-x.cosh() - far * far, [-x.sinh(), -2e-9 * far])
    });
    let (mut found, _) = climb(&mut density, Optimizer::default());
    assert!(found.point.position[1] < 1e3 && found.rescale(&mut density).unwrap());
    found.settings = found.settings.to_rounding();
    found.run(&mut density, &mut |_, _| Ok(())).unwrap();
    assert!((found.point.position[1] / 3e9 - 1.0).abs() < 1e-6);
    assert!(!found.rescale(&mut density).unwrap());
}

#[test]
fn a_slope_that_levels_off_is_told_from_a_wide_summit_and_from_a_flat_line() {
    let running = |mut density: Surface| {
        let (mut found, _) = climb(&mut density, Optimizer::default());
        let earlier = found.point.position.clone();
        found.settings = found.settings.to_rounding();
        found.run(&mut density, &mut |_, _| Ok(())).unwrap();
        runaways(&mut density, &earlier, &found.point).unwrap()
    };
    assert_eq!(running(Surface(|x, y| (-x * x - y.exp(), [-2.0 * x, -y.exp()]))), [1]);
    assert_eq!(
        running(Surface(|x, y| (
            -x * x - 1e-6 * (y - 50.0).powi(2),
            [-2.0 * x, -2e-6 * (y - 50.0)]
        ))),
        []
    );
    assert_eq!(running(Surface(|x, y| (-(x + y - 40.0).powi(2), [-2.0 * (x + y - 40.0); 2]))), []);
    assert_eq!(running(ROSENBROCK), []);
}
