//! Each folder in `textbook` holds a model, its simulated data, and bands from a long run of JAGS.

use serde_json::Value;

use crate::support::{Folder, number, repository};

fn check(name: &str) {
    let case = repository("tests/bugs/textbook").join(name);
    let (model, data) = (case.join("model.bug"), case.join("data.R"));
    let (model, data) = (model.to_str().unwrap(), data.to_str().unwrap());
    let (status, report) = Folder::with(&[]).json(&["run", model, "--data", data, "--seed", "1"]);
    assert_eq!(status, 0, "{}", report["diagnostics"]);
    let answers: Value =
        serde_json::from_slice(&std::fs::read(case.join("posterior.json")).unwrap()).unwrap();
    for (element, bands) in answers.as_object().unwrap() {
        let row = report["summary"].as_array().unwrap().iter().find(|row| row["name"] == **element);
        let row = row.unwrap_or_else(|| panic!("no row for {element}"));
        for quantile in ["q5", "q50", "q95"] {
            let (got, band) = (number(&row[quantile]), &bands[quantile]);
            let (low, high) = (number(&band[0]), number(&band[1]));
            // JAGS prints six digits.
            let slack = 1e-5 * low.abs().max(high.abs());
            let is_inside = (low - slack..=high + slack).contains(&got);
            assert!(is_inside, "{quantile} of {element} is {got}, and in {band} for JAGS");
        }
    }
}

macro_rules! models {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

models! {
    berkson beta_binomial broken_stick chained_cutpoints counting_process cured dose_response
    graded_items inflated_counts growth matched_pairs meta_analysis misclassified mixture multinomial
    named_pedigree network ordered pedigree repeated_measures saturating smooth_cohorts
    structural_zeros variance_function weibull_frailty
}
