//! Shapes of graph that a plan rearranges.

use stan_autodiff::Real;

use super::{assert_agrees, backends, data, is_close, trace};
use crate::Plan;

#[test]
fn dense_products_of_any_shape_agree() {
    for (rows, columns) in [(9, 5), (20, 9), (27, 14), (40, 23), (12, 301), (300, 38)] {
        let x = Real::constants(&data(rows * columns, 1));
        let plan = assert_agrees(columns, |p| {
            Ok(x.chunks(columns).map(|row| Real::dot(row, p).sin()).sum())
        });
        assert!(plan.contains("dense"), "{plan}");
    }
}

#[test]
fn sums_of_logarithms_become_products() {
    let x = data(333, 2);
    let terms: [fn(Real, &[Real]) -> Real; 4] = [
        |eta, _| -eta.log1p_exp(),
        |eta, p| eta.log_sum_exp(p[1]),
        |eta, p| p[1] * eta.square().ln_1p(),
        |eta, _| (100.0 * eta).exp().ln(),
    ];
    for term in terms {
        // The last rows repeat, and so weigh more.
        let plan = assert_agrees(2, |p| {
            Ok(x.iter().chain(&x[..7]).map(|&x| term(p[0] * x + 0.3, p)).sum())
        });
        assert!(plan.contains("SumLog"), "{plan}");
    }
}

#[test]
fn a_product_keeps_the_digits_and_the_edges_of_its_logarithms() {
    let functions: [fn(Real) -> Real; 3] = [Real::ln, Real::ln_1p, Real::log1p_exp];
    let usual = [1e-300, 1e-20, -1e-20, 0.009, -0.009, -0.999, 3.0, -50.0, 700.0, 1e300];
    let odd = [0.0, -1.0, 1e-310, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    for (function, backend) in functions
        .into_iter()
        .flat_map(|it| backends().into_iter().map(move |backend| (it, backend)))
    {
        let (graph, target) = trace(&[1.0; 301], |p| p.iter().map(|&x| function(x)).sum());
        let plan = Plan::for_gradient(graph, 301, target, backend).unwrap();
        assert!(format!("{plan:?}").contains("SumLog"));
        let points = usual.map(|x| [x, x]).into_iter().chain(odd.map(|x| [0.5, x]));
        for [most, last] in points {
            let mut point = Vec::from_iter((0..300).map(|k| most * (1.0 - 1e-4 * f64::from(k))));
            point.push(last);
            let want: f64 = point.iter().map(|&x| function(x.into()).current()).sum();
            let got = plan.gradient(&mut plan.workspace(), &point, &mut [0.0; 301]).unwrap();
            assert!(is_close(got, want, 1e-12 * want.abs()), "{got} for {want} at {most}, {last}");
        }
    }
}

#[test]
fn a_predictor_is_stored_in_the_order_of_its_categories() {
    let x = Real::constants(&data(400 * 6, 3));
    let plan = assert_agrees(6, |p| {
        let term = |row: &[Real]| match (row[0].current() > 0.0, Real::dot(row, p)) {
            (true, eta) => eta.sin(),
            (false, eta) => eta.tanh(),
        };
        Ok(x.chunks(6).map(term).sum())
    });
    assert!(!plan.contains("Scatter"), "{plan}");
}

#[test]
fn an_odd_row_leaves_the_others_in_place() {
    let plan = assert_agrees(210, |p| {
        Ok(p[..200].iter().map(|&x| (x * p[205]).sin()).sum::<Real>() + (p[207] * p[209]).sin())
    });
    assert!(plan.contains("200 rows") && !plan.contains("Scatter"), "{plan}");
}

#[test]
fn long_sums_agree_with_stretches_and_repeats() {
    assert_agrees(60, |p| {
        let terms = p[..40].iter().chain(&p[20..25]).chain([&p[57]; 30]);
        Ok(terms.copied().sum::<Real>().sin())
    });
}
