//! Each kind of trouble is reported on its line, with advice that fits.

use super::*;

#[test]
fn a_funnel_is_named_on_its_statement() {
    let folder = with_model(
        "parameters {
           real<lower=0> tau;
           vector[4] theta;
         }
         model {
           tau ~ exponential(1);
           theta ~ normal(0, tau);
         }",
    );
    for (adaptation, symptom) in [("stan", "diverged"), ("fisher", "needed smaller steps")] {
        let options =
            format!("--warmup 150 --draws 600 --max-treedepth 5 --adaptation {adaptation}");
        let (status, report) = run(&folder, &options);
        let (line, text) = finding(&report, "funnel");
        assert_eq!((status, line), (0, 7));
        assert!(
            [symptom, "`tau` is small", "non-centred"].iter().all(|part| text.contains(part)),
            "{text}"
        );
    }
}

#[test]
fn chains_that_run_away_are_told_to_get_a_prior_and_not_more_draws() {
    let folder =
        with_model("parameters {\n  real a;\n  real b;\n}\nmodel {\n  a ~ std_normal();\n}\n");
    let (status, report) = run(&folder, "--draws 100 --max-treedepth 3");
    let (line, text) = finding(&report, "runaway-chains");
    assert_eq!((status, line), (0, 3));
    assert!(
        text.contains("`b` has no prior") && !report["diagnostics"].to_string().contains("--draws")
    );
}

#[test]
fn separate_modes_and_short_runs_get_different_advice() {
    let modes = "parameters { real x; } model { target += -40 * square(square(x) - 1); }";
    let (_, report) =
        run(&with_model(modes), "--chains 8 --draws 200 --adaptation stan --warmup 100");
    assert!(!finding(&report, "high-r-hat").1.contains("--draws"));
    let (_, report) = run(&with_model(COIN), "--draws 20");
    assert!(report["diagnostics"][0]["help"].as_str().unwrap().contains("--draws"));
}

#[test]
fn trajectories_that_are_cut_off_are_counted() {
    let (_, report) = run(&with_model(COIN), "--draws 100 --max-treedepth 1");
    assert!(finding(&report, "tree-depth").1.contains("--max-treedepth 3"));
}

