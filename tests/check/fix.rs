//! `check --fix`.

use std::fs;

use super::assert_finds;
use crate::support::{Folder, number};

const OLD: &str = "generated quantities { real x; x <- 1; }";
const NEW: &str = "generated quantities { real x; x = 1; }";

#[test]
fn nested_fixes_reach_includes_and_keep_line_endings() {
    let folder = Folder::with(&[
        ("m.stan", "\u{feff}parameters { real p[2]; }\r\nmodel {\r\n#include part.stan\r\n}"),
        ("part.stan", "increment_log_prob(log(1 + square(fabs(log(1 + exp(p[1]))))) + 1 / 2);\r\n"),
    ]);
    assert_finds(&folder, &["--fix"], 0, &["part.stan:1 warning integer-division"]);
    let text = |name| fs::read_to_string(folder.path(name)).unwrap();
    assert_eq!(
        text("m.stan"),
        "\u{feff}parameters { array[2] real p; }\r\nmodel {\r\n#include part.stan\r\n}"
    );
    assert_eq!(text("part.stan"), "target += log1p(square(abs(log1p_exp(p[1])))) + 1 / 2;\r\n");
}

#[test]
fn stable_forms_keep_the_log_density() {
    let program = "parameters { real a; real b; real<lower=0, upper=1> p; vector[3] v; }
    model {
      target += log(1 - (p * p)) + log(p + 1) + log(1 + exp(a)) + log(1 - exp(-p));
      target += log(inv_logit(a + b)) + 2 * log(1 - inv_logit(b)) + log(exp(a) + exp(2 * b));
      target += log(exp(a + p) - exp(a)) + log(sum(exp(v)));
      target += exp(a) / (1 + exp(a)) + 3 * (1 / (1 + exp(-(a - b))));
      1 ~ bernoulli(inv_logit(a));
      target += binomial_lpmf(2 | 5, inv_logit(b)) + poisson_lpmf(3 | exp(a));
      target += categorical_lpmf(2 | softmax(v)) + neg_binomial_2_lpmf(3 | exp(b), 2);
      target += multinomial_lpmf({1, 0, 2} | softmax(v));
    }";
    let folder =
        Folder::with(&[("m.stan", program), ("at.json", "[[0.3, -0.8, 0.4, 1, 0.2, -0.5]]")]);
    let density = || {
        number(
            &folder.json(&["log-density", "m.stan", "--at", "at.json"]).1["points"][0]["log_density"],
        )
    };
    let before = density();
    assert_eq!(super::findings(&folder, &[]).1.len(), 17);
    assert_finds(&folder, &["--fix"], 0, &[]);
    assert!((density() - before).abs() < 1e-12);
}

#[test]
fn what_is_allowed_is_not_fixed() {
    let folder = Folder::with(&[("m.stan", OLD)]);
    assert_finds(&folder, &["--fix", "--allow", "removed"], 0, &[]);
    assert_eq!(fs::read_to_string(folder.path("m.stan")).unwrap(), OLD);
}

#[test]
fn a_file_that_is_not_utf8_is_checked_and_left_alone() {
    let latin1 = [b"// caf\xe9\n", OLD.as_bytes()].concat();
    let folder = Folder::with(&[("other.stan", OLD)]);
    folder.write("m.stan", &latin1);
    assert_eq!(super::findings(&folder, &["m.stan"]).1.len(), 1);
    let output = folder.call(&["check", "--fix"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("m.stan: it is not UTF-8"));
    assert_eq!(fs::read(folder.path("m.stan")).unwrap(), latin1);
    assert_eq!(fs::read_to_string(folder.path("other.stan")).unwrap(), NEW);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept_and_read_only_files_are_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::with(&[("real/m.stan", OLD)]);
    let target = folder.path("real/m.stan");
    symlink(&target, folder.path("link.stan")).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o440)).unwrap();
    assert_eq!(folder.call(&["check", "--fix", "link.stan"]).status.code(), Some(2));
    assert_eq!(fs::read_to_string(&target).unwrap(), OLD);

    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    assert_finds(&folder, &["--fix", "link.stan"], 0, &[]);
    assert!(folder.path("link.stan").is_symlink());
    assert_eq!(fs::read_to_string(&target).unwrap(), NEW);
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn fixes_that_change_the_meaning_are_only_offered() {
    for (before, after) in [
        ("real h = 1 / 2;", "real h = 1.0 / 2;"),
        ("real h = n / (n + 1);", "real h = n / (1.0 * (n + 1));"),
        ("real h = n / n;", "real h = n / (1.0 * n);"),
        ("int h = 0 < (a + 1) < 5;", "int h = 0 < (a + 1) && (a + 1) < 5;"),
        ("real l = log(1 + a);", "real l = log1p(a);"),
        ("real l = log(1 - exp(a) * 2);", "real l = log1m(exp(a) * 2);"),
        ("target += log(softmax(v));", "target += log_softmax(v);"),
        ("n ~ categorical(softmax(v + x));", "n ~ categorical_logit(v + x);"),
        ("n ~ binomial(9, inv_logit(a * x));", "n ~ binomial_logit(9, a * x);"),
        ("n ~ poisson(exp(a + x));", "n ~ poisson_log(a + x);"),
        ("real h = fabs({n, n})[2] / 2;", "real h = abs({n, n})[2] / 2;"),
        ("a ~ normal(0, 1.0E-6);", "a ~ normal(0, inv_sqrt(1.0E-6));"),
        (
            "real p = exp(sum(log(v))); real q = prod(w); target += p / (q + p);",
            "real p = exp(sum(log(v))); real q = prod(w); target += inv_logit(sum(log(v)) - sum(log(w)));",
        ),
    ] {
        let program = |body| {
            format!(
                "data {{ int n; real x; }} parameters {{ real a; vector[n] v, w; }} model {{ {body} }}"
            )
        };
        assert_eq!(with_offered_fix(&program(before)), program(after));
    }
    let unbounded =
        "parameters { array[2] vector[3] s; } model { for (k in 1:2) s[k] ~ gamma(2, 2); }";
    assert_eq!(with_offered_fix(unbounded), unbounded.replace("vector", "vector<lower=0>"));
}

