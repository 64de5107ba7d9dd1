//! Summaries against other tools' answers for the same draws, and Stan CSV both ways.

use crate::csv::{self, Header, Sampling, Writer};
use crate::*;

/// A column's autoregression coefficient, and the function of the series that it holds.
type Recipe = (f64, fn(f64) -> f64);

/// Four chains from a generator simple enough to repeat in any language.
fn draws(length: usize, name: &str, recipes: &[Recipe]) -> Draws {
    let chain = |id: u32| {
        let seed = |column| 1_234_567 * u64::from(id) + 7_654_321 * column as u64;
        let mut states: Vec<(u64, f64)> =
            (0..recipes.len()).map(|column| (seed(column), 0.0)).collect();
        let mut values = Vec::new();
        for _ in 0..length {
            for ((state, value), (memory, shape)) in states.iter_mut().zip(recipes) {
                *state = *state * 48_271 % 2_147_483_647;
                *value = memory * *value + (*state as f64 / 2_147_483_647.0 - 0.5);
                values.push(shape(*value));
            }
        }
        Chain { id, values, e_bfmi: None }
    };
    let names = (1..=recipes.len()).map(|index| format!("{name}[{index}]")).collect();
    Draws {
        method: Method::Sample,
        names,
        chains: (1..=4).map(chain).collect(),
        ..Draws::default()
    }
}

fn assert_close(got: f64, want: f64) {
    assert!((got - want).abs() <= 2e-6 * want.abs(), "{got}, expected {want}");
}

const NAN: f64 = f64::NAN;

#[test]
fn statistics_are_those_of_stansummary() {
    let recipes: [Recipe; 5] = [
        (0.0, |x| x),
        (-0.7, |x| x),
        (0.8, |x| (3.0 * x).exp()),
        (0.999, |x| x),
        (0.5, |x| (4.0 * x).floor()),
    ];
    // CmdStan 2.39. Where a half chain never enters a tail, it gives half the number of draws as
    // the tail ESS, whatever the mixing; those are left out.
    let long = [
        [-0.005362801, 0.004576964, 0.2838959, -0.4509856, 3817.224, 3885.585, 1.000437],
        [-0.001018883, 0.003294136, 0.3954094, -0.6533628, 14408.24, 3323.453, 1.002119],
        [2.738723, 0.1873027, 4.898833, 0.09416788, 352.3156, 963.4839, 1.018082],
        [-0.6337225, 2.155929, 4.759591, -9.747715, 5.44749, NAN, 1.987065],
        [-0.50425, 0.04060599, 1.368009, -3.0, 1135.479, 1905.513, 1.001438],
    ];
    let odd = [
        [-0.005580899, 0.01484584, 0.2851234, -0.4510039, 369.3465, NAN, 1.015781],
        [0.003110687, 0.01201679, 0.3899403, -0.644586, 1040.824, NAN, 1.027621],
        [2.804108, 0.5960121, 5.076375, 0.115357, 43.86319, NAN, 1.065823],
        [0.7291286, 0.9393959, 2.094686, -3.325212, 5.150507, NAN, 2.421178],
        [-0.4133663, 0.111546, 1.362351, -3.0, 152.6295, NAN, 1.024947],
    ];
    for (length, expected) in [(1000, long), (101, odd)] {
        let summary = Summary::of(&draws(length, "x", &recipes), &[0.05]);
        assert_eq!(summary.rows.len(), expected.len());
        for (row, expected) in summary.rows.iter().zip(expected) {
            let got = [
                row.mean,
                row.mcse,
                row.sd,
                row.quantiles[0],
                row.ess_bulk,
                row.ess_tail,
                row.r_hat,
            ];
            let known = got.into_iter().zip(expected).filter(|(_, want)| !want.is_nan());
            known.for_each(|(got, want)| assert_close(got, want));
        }
    }
}

