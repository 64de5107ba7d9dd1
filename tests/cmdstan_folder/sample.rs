//! A compiled model's `sample`.

use super::*;

#[test]
fn the_header_tells_the_warmup_and_the_metric_that_were_used() {
    let installed = Installed::compiled(PAIR);
    let console = installed.run(
        "model id=3 random seed=1 output save_cmdstan_config=1 \
         method=sample num_warmup=601 save_warmup=1 adapt save_metric=1",
    );
    assert!(console.contains("\nIteration:  602 / 1601 [ 37%]  (Sampling)\n"));
    let text = installed.read("output.csv");
    let (warmup, _) = text.split_once("# Adaptation terminated").unwrap();
    assert_eq!(warmup.lines().filter(|line| !line.starts_with('#')).count(), 1 + 601);
    assert!(text.contains("num_warmup = 601\n") && text.contains("metric = dense_e\n"));
    let metric = installed.json("output_metric.json");
    for (row, column, covariance) in [(0, 0, 1.0), (0, 1, 1.8), (1, 1, 4.0)] {
        assert_near(metric["inv_metric"][row][column].as_f64().unwrap(), covariance, 0.3);
    }
    assert_eq!(installed.json("output_config.json")["method"]["sample"]["num_warmup"], 601);
    let draws = installed.column("output.csv", "x.2");
    assert_near(mean(&draws[601..]), -2.0, 0.25);
    assert_near(mean(&installed.column("output.csv", "total")[601..]), -1.0, 0.4);

    installed.run("model id=3 random seed=1 sample num_warmup=601 thin=7 output file=thin");
    let thinned = Vec::from_iter(draws[601..].iter().step_by(7).copied());
    assert_eq!(installed.column("thin.csv", "x.2"), thinned);
}

/// `stan-ls run` would change its coordinates and go on for longer, which no client could be told.
#[test]
fn a_hard_hierarchy_keeps_its_coordinates_and_its_length() {
    let installed = Installed::compiled(
        "parameters { real scale; vector[6] x; }
         model { scale ~ std_normal(); x ~ normal(0, exp(scale)); }",
    );
    installed.run(
        "model random seed=1 output diagnostic_file=motion.csv sig_figs=15 \
         method=sample num_warmup=450 num_samples=60 save_warmup=1 adapt save_metric=1",
    );
    let [scale, x] = ["scale", "x.1"].map(|heading| installed.column("output.csv", heading));
    assert_eq!(x.len(), 450 + 60);
    assert_eq!(installed.column("motion.csv", "x.1"), x);

    let last = |heading: &str| *installed.column("motion.csv", heading).last().unwrap();
    assert_near(last("g_x.1") * (2.0 * scale[509]).exp(), x[509], 1e-9);
    let momentum = ["scale", "x.1", "x.2", "x.3", "x.4", "x.5", "x.6"].map(|it| format!("p_{it}"));
    let (momentum, metric) = (momentum.map(|it| last(&it)), installed.json("output_metric.json"));
    let term = |(row, column): (usize, usize)| {
        momentum[row] * metric["inv_metric"][row][column].as_f64().unwrap() * momentum[column]
    };
    let kinetic = 0.5 * (0..49).map(|index| term((index / 7, index % 7))).sum::<f64>();
    assert_near(last("energy__") + last("lp__"), kinetic, 1e-8);
}

