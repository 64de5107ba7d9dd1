//! A compiled model's other methods.

use super::*;

const RATE: &str = "
    parameters { real<lower=0> rate; }
    model { profile(\"prior\") { rate ~ gamma(30, 2); } }";

#[test]
fn generated_quantities_follow_every_row() {
    let installed = Installed::compiled(PAIR);
    installed.0.write(
        "fit.csv",
        "# save_warmup = true\nlp__,x.1,x.2\n0,1,2\n# Adaptation terminated\n0,3,4\n",
    );
    installed.run("model generate_quantities fitted_params=fit.csv");
    assert_eq!(installed.column("output.csv", "total"), [3.0, 7.0]);
    assert!(installed.read("output.csv").contains("\nnoise,total\n"));
}

#[test]
fn log_prob_and_diagnose_give_the_density_and_its_slope() {
    let installed = Installed::compiled(RATE);
    installed.0.write("point.json", r#"{"rate": 2}"#);
    installed.0.write("free.json", r#"{"params_r": [[0], [1]]}"#);
    installed.run("model log_prob constrained_params=point.json jacobian=0");
    assert_near(installed.column("output.csv", "lp__")[0], 29.0 * 2f64.ln() - 4.0, 1e-6);
    installed.run("model log_prob unconstrained_params=free.json output sig_figs=3");
    assert_eq!(installed.column("output.csv", "g_rate"), [28.0, 24.6]);
    installed.assert_refuses("model log_prob constrained_params=free.json", "`rate`");
    assert!(installed.run("model diagnose init=point.json").contains(" 26 "));
    installed.assert_refuses("model diagnose test=gradient epsilon=0.5", "finite differences");
}

#[test]
fn the_mode_and_the_approximations_find_a_gamma() {
    let installed = Installed::compiled(RATE);
    for (jacobian, mode) in [(0, 14.5), (1, 15.0)] {
        installed.run(&format!(
            "model optimize jacobian={jacobian} save_iterations=1 output file=mode.csv"
        ));
        assert_near(*installed.column("mode.csv", "rate").last().unwrap(), mode, 1e-2);
    }
    assert!(installed.read("profile.csv").contains("\n\"prior\","));
    for (method, rows) in [
        ("laplace mode=mode.csv draws=500", 500),
        ("pathfinder num_psis_draws=400 save_single_paths=1", 400),
        ("variational grad_samples=10 output_samples=600", 601),
    ] {
        installed.run(&format!("model {method} random seed=1 output diagnostic_file=steps.csv"));
        let draws = installed.column("output.csv", "rate");
        assert_eq!(draws.len(), rows);
        assert_near(mean(&draws), 15.0, 1.0);
    }
    assert_near(installed.json("steps.json")["Hessian"][0][0].as_f64().unwrap(), -30.0, 0.05);
    assert_eq!(installed.column("output_path_4.csv", "path__"), [4.0; 1000]);

    let console = installed.run("model pathfinder random seed=1");
    assert!(installed.read("output.csv").contains("\nlp_approx__,lp__,rate"));
    let note = console.lines().find(|line| line.ends_with("[not-chains]")).unwrap();
    assert!(note.starts_with("Note on model.stan:") && !note.contains("stan-ls run"), "{note}");
}