#[test]
fn two_values_have_the_diagnostics_that_their_ranks_give() {
    let recipes: [Recipe; 3] = [
        (0.7, |x| if x > 0.1 { 5.0 } else { -2.0 }),
        (0.7, |x| f64::from(x > 0.8)),
        (0.3, |x| f64::from(x > -0.5)),
    ];
    for length in [1000, 101] {
        let binary = draws(length, "x", &recipes);
        // A third value takes the general way. The halves of an odd chain leave its middle out.
        let mut general = binary.clone();
        for chain in &mut general.chains {
            let middle = length / 2 * recipes.len();
            chain.values.drain(middle..middle + length % 2 * recipes.len());
            chain.values.splice(middle..middle, [0.5; 3]);
        }
        let [own, wanted] = [binary, general].map(|it| Summary::of(&it, &[0.1, 0.9]).rows);
        for (own, wanted) in own.iter().zip(wanted) {
            assert_eq!(own.quantiles, wanted.quantiles);
            assert_close(own.ess_bulk, wanted.ess_bulk);
            assert_close(own.ess_tail, wanted.ess_tail);
            assert_close(own.r_hat, wanted.r_hat);
        }
    }
}

#[test]
fn a_column_has_the_same_summary_beside_its_copies_as_alone() {
    let one = draws(100, "log_lik", &[(0.5, |x| -x * x)]);
    let widened = |names: &[&str], differs: &dyn Fn(usize) -> bool| {
        let mut draws = Draws { names: names.iter().map(|&it| it.into()).collect(), ..one.clone() };
        for chain in &mut draws.chains {
            chain.values = chain.values.iter().flat_map(|&it| vec![it; names.len()]).collect();
        }
        let last = draws.chains[3].values.rchunks_mut(names.len()).next().unwrap();
        (0..names.len()).filter(|&at| differs(at)).for_each(|at| last[at] = -9.0);
        Summary::of(&draws, &[0.5])
    };
    let names = ["x", "log_lik[1]", "log_lik[2]", "log_lik[3]", "y"];
    let all = widened(&names, &|at| at == 2);
    let mut pointwise = Vec::new();
    for (column, name) in names.into_iter().enumerate() {
        let alone = widened(&[name], &|_| column == 2);
        assert_eq!(all.rows[column], Row { column, ..alone.rows[0].clone() });
        pointwise.extend(alone.loo.map(|loo| Pointwise { column, ..loo.pointwise[0] }));
    }
    assert_eq!(all.loo.unwrap().pointwise, pointwise);
}

#[test]
fn leave_one_out_is_that_of_arviz() {
    let recipes: [Recipe; 4] = [
        (0.8, |x| -(0.5 * x).powi(2)),
        (0.8, |x| -x.powi(2)),
        (0.8, |x| -(1.5 * x).powi(2)),
        (0.8, |x| -(2.0 * x).powi(2)),
    ];
    let loo = Summary::of(&draws(1000, "log_lik", &recipes), &[]).loo.unwrap();
    // ArviZ 0.23, with `reff=1`.
    assert_close(loo.elpd, -5.224169);
    // It divides the variance by the count, where the loo package divides by one less.
    assert_close(loo.standard_error, 3.082209 * (4.0f64 / 3.0).sqrt());
    assert_close(loo.parameters, 4.091196);
    for (point, want) in loo.pointwise.iter().zip([-0.0575598, 0.2122971, 0.6629984, 1.553572]) {
        assert_close(point.pareto_k, want);
    }
    assert_eq!(loo.unreliable().count(), 1);
}

#[test]
fn a_log_likelihood_that_is_constant_or_a_step_has_no_heavy_tail() {
    let recipes: [Recipe; 4] = [
        (0.0, |x| if x > 1.0 { -1.1e-16 } else { 0.0 }),
        (0.0, |x| if x > 1.6 { -1.38630 } else { -1.38629 }),
        (0.0, |x| -3.0 + 1e-15 * x.powi(9)),
        (0.0, |x| if x > 0.0 { -2.0 } else { -1.0 }),
    ];
    let loo = Summary::of(&draws(1000, "log_lik", &recipes), &[]).loo.unwrap();
    assert!(loo.pointwise.iter().all(|point| point.pareto_k == 0.0), "{loo:?}");
    assert_close(loo.pointwise[2].elpd, -3.0);
}