#[test]
fn a_solver_with_another_limit_on_its_steps_is_only_offered() {
    let program = "functions { vector f(vector y, vector t, array[] real r, array[] int i) { return y - t; } }
        generated quantities { vector[1] y = algebra_solver(f, [1]', [2]', {0.5}, {1}); }";
    assert_eq!(with_offered_fix(program), program.replace("algebra_solver", "solve_powell"));
}

#[test]
fn fixes_leave_the_neighbours_as_they_were() {
    let fixed = |program: &str| {
        let folder = Folder::with(&[
            ("m.stan", program),
            ("two.txt", "2"),
            ("shared.txt", "real offset(real x) { return x; }"),
        ]);
        folder.call(&["check", "--fix", "m.stan"]);
        assert!(fs::read_to_string(folder.path("shared.txt")).unwrap().contains("offset("));
        fs::read_to_string(folder.path("m.stan")).unwrap()
    };
    for unchanged in [
        "generated quantities { real a[2] = {1, 2}, b; }",
        "generated quantities { real a[\n#include two.txt\n]; }",
        "functions {\n#include shared.txt\n} model { target += offset(1); }",
    ] {
        assert_eq!(fixed(unchanged), unchanged);
    }
    assert_eq!(
        fixed("generated quantities { real a = 1.0 /# by\n 2; }"),
        "generated quantities { real a = 1.0 / // by\n 2; }"
    );
    assert_eq!(
        fixed("functions { real f(real x) { return(exp(x)) / (1 + exp(x)); } }"),
        "functions { real f(real x) { return inv_logit(x); } }"
    );
}

/// Has every fix that replaces more than one token, and a space wherever a comment can stand.
const FIXABLE: &str = "functions {
    real f ( real [ , ] x ) ;
    real f ( real [ , ] x ) { return x [ 1 , 1 ] ; }
    real own_log ( real y , real m ) { return - fabs ( y - m ) ; }
  }
  data { int n ; int k [ 2 , n ] ; }
  parameters { real a ; real s ; vector [ n ] v ; }
  model {
    matrix [ 2 , n ] m ; real offset ; offset <- get_lp ( ) ; m [ : ] [ 1 ] = v ;
    increment_log_prob ( normal_log ( a , 0 , s ) + own_log ( a , 1 ) + fabs ( n - 1 ) ) ;
    lp__ <- lp__ + if_else ( n , a , normal_cdf ( a , 0 , 1 ) ) ;
    lp__ <- lp__ - log ( 1 + exp ( a + 1 ) ) - log ( exp ( a ) + exp ( s ) ) ;
    if ( ! a ) a ~ own ( 1 / 2 ) ;
    target += exp ( a * 2 ) / ( 1 + exp ( a * 2 ) ) + prod ( v ) / ( prod ( v ) + prod ( - v ) ) ;
    n ~ poisson ( exp ( a + n / ( n + 1 ) ) ) ;
    a ~ normal ( 0 , 1.0E-6 ) ;
    target += ( 0 < ( a + 1 ) < 5 ) + log ( 1 - a ) ;
  }";

#[test]
fn no_fix_loses_a_comment() {
    let folder = Folder::with(&[]);
    let analyse = |program: &str| {
        folder.write("m.stan", program);
        stan_project::Workspace::default().analyse(&folder.path("m.stan")).unwrap()
    };
    let words: Vec<&str> = FIXABLE.split_whitespace().collect();
    let (mut titles, mut applied) = (std::collections::BTreeSet::new(), 0);
    for comment in [" /* note */ ", " // note\n"] {
        let commented = |position: usize| {
            let gap = |at: usize| if at % 5 == position { comment } else { " " };
            words.iter().enumerate().flat_map(|(at, word)| [*word, gap(at)]).collect::<String>()
        };
        for program in (0..5).map(commented) {
            let analysis = analyse(&program);
            assert!(analysis.is_valid, "{program}");
            let fixes = analysis.diagnostics.iter().flat_map(|finding| &finding.fixes);
            for fix in fixes {
                let edited = stan_project::apply_edits(&program, &fix.edits);
                let notes =
                    |text: &str| text.matches(comment.trim_start().trim_end_matches(' ')).count();
                assert!(notes(&edited) >= notes(&program), "{}: {edited}", fix.title);
                assert!(analyse(&edited).is_valid, "{}: {edited}", fix.title);
                titles.insert(fix.title.clone());
                applied += 1;
            }
        }
    }
    assert!(titles.len() >= 20 && applied >= 200, "{applied} of {titles:?}");
}

fn with_offered_fix(program: &str) -> String {
    let folder = Folder::with(&[("m.stan", program)]);
    let mut workspace = stan_project::Workspace::default();
    assert!(workspace.fixed(&[folder.path("m.stan")]).unwrap().is_empty());
    let diagnostics = workspace.analyse(&folder.path("m.stan")).unwrap().diagnostics;
    let fixes = diagnostics.iter().flat_map(|finding| &finding.fixes);
    stan_project::apply_edits(program, fixes.flat_map(|fix| &fix.edits))
}
