//! What a saved run holds, and replacing one.

use super::*;

fn listing(folder: &Folder) -> String {
    let entries = folder.path("out").read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn only_the_chosen_variables_are_saved_and_every_parameter_is_still_checked() {
    let folder = with_model(
        "parameters { vector[2] z; } transformed parameters { vector[3] wide = rep_vector(z[1], 3); }
         model { z ~ std_normal(); }
         generated quantities { real total = sum(z); real noise = normal_rng(0, 1); }",
    );
    let (_, whole) = run(&folder, "--draws 30");
    let (_, part) = run(&folder, "--draws 30 --save noise,total --output-dir out");
    let rows = whole["summary"].as_array().unwrap();
    assert_eq!(part["summary"], serde_json::json!([rows[0], rows[6], rows[7]]));
    assert_eq!(part["diagnostics"], whole["diagnostics"]);
    assert!(part["diagnostics"].to_string().contains("`z["));
    assert!(read(&folder, "out/model_1.csv").contains("energy__,total,noise\n"));
    assert_eq!(folder.json(&["summary", "out"]).1["summary"], part["summary"]);
    assert!(refusal(&folder, "run model.stan --save z[1]").contains("whole variables"));
    assert!(refusal(&folder, "run model.stan --save total --pars z").contains("are total, lp__"));
}

#[test]
fn a_bound_that_cuts_a_count_is_found_though_the_count_is_not_saved() {
    let folder = with_model(
        "parameters { real x; int<lower=0, upper=3> n; } model { x ~ std_normal(); n ~ poisson(5); }",
    );
    finding(&run(&folder, "--draws 30 --save x").1, "bound-cuts-posterior");
}

#[test]
fn overwriting_replaces_the_earlier_run_and_nothing_else() {
    let folder = with_model(COIN);
    let overwrite = |options| run(&folder, &format!("--output-dir out --overwrite {options}")).0;
    assert_eq!(overwrite("--chains 3 --draws 10"), 0);
    let first = read(&folder, "out/model_1.csv");
    folder.write("out/model_2024.csv", "year,count\n");
    folder.write("out/model_b_1.csv", &first);

    assert_eq!(overwrite("--chains 1 --draws 20 --first-chain-id 2"), 0);
    assert!(read(&folder, "out/model_2.csv").contains("num_samples = 20"));
    assert_eq!(read(&folder, "out/model_1.csv"), first);

    let before = listing(&folder);
    folder.write("model.stan", "parameters { real x; } model { x ~ uniform(50, 60); }");
    assert_eq!(overwrite(""), 1);
    assert_eq!((listing(&folder), read(&folder, "out/model_1.csv")), (before, first));

    folder.write("model.stan", COIN);
    assert_eq!(overwrite("--chains 1 --draws 30"), 0);
    assert!(read(&folder, "out/model_1.csv").contains("num_samples = 30"));
    assert_eq!(listing(&folder), "model_1.csv model_1_config.json model_2024.csv model_b_1.csv");

    folder.write("out/model_2.csv", "# model = model_model\n# method = sample\nlp__\n1\n");
    let refused = refusal(&folder, "run model.stan --output-dir out --overwrite");
    assert!(refused.contains("model_2.csv is not from a run"), "{refused}");
}

#[test]
fn a_saved_run_knows_its_program_settings_and_data() {
    let program = "data { real x; } parameters { real b; } model {\n#include parts/prior.stan\n}";
    let folder = Folder::with(&[
        ("model.stan", program),
        ("parts/prior.stan", "b ~ normal(x, 1);"),
        ("model.data.json", r#"{"x": 1}"#),
    ]);
    let add_chain = |id: u32| {
        run(&folder, &format!("--draws 10 --chains 1 --output-dir out --first-chain-id {id}"));
        folder.json(&["summary", "out/model_1.csv", &format!("out/model_{id}.csv")])
    };
    let recorded = &add_chain(1).1["run"];
    let files = serde_json::json!([
        {"path": "model.stan", "text": program},
        {"path": folder.path("parts").join("prior.stan").strip_prefix(folder.path("")).unwrap(),
         "text": "b ~ normal(x, 1);"},
    ]);
    assert_eq!(recorded["program"], files);
    assert!(recorded["settings"]["draws"] == 10 && recorded["settings"]["seed"] == 1);

    folder.write("parts/prior.stan", "b ~ normal( x, 1 );\n");
    assert!(!add_chain(2).1.to_string().contains("bad-draws-file"));
    folder.write("parts/prior.stan", "b ~ normal(x, 2);");
    let (status, joined) = add_chain(3);
    assert!(status == 0 && finding(&joined, "bad-draws-file").1.contains("program"));
    folder.write("model.data.json", r#"{"x": 2}"#);
    let (status, joined) = add_chain(4);
    assert!(status == 1 && finding(&joined, "bad-draws-file").1.contains("other values of `x`"));
}

#[test]
fn generated_quantities_run_only_if_something_in_them_is_saved_or_printed() {
    let ran = |statement: &str, saved: &str| {
        let program = format!(
            "parameters {{ real x; }} model {{ x ~ std_normal(); }}
             generated quantities {{ real y = x; {statement} reject(\"it ran\"); }}"
        );
        let folder = Folder::with(&[("model.stan", &program)]);
        run(&folder, &format!("--draws 30 --save {saved}")).1.to_string().contains("it ran")
    };
    assert_eq!([ran("", "x"), ran("", "y"), ran("print(y);", "x")], [false, true, true]);
}