#[test]
fn a_fingerprint_is_fnv_1a_of_the_values_in_single_precision() {
    let mut observations = Fingerprints::default();
    observations.add("y", &[1, 2], [-0.0, 0.1]);
    assert_eq!(observations.to_string(), "y[1,2]:e9ddff0e1d632787");
    assert_eq!(Fingerprints::parse(&observations.to_string()), observations);
}

#[test]
fn constants_and_failed_draws_have_no_diagnostics_at_any_length() {
    let recipes: [Recipe; 4] = [
        (0.0, |_| 2.5),
        (0.0, |x| if x > 0.0 { NAN } else { x }),
        (0.0, |_| f64::NEG_INFINITY),
        (0.0, |x| x),
    ];
    for length in [1, 2, 3, 4, 5, 9, 50] {
        let summary = Summary::of(&draws(length, "log_lik", &recipes), &[0.5]);
        let [constant, failed, infinite, _] = &summary.rows[..] else { panic!() };
        assert_eq!((constant.mean, constant.sd, constant.quantiles[0]), (2.5, 0.0, 2.5));
        assert!(constant.r_hat.is_nan() && failed.mean.is_nan() && failed.quantiles[0].is_nan());
        assert_eq!((infinite.mean, infinite.quantiles[0]), (f64::NEG_INFINITY, f64::NEG_INFINITY));
        assert_eq!(summary.loo, None);
    }
}

#[test]
fn moments_scale_with_a_quantity_whose_square_is_out_of_range() {
    let shapes: [fn(f64) -> f64; 3] = [|x| x, |x| 1e-200 * x, |x| 1e300 * x];
    let rows =
        shapes.map(|shape| Summary::of(&draws(50, "x", &[(0.5, shape)]), &[]).rows.remove(0));
    for (row, scale) in rows[1..].iter().zip([1e-200, 1e300]) {
        assert_close(row.mean, scale * rows[0].mean);
        assert_close(row.sd, scale * rows[0].sd);
        assert_close(row.mcse, scale * rows[0].mcse);
    }
}

#[test]
fn a_value_is_rounded_to_its_precision_in_any_units() {
    assert_eq!(table::rounded(5.123456, 0.02), "5.1235");
    assert_eq!(table::rounded(5.123456e-6, 2e-8), "5.1235e-6");
    assert_eq!(table::rounded(5.123456e12, 2e10), "5.1235e12");
    assert_eq!([-0.0004, -0.0006].map(|value| table::rounded(value, 0.2)), ["0.000", "-0.001"]);
    assert_eq!(table::rounded(0.0, 2e-8), "0.00e0");
}

#[test]
fn evening_out_keeps_the_most_draws() {
    let chain = |length| Chain { id: 1, values: vec![0.0; length], e_bfmi: None };
    let mut draws = Draws {
        method: Method::Sample,
        names: vec!["x".into()],
        chains: [90, 0, 100, 3].map(chain).into(),
        ..Draws::default()
    };
    draws.even_out();
    assert_eq!((draws.chains.len(), draws.count()), (2, 180));
}

/// The table of one container of this name and length.
fn table_of(name: &str, length: usize, shortened_by: Option<&Provenance>) -> String {
    let recipes = vec![(0.0, (|x| x) as fn(f64) -> f64); length];
    let summary = Summary::of(&draws(20, name, &recipes), &[0.025]);
    let rows: Vec<&Row> = summary.rows.iter().collect();
    table::summary(&rows, &summary.probabilities, Method::Sample, shortened_by)
}