#[test]
fn an_allowed_warning_is_silent_but_an_error_never_is() {
    let codes = |model: &str, settings: &str| {
        let folder = Folder::with(&[("model.stan", model), ("stan-ls.toml", settings)]);
        let (_, report) = run(&folder, "--draws 100 --max-treedepth 1");
        let all = report["diagnostics"].as_array().unwrap();
        all.iter().map(|found| found["code"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let all = codes(COIN, "");
    assert!(all.len() > 1 && all[0] == "tree-depth", "{all:?}");
    assert_eq!(codes(COIN, "allow = ['tree-depth']"), all[1..]);
    assert_eq!(
        codes(&COIN.replace("theta;", "theta; // stan-ls: allow(tree-depth)"), ""),
        all[1..]
    );
    assert!(codes(COIN, "allow = ['sampler']").is_empty());
    let failing = "transformed data { fatal_error(\"no\"); }";
    assert_eq!(codes(failing, "allow = ['runtime']").len(), 1);
}

#[test]
fn low_energy_exchange_is_pinned_on_what_follows_the_energy() {
    let rows = (0..100).map(|draw| format!("{draw},{},{draw}\n", draw % 3));
    let folder = Folder::with(&[("a.csv", &format!("energy__,a,b\n{}", rows.collect::<String>()))]);
    assert!(
        finding(&folder.json(&["summary", "a.csv"]).1, "low-e-bfmi").1.contains("tails of `b`")
    );
}

#[test]
fn rejections_and_failed_quantities_are_reported_once_a_line() {
    let folder = with_model(
        "parameters { real x; }
         model {
           x ~ std_normal();
           if (x > 1) reject(\"too big\");
         }
         generated quantities {
           real y = normal_rng(0, x);
         }",
    );
    let (status, report) = run(&folder, "--draws 200 --warmup 100");
    let runtime = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["group"] == "runtime");
    let mut found: Vec<_> =
        runtime.map(|found| (found["line"].as_u64(), found["message"].to_string())).collect();
    found.sort();
    assert_eq!((status, found.len(), found[0].0, found[1].0), (0, 2, Some(4), Some(7)));
    assert!(found.iter().all(|(_, message)| message.contains(" times")));
    assert!(figure(&report, "y", "mean").is_nan() && figure(&report, "x", "q95") < 1.0);
}

#[test]
fn saved_log_likelihoods_are_not_blamed_for_divergences() {
    let row = |draw: u32| format!("{},{draw},{}\n", u32::from(draw < 10), u32::from(draw >= 10));
    let rows: String = (0..100).map(row).collect();
    let folder = Folder::with(&[("a.csv", &format!("divergent__,tau,log_lik.1\n{rows}"))]);
    let (_, text) = finding(&folder.json(&["summary", "a.csv"]).1, "divergences");
    assert!(text.contains("`tau` is low"), "{text}");
}

#[test]
fn wide_chains_that_only_start_alike_are_not_repeats() {
    let names: String = (1..=1500).map(|index| format!("x.{index},")).collect();
    let file = |last: u32| format!("{names}y\n{}{last}\n", "0,".repeat(1500));
    let folder = Folder::with(&[("a.csv", &file(1)), ("b.csv", &file(2))]);
    assert_eq!(folder.json(&["summary", "a.csv", "b.csv"]).1["diagnostics"].to_string(), "[]");
}

#[test]
fn a_saved_quantity_that_is_infinite_has_not_run_away() {
    let folder = Folder::with(&[("a.csv", "x,y\n-inf,nan\n-inf,1\n1,2\n2,3\n")]);
    assert_eq!(folder.json(&["summary", "a.csv"]).1["diagnostics"].to_string(), "[]");
}

#[test]
fn several_transitions_to_a_draw_do_not_hide_low_energy_exchange() {
    // A transition changes the energy by a variance of about 13, and the funnel spreads it by one
    // of about 150, so E-BFMI is near 0.1.
    // Its density is written out, so that no other coordinates straighten it.
    let model = "parameters { real v; vector[12] x; }
                 model { v ~ std_normal(); target += -12 * v - 0.5 * dot_self(x) * exp(-2 * v); }";
    let folder = with_model(model);
    let (_, report) = run(&folder, "--chains 2 --draws 200 --max-treedepth 4 --output-dir out");
    assert!(report["transitions_per_draw"].as_u64() > Some(4));
    for report in [report, folder.json(&["summary", "out"]).1] {
        assert!(finding(&report, "low-e-bfmi").1.contains("2 of 2 chains"));
    }
}

#[test]
fn a_funnel_is_found_through_a_local_and_through_a_function() {
    for (prior, has_quick_fix) in
        [("real sc = tau; theta ~ normal(0, sc);", true), ("group_lp(theta, tau);", false)]
    {
        let folder = with_model(&format!(
            "functions {{ void group_lp(vector x, real scale) {{ x ~ normal(0, scale); }} }}
             parameters {{ real<lower=0> tau; vector[4] theta; }}
             model {{ tau ~ exponential(1);
               {prior} }}"
        ));
        let (_, report) = run(&folder, "--warmup 150 --draws 600 --max-treedepth 5");
        let (line, text) = finding(&report, "funnel");
        assert!(line == 4 && text.contains("`tau` is small and squeezes `theta`"), "{text}");
        assert_eq!(text.contains("quick fix"), has_quick_fix, "{text}");
    }
}

#[test]
fn a_prior_inside_a_function_is_not_reported_missing() {
    for (call, is_missing) in [("vague_lp(b);", false), ("", true)] {
        let folder = with_model(&format!(
            "functions {{ void vague_lp(real x) {{ x ~ normal(0, 1e200); }} }}
             parameters {{ real a; real b; }} model {{ a ~ std_normal(); {call} }}"
        ));
        let (_, report) = run(&folder, "--draws 200 --max-treedepth 3");
        let findings = report["diagnostics"].to_string();
        assert!(findings.contains("`b`"), "{findings}");
        assert_eq!(findings.contains("`b` has no prior"), is_missing, "{findings}");
    }
}
