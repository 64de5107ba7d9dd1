//! What trying a model on its data proves, and what it leaves open.

use crate::check::findings;
use crate::support::Folder;

const DATA: &str = r#"{"N": 3, "J": 2, "on": [0], "g": [1, 2, 2], "y": [1, -2, 3]}"#;

/// The severities and codes, with the statements after shared declarations.
fn found(blocks: &str) -> Vec<String> {
    let program = format!(
        "data {{ int N; int J; array[1] int on; array[N] int<lower=1, upper=N> g; vector[N] y; }}
         parameters {{ vector[J] a; }} {blocks}"
    );
    let folder = Folder::with(&[("m.stan", &program), ("m.json", DATA)]);
    let allowed = "unused-variable,unused-parameter,missing-prior,outside-support,outside-domain";
    let all = findings(&folder, &["--allow", allowed]).1;
    all.iter().map(|each| each.split_once(' ').unwrap().1.to_owned()).collect()
}

#[test]
fn doubts_go_where_nothing_can_fail() {
    assert_eq!(found("model { y ~ normal(a[g], 1); }"), [""; 0]);
    assert_eq!(found("model { if (on[1]) y ~ normal(a, 1); }"), [""; 0]);
    assert_eq!(found("model { if (a[1] > 9) y ~ normal(a, 1); }"), ["warning size-mismatch"]);
}

#[test]
fn a_failure_that_depends_on_the_point_is_no_error() {
    for (statements, wanted) in [
        ("int k = 1; while (a[k] < 9) k += 1;", "hint"),
        ("for (k in 1:9) if (a[k] > 9) break;", "hint"),
        ("real b = a[poisson_rng(50)];", "hint"),
        ("real b = 0; if (a[1] < 9) b = a[g[2] + 1];", "warning"),
        ("real b = a[g[2] + 1];", "error"),
    ] {
        let found = found(&format!("generated quantities {{ {statements} }}"));
        assert_eq!(found, [format!("{wanted} size-at-run-time")], "{statements}");
    }
}

#[test]
fn an_argument_that_the_data_make_invalid_is_an_error() {
    for statement in ["a[1] ~ normal(0, y[2]);", "if (y[2] < 0) reject(\"no\");"] {
        assert_eq!(found(&format!("model {{ {statement} }}")), ["error invalid-value"]);
    }
    for statement in [
        "y[1] ~ normal(0, fmax(a[1] - 9, 0));",
        "if (a[1] < 9) a[2] ~ normal(0, y[2]);",
        "if (a[1] < 9) reject(\"no\");",
        "y[1] ~ wiener(1, 9 + a[1], 0.5, 0);",
    ] {
        assert_eq!(found(&format!("model {{ {statement} }}")), [""; 0], "{statement}");
    }
}

#[test]
fn data_does_not_hide_a_container_that_is_partly_filled() {
    let fill = "vector[N] m; for (j in 1:J) m[j] = a[j];";
    assert_eq!(found(&format!("generated quantities {{ {fill} }}")), ["warning partly-filled"]);
    assert_eq!(found(&format!("model {{ {fill} y ~ normal(m, 1); }}")), ["warning partly-filled"]);
    assert_eq!(found(&format!("model {{ {fill} m[N] = 0; y ~ normal(m, 1); }}")), [""; 0]);
}