#[test]
fn without_adaptation_each_chain_keeps_its_start_metric_and_step() {
    let installed = Installed::compiled(PAIR);
    for (chain, start) in [(4, 3), (5, -3)] {
        installed.0.write(&format!("start_{chain}.json"), format!(r#"{{"x": [{start}, 0]}}"#));
    }
    installed.0.write("metric.R", "inv_metric <- c(2, 0.5)");
    installed.run(
        "model sample num_warmup=0 num_samples=4 num_chains=2 adapt engaged=0 algorithm=hmc \
         engine=nuts max_depth=2 metric_file=metric.R stepsize=1e-4 id=4 init=start.json \
         output file=a.csv,b.csv diagnostic_file=motion.csv sig_figs=15",
    );
    assert_near(installed.column("a.csv", "x.1")[0], 3.0, 0.01);
    assert_near(installed.column("b.csv", "x.1")[0], -3.0, 0.01);
    assert_eq!(installed.column("b.csv", "stepsize__"), [1e-4; 4]);
    assert_eq!(installed.column("b.csv", "treedepth__"), [2.0; 4]);
    let [a, b, p, q, slope, energy, height] =
        ["x.1", "x.2", "p_x.1", "p_x.2", "g_x.1", "energy__", "lp__"]
            .map(|heading| installed.column("motion_5.csv", heading)[3]);
    assert_near(slope, (4.0 * (a - 1.0) - 1.8 * (b + 2.0)) / 0.76, 1e-9);
    assert_near(energy + height, p * p + 0.25 * q * q, 1e-9);
}

#[test]
fn each_of_stans_adaptation_arguments_changes_the_draws() {
    let installed = Installed::compiled(PAIR);
    let mut seen = Vec::new();
    for arguments in [
        "",
        "adapt delta=0.9",
        "adapt gamma=0.05",
        "adapt gamma=0.1",
        "adapt kappa=0.6",
        "adapt t0=5",
        "adapt init_buffer=30",
        "adapt term_buffer=30",
        "adapt window=10",
        "algorithm=hmc stepsize=0.3",
        "algorithm=hmc metric=unit_e",
        "algorithm=hmc metric=dense_e",
        "init=0",
        "id=2",
    ] {
        installed
            .run(&format!("model random seed=1 sample num_warmup=200 num_samples=2 {arguments}"));
        let draws = installed.column("output.csv", "x.1");
        assert!(!seen.contains(&draws), "{arguments}");
        seen.push(draws);
    }
}

#[test]
fn wrong_and_unsupported_arguments_are_refused_by_name() {
    let installed = Installed::compiled(PAIR);
    installed.0.write("metric.json", r#"{"inv_metric": [[1, 2], [2, 1]]}"#);
    for (arguments, reason) in [
        ("id=1", "A method must be specified"),
        ("sample delta=0.9", "misplaced. Perhaps you meant `method=sample adapt delta=0.9`"),
        ("sample thin=0", "0 is not a valid value for \"thin\""),
        ("sample thin=2 thin=3", "given twice"),
        ("sample num_warmup=0", "num_warmup"),
        ("sample algorithm=hmc engine=static", "engine=static"),
        ("sample algorithm=hmc stepsize_jitter=0.5", "stepsize_jitter"),
        ("sample algorithm=hmc metric_file=metric.json", "positive definite"),
        ("sample algorithm=hmc metric=diag_e metric_file=metric.json", "2 numbers"),
        ("sample num_chains=3 output file=a.csv,b.csv", "2 files for 3 chains"),
        ("sample init=metric.json output file=./metric.json", "cannot also be written"),
        ("sample data file=absent.json", "absent.json"),
        ("sample opencl platform=0", "OpenCL"),
    ] {
        installed.assert_refuses(&format!("model {arguments}"), reason);
    }
}

#[test]
fn warnings_come_before_the_last_progress_and_errors_in_its_place() {
    let installed = Installed::compiled(PAIR);
    let console = installed.run("model sample algorithm=hmc engine=nuts max_depth=1 random seed=1");
    let (before, _) = console.split_once("[100%]").unwrap();
    let warning = before.lines().find(|line| line.ends_with("[tree-depth]")).unwrap();
    assert!(warning.starts_with("Examine model.stan:2:") && warning.contains("max_treedepth = 3"));

    let installed = Installed::compiled("parameters { real x; } model { reject(\"never\"); }");
    installed.assert_refuses("model sample", "Exception: sampling cannot start");
    assert!(!String::from_utf8_lossy(&installed.call("model sample").stdout).contains("[100%]"));
}

#[test]
fn chains_that_stand_still_draw_their_own_random_numbers() {
    let installed = Installed::compiled("generated quantities { real u = uniform_rng(0, 1); }");
    installed.run("model sample num_chains=2 random seed=1");
    let [first, second] = ["output_1.csv", "output_2.csv"].map(|it| installed.column(it, "u"));
    assert_near(mean(&first), 0.5, 0.04);
    assert_ne!(first, second);
    // cmdstanr reads these unless it has asked for fixed_param.
    assert_eq!(installed.column("output_1.csv", "divergent__"), [0.0; 1000]);
}