#[test]
fn a_long_table_shortens_its_containers() {
    let short = table_of("x", 300, Some(&Provenance::default()));
    assert!(short.contains("2.5%") && short.contains("… 295 more") && short.lines().count() == 7);
    assert_eq!(table_of("x", 300, None).lines().count(), 301);
}

#[test]
fn a_short_table_shortens_only_what_is_derived() {
    let run = Provenance { derived: vec!["y_rep".into()], ..Provenance::default() };
    let lines = |(name, length)| table_of(name, length, Some(&run)).lines().count();
    let containers = [("x", 60), ("log_lik", 60), ("y_rep", 11), ("y_rep", 10)];
    assert_eq!(containers.map(lines), [61, 7, 7, 11]);
}

fn written(values: &[f64]) -> String {
    let sampling = Sampling {
        standardised: 0,
        metric_shape: "diagonal",
        method: Method::Sample,
        warmup: 10,
        draws: values.len() / 2,
        thin: 1,
        warmup_done: 10,
        transitions_per_draw: 1,
        max_depth: 10,
        acceptance: 0.8,
        step_size: 0.5,
        variances: &[1.0],
    };
    let header = Header {
        model: "a\nmodel",
        names: &["lp__".into(), "theta[1,2]".into()],
        chain: 3,
        seed: 9,
        observations: &Fingerprints::default(),
        labels: &labels::tests::awkward(),
        provenance: &Provenance::default(),
        inference: sampling.inference(),
    };
    let mut bytes = Vec::new();
    let mut writer = Writer::start(&mut bytes, &header).unwrap();
    values.chunks(2).for_each(|draw| writer.draw(draw).unwrap());
    writer.finish(&[("Warm-up", 0.1), ("Sampling", 0.2)]).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn read(text: &str) -> Result<csv::File, csv::NotDraws> {
    csv::read(text.as_bytes()).unwrap()
}

#[test]
fn labels_of_any_text_read_back_and_a_newer_format_is_refused() {
    let text = written(&[1.0, 2.0]);
    assert_eq!(read(&text).unwrap().labels, labels::tests::awkward());
    let newer = read(&text.replace("format_version = 2", "format_version = 3"));
    assert!(newer.unwrap_err().message.contains("newer stan-ls"));
}

#[test]
fn a_file_reads_back_exactly_however_it_is_saved() {
    let values = [0.1 + 0.2, -3.0, 1e-300, f64::NEG_INFINITY, 1e22, 123456.789];
    let text = written(&values);
    for text in [text.clone(), format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))] {
        let file = read(&text).unwrap();
        assert_eq!(
            (&file.values[..], file.chain, file.is_truncated),
            (&values[..], Some(3), false)
        );
        assert_eq!(file.names, ["lp__", "theta[1,2]"]);
    }
}

#[test]
fn a_file_cut_anywhere_in_its_draws_keeps_only_whole_ones() {
    let values = [1.25, 2.25, 3.25, 4.25, 5.25, 6.25];
    let text = written(&values);
    for end in text.find("1.25").unwrap()..=text.find("6.25").unwrap() {
        let file = read(&text[..end]).unwrap();
        assert!(file.is_truncated && values.starts_with(&file.values) && file.values.len() < 6);
    }
}

#[test]
fn saved_warmup_is_left_out_and_mistakes_name_their_line() {
    let head = "# num_samples = 1 (Default)\n# num_warmup = 2\n# save_warmup = true\nlp__,a\n";
    assert_eq!(read(&format!("{head}1,2\n3,4\n5,6\n")).unwrap().values, [5.0, 6.0]);
    let error = read(&format!("{head}1,2\n3,NA\n5,6\n")).unwrap_err();
    assert!(error.line == 6 && error.message.contains("`NA`") && error.message.contains("`a`"));
    assert_eq!(read(&format!("{head}1\n")).unwrap_err().line, 5);
    assert!(read("").is_err() && read("1,2\n").is_err());
}
