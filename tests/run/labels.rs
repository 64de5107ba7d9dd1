//! A table's labels in the results, and the results as files for other programs.

use super::*;

const SITES: &str = "data { int N, J; array[N] int<lower=1, upper=J> site; vector[N] mass; }
transformed data { int copy = J; int grown = J; grown += 1; }
parameters { vector[J] mu; }
model { mass ~ normal(mu[site], 0.1); }
generated quantities {
  matrix[copy, 2] twice = rep_matrix(mu, 2);
  vector[grown] padded = append_row(0, mu);
}
";
const TABLE: &str = "site,mass\n\"Ross, \"\"N\"\"\",3\n=1+1,1\n</script>|,2\n";

fn sites() -> Folder {
    Folder::with(&[("model.stan", SITES), ("model.data.csv", TABLE)])
}

fn printed(folder: &Folder, arguments: &[&str]) -> String {
    let output = folder.call(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn labels_reach_the_summary_the_warnings_and_the_report_and_stay_with_a_saved_chain() {
    let folder = sites();
    let (_, report) = run(&folder, "--draws 20 --output-dir out --report fit.html");
    let label = |name: &str| {
        let mut rows = report["summary"].as_array().unwrap().iter();
        rows.find(|row| row["name"] == name).unwrap()["label"].as_str()
    };
    assert_eq!(label("mu[3]"), Some("mu[Ross, \"N\"]"));
    assert!((figure(&report, "mu[3]", "mean") - 3.0).abs() < 0.1);
    assert_eq!(label("twice[2,1]"), Some("twice[=1+1,1]"));
    assert_eq!([label("padded[1]"), label("lp__")], [None, None]);
    let warnings = report["diagnostics"].to_string();
    assert!(["`mu[Ross", "`mu[=", "`mu[<"].iter().any(|it| warnings.contains(it)), "{warnings}");
    let page = std::fs::read_to_string(folder.path("fit.html")).unwrap();
    assert!(page.contains("mu[=1+1]") && !page.contains("mu[</script>"));

    let chain = std::fs::read_to_string(folder.path("out/model_1.csv")).unwrap();
    assert!(chain.contains("energy__,mu.1,mu.2,mu.3,"));
    folder.write("moved.csv", chain);
    let table =
        printed(&folder, &["summary", "moved.csv", "--pars", "mu[Ross, \"N\"],twice[=1+1]"]);
    let starts = ["mu[Ross, \"N\"] ", "twice[=1+1,1] ", "twice[=1+1,2] ", ""];
    assert!(table.lines().skip(1).zip(starts).all(|(line, it)| line.starts_with(it)), "{table}");
    let wrong = refusal(&folder, "summary out --pars mu[Rose]");
    assert!(wrong.contains("`mu[Rose]`") && wrong.contains("`mu[Ross, \"N\"]`"), "{wrong}");

    folder.write("model.data.csv", TABLE.replace("Ross", "Sand"));
    run(&folder, "--draws 20 --output-dir out --first-chain-id 5 --chains 1");
    let (status, joined) = folder.json(&["summary", "out"]);
    assert!(status == 1 && finding(&joined, "bad-draws-file").1.contains("other labels"));
}

#[test]
fn new_rows_are_numbered_as_those_of_the_fit_were() {
    let folder = sites();
    run(&folder, "--draws 50 --chains 1 --output-dir out");
    // On its own, this table would make Ross the first of one site.
    folder.write("new.csv", "site\n\"Ross, \"\"N\"\"\"\n");
    let predict = "predict model.stan --data new.csv --from out --output-dir new";
    printed(&folder, &predict.split(' ').collect::<Vec<_>>());
    let (_, report) = folder.json(&["summary", "new"]);
    assert!((figure(&report, "mass_rep[1]", "mean") - 3.0).abs() < 0.2);
    assert_eq!(report["summary"][2]["label"], "twice[Ross, \"N\",1]");

    folder.write("model.data.csv", TABLE.replace("Ross", "Sand"));
    run(&folder, "--draws 50 --chains 1 --output-dir out --first-chain-id 2");
    assert!(refusal(&folder, predict).contains("model_2.csv has other labels"));
}

/// Two chains of two draws, with a label that a spreadsheet would compute.
fn saved() -> Folder {
    let head = "# index_levels = J:%3D1,a%2C%7Cb\n# index_sizes = u:J,\nlp__,s,u.1.1,u.2.1\n";
    let chain = |draws: &str| format!("{head}{draws}");
    Folder::with(&[
        ("out/a.csv", &chain("0,1,2,3\n0,4,5,6\n")),
        ("out/b.csv", &chain("0,0.5,inf,9\n0,10.5,nan,10\n")),
    ])
}

#[test]
fn tidy_draws_have_a_row_for_each_value_and_replace_only_their_like() {
    let folder = saved();
    let expected = "J,J_label,index_2,.chain,.iteration,.draw,.variable,.value
NA,NA,NA,1,1,1,s,1
NA,NA,NA,1,2,2,s,4
NA,NA,NA,2,1,3,s,0.5
NA,NA,NA,2,2,4,s,10.5
1,'=1,1,1,1,1,u,2
1,'=1,1,1,2,2,u,5
1,'=1,1,2,1,3,u,Inf
1,'=1,1,2,2,4,u,NaN
2,\"a,|b\",1,1,1,1,u,3
2,\"a,|b\",1,1,2,2,u,6
2,\"a,|b\",1,2,1,3,u,9
2,\"a,|b\",1,2,2,4,u,10
";
    for _ in 0..2 {
        printed(&folder, &["summary", "out", "--tidy", "out/tidy.csv"]);
        assert_eq!(std::fs::read_to_string(folder.path("out/tidy.csv")).unwrap(), expected);
    }
    assert!(refusal(&folder, "summary out --tidy out/a.csv").contains("left alone"));
    assert!(refusal(&folder, "summary out --tidy model.stan").contains(".csv"));
}

#[test]
fn the_summary_is_printed_alone_as_csv_and_as_markdown() {
    let folder = saved();
    let summary = |format| {
        printed(&folder, &["summary", "out", "--pars", "u[2]", "--probs", "1", "--format", format])
    };
    let csv = summary("csv");
    let heading = "name,label,mean,mcse,sd,q100,ess_bulk,ess_tail,r_hat\n";
    assert!(csv.starts_with(&format!("{heading}\"u[2,1]\",\"u[a,|b,1]\",7,")), "{csv}");
    assert!(csv.ends_with(",10,NA,NA,NA\n"), "{csv}");
    folder.write("out/summary.csv", csv);
    let markdown = summary("markdown");
    let lines: Vec<&str> = markdown.lines().collect();
    assert!(lines.len() == 3 && lines[2].starts_with("| `u[a,\\|b,1]` | 7.00 |"), "{markdown}");
    assert_eq!(lines[0].matches('|').count(), lines[1].matches('|').count());
}

#[test]
fn the_table_starts_with_the_parameters_and_warnings_of_one_kind_are_one_entry() {
    let folder = with_model(
        "parameters { real x; }
         model { x ~ std_normal(); }
         generated quantities {
           vector[70] many = rep_vector(x, 70);
           if (x > 1) reject(\"a\");
           if (x < -1) reject(\"b\");
           if (x > 0.5) reject(\"c\");
         }",
    );
    let text = printed(&folder, &["run", "model.stan", "--seed", "1", "--draws", "300"]);
    let names: Vec<&str> = text.lines().filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!([names[1], names[2], names[7], names[8]], ["x", "many[1]", "…", "lp__"]);
    assert_eq!(text.matches("generated quantities failed").count(), 1, "{text}");
    assert!(text.contains("2 more of this kind") && text.contains("are at line"), "{text}");
}
