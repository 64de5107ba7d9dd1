//! Stan inside other files, on the command line.

use std::fs::read_to_string;

use serde_json::json;

use crate::support::{Folder, number};

const POST: &str = "# Coins — é\n
```{stan output.var='fair'}
parameters { real<lower=0, upper=1> p; }
model { p ~ beta(20, 20); }
```

1. Another:

    ```{stan}
    #| label: tossed
    data { int heads; }
    parameters { real<lower=0, upper=1> p; }
    model { heads ~ binomial(10, q); }
    ```
";
const SCRIPT: &str = "# it's R\ncode <- \"\n  parameters { real a; }\n  # old\n  model {\n    \
    real b; b <- a;\n    print(\\\"é\\\"); b ~ normal(0, s);\n  }\n\"\n";

/// Each error as `file:line:column`.
fn errors(folder: &Folder, arguments: &[&str]) -> Vec<String> {
    let (_, report) = folder.json(arguments);
    let found = report["diagnostics"].as_array().unwrap().iter();
    found
        .filter(|found| found["severity"] == "error")
        .map(|found| {
            format!("{}:{}:{}", found["file"].as_str().unwrap(), found["line"], found["column"])
        })
        .collect()
}

fn printed(folder: &Folder, arguments: &[&str]) -> String {
    let output = folder.call(arguments);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn every_format_names_the_lines_of_the_host() {
    let folder = Folder::with(&[("post.qmd", POST), ("fit.R", SCRIPT)]);
    assert_eq!(errors(&folder, &["check", "post.qmd", "fit.R"]), ["post.qmd:14:34", "fit.R:7:33"]);
    assert_eq!(errors(&folder, &["run", "post.qmd#tossed"]), ["post.qmd:14:34"]);
    for (format, place) in [
        ("human", " 14 │     model { heads ~ binomial(10, q); }"),
        ("github", "file=post.qmd,line=14,endLine=14,col=34,"),
        ("sarif", r#"{"uri":"post.qmd"},"region":{"startLine":14,"startColumn":34,"#),
    ] {
        let output = printed(&folder, &["check", "post.qmd", "--format", format]);
        assert!(output.contains(place), "{output}");
    }
}

#[test]
fn a_walk_takes_chunks_and_takes_strings_only_where_the_settings_ask() {
    let cell = json!({"cell_type": "code", "source": ["x = 1\n", "'parameters {} model { target += z; }'"]});
    let notebook = format!("{:#}", json!({"cells": [cell]}));
    let in_chunk = format!("```{{r}}\n{SCRIPT}```\n");
    let folder = Folder::with(&[
        ("a.Rmd", &in_chunk),
        ("fit.R", SCRIPT),
        ("fit.ipynb", &notebook),
        ("post.md", POST),
        ("post.qmd", POST),
    ]);
    assert_eq!(errors(&folder, &["check"]), ["post.qmd:14:34"]);
    assert_eq!(printed(&folder, &["format", "--check"]), "post.qmd\n");
    assert_eq!(errors(&folder, &["check", "post.md", "a.Rmd"]), ["post.md:14:34", "a.Rmd:8:33"]);
    folder.write("stan-ls.toml", "[embedded]\nstrings = true\n");
    let mut all = errors(&folder, &["check"]);
    all.dedup();
    assert_eq!(all, ["a.Rmd:8:33", "fit.R:7:33", "fit.ipynb:7:43", "post.qmd:14:34"]);
    folder.write("fit.ipynb", &notebook[..30]);
    assert!(printed(&folder, &["check", "fit.ipynb"]).contains("fit.ipynb: it is not a notebook"));
}

#[test]
fn fixes_and_formatting_change_only_the_programs() {
    let twice = SCRIPT.replace(", s)", ", 1)").repeat(2).replace('\n', "\r\n");
    let folder = Folder::with(&[("fit.R", &twice)]);
    folder.call(&["check", "--fix", "fit.R"]);
    let fixed = twice.replace("# old", "// old").replace("b <- a", "b = a");
    assert_eq!(read_to_string(folder.path("fit.R")).unwrap(), fixed);

    folder.write("post.qmd", POST.replace("20);", "20)"));
    let output = folder.call(&["format", "post.qmd"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("post.qmd:5:"));
    let (first, second) = POST.split_at(POST.find("    data").unwrap());
    let second = second.replace("{ ", "{\n      ").replace(" }", "\n    }");
    assert_eq!(
        read_to_string(folder.path("post.qmd")).unwrap(),
        first.replace("20);", "20)") + &second
    );
}

#[test]
fn each_program_runs_with_its_own_data() {
    let post = POST.replace("10, q", "10, p");
    let folder = Folder::with(&[("post.qmd", &post), ("post.data.json", r#"{"heads": 0}"#)]);
    let assert_heads = |heads: f64| {
        let (_, report) = folder.json(&["run", "post.qmd#tossed", "--seed", "1"]);
        let rows = report["summary"].as_array().unwrap();
        let mean = number(&rows.iter().find(|row| row["name"] == "p").unwrap()["mean"]);
        assert!((mean - (heads + 1.0) / 12.0).abs() < 0.02, "{mean}");
    };
    assert_heads(0.0);
    folder.write("post.tossed.data.json", r#"{"heads": 5}"#);
    assert_heads(5.0);
    folder.write(
        "stan-ls.toml",
        "[data]\n\"post.qmd#tossed\" = { set = { heads = 9 }, files = [\"none.json\"] }\n",
    );
    folder.write("none.json", "{}");
    assert_heads(9.0);
    for path in ["post.qmd", "post.qmd#other"] {
        assert!(printed(&folder, &["run", path]).contains("holds `#fair`, `#tossed`"));
    }
    folder.write("one.py", "'parameters { real only; } model { only ~ std_normal(); }'");
    assert!(printed(&folder, &["graph", "one.py", "--format", "dot"]).contains("only"));
}

#[test]
fn a_fragment_that_a_chunk_includes_is_checked_as_its_part() {
    let post = "```{stan}\nparameters { real a; }\nmodel {\n#include prior.stan\n}\n```\n";
    let folder = Folder::with(&[("post.Rmd", post), ("prior.stan", "a ~ normal(0, s);\n")]);
    assert_eq!(errors(&folder, &["check"]), ["prior.stan:1:15"]);
    assert_eq!(errors(&folder, &["check", "prior.stan"]), ["prior.stan:1:15"]);
}

#[test]
fn chunks_are_compared_marginalised_and_saved_apart() {
    let chunk = |name: &str, more: &str| {
        format!(
            "```{{stan {name}}}\ndata {{ vector[3] y; }} parameters {{ real m; {more} }}\nmodel {{ y ~ normal(m, 1); }}\n```\n"
        )
    };
    let post = chunk("a", "") + &chunk("b", "int<lower=0, upper=1> z;").replace("(m,", "(m + z,");
    let folder = Folder::with(&[("post.qmd", &post), ("post.data.json", r#"{"y": [1, 2, 0]}"#)]);
    assert!(printed(&folder, &["marginalize", "post.qmd#b"]).contains("log_sum_exp"));
    folder.write("post.qmd", chunk("a", "") + &chunk("b.c", "").replace(", 1)", ", 9)"));
    let (_, report) = folder.json(&["compare", "post.qmd#b.c", "post.qmd#a", "--seed", "1"]);
    assert_eq!(report["comparison"][0]["run"], "post.qmd#a");
    for (model, saved) in [("post.qmd#a", "o/post_a_1.csv"), ("post.qmd#b.c", "o/post_b.c_1.csv")] {
        folder.call(&["run", model, "--output-dir", "o", "--seed", "1"]);
        assert!(folder.path(saved).exists());
    }
}
