//! The files of CmdStan's other methods, laid out as version 2.39 writes them.

use super::*;

const CHAIN_COLUMNS: &str = "lp__,accept_stat__,mu,log_lik.1";

/// Every column holds 1 to 40, out of order.
fn file(comments: &str, headings: &str) -> String {
    let row = |draw: usize| vec![(draw * 7 % 40 + 1).to_string(); headings.split(',').count()];
    let rows: String = (0..40).map(|draw| row(draw).join(", ") + "\n").collect();
    format!("{comments}{headings}\n{rows}")
}

fn of_method(method: &str, headings: &str) -> String {
    file(&format!("# method = {method}\n#   {method}\n"), headings)
}

#[test]
fn an_approximation_is_never_shown_as_a_chain() {
    for (method, statistics) in [
        ("pathfinder", "lp_approx__,lp__,path__"),
        ("laplace", "log_p__,log_q__"),
        ("variational", "lp__,log_p__,log_g__"),
    ] {
        let mean = if method == "variational" { "\n0,0,0,1000,1000" } else { "" };
        let headings = format!("{statistics},mu,log_lik.1");
        let with_mean = |text: String| text.replace(&headings, &format!("{headings}{mean}"));
        for text in [of_method(method, &headings), file("", &headings)].map(with_mean) {
            let folder = Folder::with(&[("a.csv", &text), ("b.csv", &file("", CHAIN_COLUMNS))]);
            let (status, report) = folder.json(&["summary", "a.csv", "--report", "a.html"]);
            assert_eq!((status, report["method"].as_str()), (0, Some(method)));
            assert_eq!(figure(&report, "mu", "mean"), 20.5);
            for statistic in ["mcse", "ess_bulk", "ess_tail", "r_hat"] {
                assert!(figure(&report, "mu", statistic).is_nan());
            }
            assert!(report["loo"].is_null() && report["divergences"].is_null());
            assert!(finding(&report, "not-chains").1.contains("approximation"));

            let table = String::from_utf8(folder.call(&["summary", "a.csv"]).stdout).unwrap();
            assert!(table.contains("40 draws from a") && !table.contains("r_hat"), "{table}");
            let page = std::fs::read_to_string(folder.path("a.html")).unwrap();
            assert!(page.contains(r#""hasChains":false"#));
            assert!(refusal(&folder, "compare b.csv a.csv").contains("approximation"));
            for other in ["a.csv", "b.csv"] {
                let joined = folder.json(&["summary", "a.csv", other]).1;
                assert!(finding(&joined, "bad-draws-file").1.contains("cannot be joined"));
            }
        }
    }
}

#[test]
fn generated_quantities_are_compared_but_not_judged() {
    let folder = Folder::with(&[("a.csv", &of_method("generate_quantities", "log_lik.1"))]);
    let report = folder.json(&["summary", "a.csv"]).1;
    assert!(figure(&report, "log_lik[1]", "r_hat").is_nan());
    assert!(finding(&report, "not-chains").1.contains("fitted_params"));
    assert_eq!(folder.json(&["compare", "a.csv", "a.csv"]).0, 0);
}

#[test]
fn logs_are_passed_over_and_other_files_without_draws_are_refused() {
    let sampled = "# method = sample (Default)\n#   diagnostic_file = log.csv\n";
    let logs = [
        ("out/log.csv", file(sampled, "lp__,accept_stat__,mu,v.1,p_mu,p_v.1,g_mu,g_v.1")),
        ("out/profile.csv", "name,thread_id,total_time,forward_time\nall,1,0.2,0.1\n".to_owned()),
        ("out/elbo.csv", "# method = variational\n# iter,time_in_seconds,ELBO\n100,0,-2\n".into()),
    ];
    let others = [
        ("mode.csv", of_method("optimize", "lp__,mu")),
        ("bare.csv", file("", "lp__,converged__,mu")),
        ("point.csv", of_method("log_prob", "lp__,g_mu")),
    ];
    let folder = Folder::with(&[("out/chain.csv", &file(sampled, CHAIN_COLUMNS))]);
    for (name, text) in logs.iter().chain(&others) {
        folder.write(name, text);
        let (status, report) = folder.json(&["summary", name]);
        assert!(status == 1 && finding(&report, "bad-draws-file").1.contains("no draws"), "{name}");
    }
    let (status, report) = folder.json(&["summary", "out"]);
    assert_eq!((status, &report["chains"], &report["method"]), (0, &1.into(), &"sample".into()));

    let without_log = "# method = sample\n#   diagnostic_file =  (Default)\n";
    folder.write("own.csv", file(without_log, "lp__,x,p_x,g_x"));
    assert_eq!(folder.json(&["summary", "own.csv"]).0, 0);
}
