//! Adaptive quadrature with the 10-point Gauss rule inside the 21-point Kronrod rule.

use stan_autodiff::Fault;
use stan_linalg::add_multiple;

use crate::integrand::require_finite;
use crate::{Integrand, QuadratureControl};

/// The node, its Kronrod weight and its Gauss weight. Each but the first is mirrored.
const RULE: [[f64; 3]; 11] = [
    [0.0, 0.149_445_554_002_916_9, 0.0],
    [0.148_874_338_981_631_22, 0.147_739_104_901_338_49, 0.295_524_224_714_752_87],
    [0.294_392_862_701_460_2, 0.142_775_938_577_060_09, 0.0],
    [0.433_395_394_129_247_2, 0.134_709_217_311_473_34, 0.269_266_719_309_996_35],
    [0.562_757_134_668_604_7, 0.123_491_976_262_065_84, 0.0],
    [0.679_409_568_299_024_4, 0.109_387_158_802_297_64, 0.219_086_362_515_982_04],
    [0.780_817_726_586_416_9, 0.093_125_454_583_697_6, 0.0],
    [0.865_063_366_688_984_5, 0.075_039_674_810_919_96, 0.149_451_349_150_580_6],
    [0.930_157_491_355_708_2, 0.054_755_896_574_351_995, 0.0],
    [0.973_906_528_517_171_7, 0.032_558_162_307_964_725, 0.066_671_344_308_688_14],
    [0.995_657_163_025_808_1, 0.011_694_638_867_371_874, 0.0],
];

/// A rule that still fails with millions of nodes is not worth more.
const MOST_PANELS: usize = 1 << 16;

struct Panel {
    centre: f64,
    depth: u32,
    sums: Vec<f64>,
    errors: Vec<f64>,
    norms: Vec<f64>,
}

/// Halves the panels with more than their share of the tolerance, until the total meets it.
pub fn gauss_kronrod(
    integrand: &mut Integrand<'_>,
    limits: [f64; 2],
    control: QuadratureControl,
    result: &mut [f64],
) -> Result<(), Fault> {
    let width = result.len();
    let mut panels = vec![Panel::new(integrand, limits, 0.0, 0, width)?];
    loop {
        let (mut errors, mut norms) = (vec![0.0; width], vec![0.0; width]);
        for panel in &panels {
            add_multiple(&mut errors, 1.0, &panel.errors);
            add_multiple(&mut norms, 1.0, &panel.norms);
        }
        let count = panels.len();
        if control.worst(&errors, &norms).1 > 1.0 && count < MOST_PANELS {
            for index in 0..count {
                let Panel { centre, depth, ref errors, .. } = panels[index];
                let excess = control.worst(errors, &norms).1;
                if depth < control.most_halvings && excess * count as f64 > 1.0 {
                    let (depth, offset) = (depth + 1, half_width(depth + 1));
                    panels[index] = Panel::new(integrand, limits, centre - offset, depth, width)?;
                    panels.push(Panel::new(integrand, limits, centre + offset, depth, width)?);
                }
            }
        }
        if panels.len() == count {
            panels.iter().for_each(|panel| add_multiple(result, 1.0, &panel.sums));
            return control.judge(&errors, &norms);
        }
    }
}

fn half_width(depth: u32) -> f64 {
    0.5_f64.powi(depth as i32)
}

/// Maps (-1, 1) onto the interval, and gives the derivative too.
fn stretch([lower, upper]: [f64; 2], t: f64) -> (f64, f64) {
    let (ray, speed) = ((1.0 - t) / (1.0 + t), 2.0 / (1.0 + t).powi(2));
    match (lower.is_finite(), upper.is_finite()) {
        (true, true) => (lower + 0.5 * (upper - lower) * (1.0 + t), 0.5 * (upper - lower)),
        (true, false) => (lower + ray, speed),
        (false, true) => (upper - ray, speed),
        (false, false) => (t / (1.0 - t * t), (1.0 + t * t) / (1.0 - t * t).powi(2)),
    }
}

impl Panel {
    fn new(
        integrand: &mut Integrand<'_>,
        limits: [f64; 2],
        centre: f64,
        depth: u32,
        width: usize,
    ) -> Result<Panel, Fault> {
        let [mut values, mut sums, mut errors, mut norms] = [(); 4].map(|()| vec![0.0; width]);
        let half = half_width(depth);
        let mirrored = RULE[1..].iter().map(|&[node, kronrod, gauss]| [-node, kronrod, gauss]);
        for [node, kronrod, gauss] in RULE.into_iter().chain(mirrored) {
            let (x, speed) = stretch(limits, centre + half * node);
            integrand(x, f64::NAN, &mut values)?;
            require_finite(x, &values)?;
            add_multiple(&mut sums, half * speed * kronrod, &values);
            add_multiple(&mut errors, half * speed * (kronrod - gauss), &values);
            values.iter_mut().for_each(|value| *value = value.abs());
            add_multiple(&mut norms, half * speed * kronrod, &values);
        }
        errors.iter_mut().for_each(|error| *error = error.abs());
        Ok(Panel { centre, depth, sums, errors, norms })
    }
}
