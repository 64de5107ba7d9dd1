//! Running a program with integer parameters as it is.

use serde_json::{Value, json};

use crate::support::{Folder, number};

/// The status and the report of a short run.
pub fn run(program: &str, data: &Value) -> (i32, Value) {
    let folder = Folder::with(&[("model.stan", program), ("model.data.json", &data.to_string())]);
    folder.json(&["run", "model.stan", "--seed", "1", "--chains", "2", "--draws", "400"])
}

/// The one finding that `is_wanted`, which must stand on the line that ends with `// here`.
pub fn finding<'a>(
    program: &str,
    report: &'a Value,
    is_wanted: impl Fn(&Value) -> bool,
) -> &'a str {
    let line = program.lines().position(|line| line.ends_with("// here")).unwrap() + 1;
    let found: Vec<&Value> =
        report["diagnostics"].as_array().unwrap().iter().filter(|found| is_wanted(found)).collect();
    let [found] = found[..] else { panic!("{} for\n{program}", report["diagnostics"]) };
    assert_eq!(found["line"], line, "{found} for\n{program}");
    found["message"].as_str().unwrap()
}

pub fn has(report: &Value, code: &str) -> bool {
    report["diagnostics"].as_array().unwrap().iter().any(|found| found["code"] == code)
}

#[test]
fn errors_are_on_the_users_lines_and_in_their_names() {
    let data = json!({"N": 3, "M": 4, "y": [0, 2, 5], "w": [1, 2, 3, 4]});
    for (model, generated, wanted) in [
        (
            "for (i in 1:N)\n y[i + 1] ~ binomial(9, p * z[i]); // here",
            "",
            "`i + 1` is 4, but `y` has 3",
        ),
        ("for (i in 1:M)\n w[i] ~ normal(z[i], 1); // here", "", "of `z` has size 3"),
        (
            "for (i in 1:M)\n w[i] ~ normal(i > 1 && z[i], 1); // here",
            "",
            "`i` is 4, but `z` has 3",
        ),
        ("for (i in 1:N)\n z[i] ~ bernoulli(p * z[i - 1]); // here", "", "index into z is 0"),
        (
            "for (i in 1:N) if (y[i] < 5)\n z[i] ~ bernoulli(p * z[i - 1]); // here",
            "",
            "index into z is 0",
        ),
        (
            "for (i in 1:N)\n w[i] ~ normal(y[i] < 5 && z[i - 1], z[i] + 1); // here",
            "",
            "`i - 1` is 0",
        ),
        ("for (i in 1:N)\n y ~ poisson(z[i] * w); // here", "", "have 3 and 4 elements"),
        ("vector[N] m; for (i in 2:N) m[i] = z[i];\n y ~ poisson_log(m); // here", "", "NaN"),
        ("w ~ normal(to_vector(z), 1); // here", "", "w has 4 elements, but z has 3"),
        ("for (i in 1:N)\n w[i] ~ normal(z[i], -p); // here", "", "`normal_lpdf` cannot take `-p`"),
        (
            "for (i in 1:N)\n y[i] ~ poisson(z[i] * sqrt(-p)); // here",
            "",
            "`poisson_lpmf` cannot take `z[i] * sqrt(-p)`",
        ),
        ("for (i in 1:N)\n y[i] ~ binomial(3 * z[i], p); // here", "", "every value of `z[3]`"),
        ("w[M + 1] ~ normal(p, 1); // here", "", "`M + 1` is 5"),
        ("", "int n = z[M]; // here", "`M` is 4, but `z` has 3"),
        ("for (i in 1:M)\n w[i] ~ normal(z[i] + z[1], 1); // here", "", "`i` is 4, but `z` has 3"),
        (
            "for (i in 1:N)\n y[i] ~ binomial(3 * z[i] * z[1], p); // here",
            "",
            "rules out every value",
        ),
        ("z ~ bernoulli(q); // here", "", "`q`"),
    ] {
        let program = format!(
            "data {{ int N, M; array[N] int y; vector[M] w; }}
             parameters {{ real<lower=0, upper=1> p; array[N] int<lower=0, upper=1> z; }}
             model {{ z ~ bernoulli(p);\n{model}\n}}
             generated quantities {{\n{generated}\n}}"
        );
        let (_, report) = run(&program, &data);
        let message = finding(&program, &report, |found| {
            found["severity"] == "error" || found["group"] == "size" || found["group"] == "runtime"
        });
        assert!(message.contains(wanted), "{message}");
        let all = report["diagnostics"].to_string();
        assert!(!["z_", "safe", "`j`"].iter().any(|made_up| all.contains(made_up)), "{all}");
    }
}

#[test]
fn a_samplers_warning_is_on_the_users_line_and_can_be_allowed_there() {
    let program = "parameters {
      int<lower=0, upper=1> z;
      real mu;
      real<lower=0> tau;
    }
    model {
      z ~ bernoulli(0.5);
      mu ~ normal(z, 1);
      tau ~ exponential(1);
      if (mu > 1.5) reject(\"too far\"); // here
    }";
    let is_rejection = |found: &Value| found["message"].as_str().unwrap().contains("too far");
    let (_, report) = run(program, &json!({}));
    finding(program, &report, is_rejection);
    let found = report["diagnostics"].as_array().unwrap().iter().find(|found| is_rejection(found));
    let code = found.unwrap()["code"].as_str().unwrap();
    let allowed = program.replace("// here", &format!("// stan-ls: allow({code})"));
    assert!(!has(&run(&allowed, &json!({})).1, code));
}

#[test]
fn any_part_may_be_included_and_its_errors_keep_their_file() {
    let functions =
        "\u{feff}functions {\n  real chance(int k) {\n    return {0.0, 0.5}[k];\n  }\n} // end";
    let folder = Folder::with(&[
        (
            "model.stan",
            "#include functions.stan\nparameters {\n#include z.stan\n}\nmodel {\n#include seen.stan\n#include seen.stan\n}",
        ),
        ("functions.stan", functions),
        ("z.stan", "int<lower=1, upper=2> z; real<lower=0, upper=1> p;"),
        ("seen.stan", "0 ~ bernoulli(chance(z));"),
    ]);
    let (status, report) = folder.json(&["run", "model.stan", "--pars", "z_prob"]);
    assert!(status == 0 && (number(&report["summary"][0]["mean"]) - 0.8).abs() < 1e-9, "{report}");

    folder.write("z.stan", "int<lower=1, upper=3> z; real<lower=0, upper=1> p;");
    let (status, report) = folder.json(&["run", "model.stan"]);
    let error = &report["diagnostics"][0];
    assert_eq!((status, &error["file"], &error["line"]), (1, &json!("functions.stan"), &json!(3)));
}

#[test]
fn a_quantity_that_depends_on_unused_states_is_warned_of() {
    let data = json!({"N": 2, "T": 3, "y": [[1, 1, 0], [0, 1, 0]], "first": [1, 2]});
    let survival = |generated: &str| {
        format!(
            "data {{ int N, T; array[N, T] int y; array[N] int first; }}
             parameters {{ real<lower=0, upper=1> phi; array[N, T] int<lower=0, upper=1> z; }}
             model {{
               for (i in 1:N) {{
                 z[i, first[i]] ~ bernoulli(1);
                 for (t in first[i] + 1:T) {{
                   z[i, t] ~ bernoulli(phi * z[i, t - 1]);
                   y[i, t] ~ bernoulli(0.7 * z[i, t]);
                 }}
               }}
             }}
             generated quantities {{\n{generated}\n}}"
        )
    };
    for (generated, column) in [
        ("int alive = sum(z[:, 1]); // here\n real half = alive / 2.0;", "`alive`"),
        ("array[T] int alive;\n for (t in 1:T)\n alive[t] = sum(z[:, t]); // here", "`alive[1]`"),
    ] {
        let (program, is_unused) =
            (survival(generated), |found: &Value| found["code"] == "unused-state");
        let (status, report) = run(&program, &data);
        assert!(
            status == 0 && finding(&program, &report, is_unused).starts_with(column),
            "{report}"
        );
    }
    let harmless = "int last = sum(z[:, T]); real noise = normal_rng(last, 1); int marked = 0;
                    for (i in 1:N) for (t in 1:T) marked += z[i, t] * (t >= first[i]);";
    let (status, report) = run(&survival(harmless), &data);
    assert!(status == 0 && !has(&report, "unused-state"), "{report}");
}

#[test]
fn a_bound_that_cuts_off_a_count_is_reported() {
    let counts = |bound: &str, prior: &str| {
        format!(
            "data {{ int K, M; array[2] int y, most; }}
             parameters {{
               real<lower=0, upper=1> p;
               array[2] int<lower=0, upper={bound}> n; // here
             }}
             model {{ p ~ beta(500, 500); n ~ {prior}; y ~ binomial(n, p); }}"
        )
    };
    let data = |bound: i32| json!({"K": bound, "M": 12, "y": [1, 5], "most": [30, bound]});
    for (bound, prior, value, cuts) in [
        ("K", "poisson(6)", 11, true),
        ("K", "poisson(6)", 25, false),
        ("most", "poisson(6)", 11, true),
        ("most", "poisson(6)", 25, false),
        ("K", "binomial(M, 0.8)", 10, true),
        ("K", "binomial(M, 0.8)", 12, false),
        ("K", "poisson(6) T[, K]", 11, false),
    ] {
        let program = counts(bound, prior);
        let (status, report) = run(&program, &data(value));
        assert_eq!(
            (status, has(&report, "bound-cuts-posterior")),
            (0, cuts),
            "{program} at {value}"
        );
        if cuts && prior == "poisson(6)" {
            // With p near a half, the five that were missed at most are Poisson with mean 3.
            let weights = (0..=6).map(|k| (1..=k).map(|j| 3.0 / f64::from(j)).product::<f64>());
            let exact = 100.0 * weights.clone().next_back().unwrap() / weights.sum::<f64>();
            let message =
                finding(&program, &report, |found| found["code"] == "bound-cuts-posterior");
            let (_, stated) =
                message.split_once("`n[2]` is at the bound with probability ").unwrap();
            assert!(
                (number(&json!(stated.trim_end_matches('%'))) - exact).abs() < 0.3,
                "{message}"
            );
        }
    }
}
