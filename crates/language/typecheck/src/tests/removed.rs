//! Removed syntax: its fix is the replacement, and means the same.

use stan_diagnostics::Group;

use super::check;

fn fixed(text: &str) -> String {
    let checked = check(text);
    assert!(
        checked.diagnostics.iter().all(|found| found.code.group == Group::Removed),
        "{checked:?}"
    );
    let fixes = checked.diagnostics.iter().flat_map(|found| &found.fixes);
    let mut edits: Vec<_> =
        fixes.filter(|fix| fix.keeps_meaning).flat_map(|fix| &fix.edits).collect();
    edits.sort_by_key(|edit| (edit.span.range.start(), edit.span.range.end()));
    let mut text = text.to_owned();
    for edit in edits.into_iter().rev() {
        text.replace_range(std::ops::Range::<usize>::from(edit.span.range), &edit.text);
    }
    text
}

/// The typed program without its places.
fn meaning(text: &str) -> String {
    let shown = format!("{:?}", check(text).program);
    shown.split("Span {").map(|part| part.split_once('}').map_or(part, |split| split.1)).collect()
}

fn in_model(body: &str) -> String {
    format!("data {{ int n; real x; vector[2] v; }} model {{ matrix[2, 2] m; real a; {body} }}")
}

#[test]
fn old_statements_lower_to_their_replacements() {
    for (old, current) in [
        ("real b[2, n] = {{x}};", "array[2, n] real b = {{x}};"),
        ("a <- 1; ## note\n", "a = 1; // note\n"),
        ("increment_log_prob(-x);", "target += -x;"),
        ("x ~ normal_lpdf(0, 1) T[0, ];", "x ~ normal(0, 1) T[0, ];"),
        ("n ~ poisson_lpmf(x);", "n ~ poisson(x);"),
        ("a = get_lp();", "a = target();"),
        ("a = normal_log(x, 0, 1);", "a = normal_lpdf(x | 0, 1);"),
        ("a = poisson_log(n,x);", "a = poisson_lpmf(n | x);"),
        ("a = poisson_log_log(n, x);", "a = poisson_log_lpmf(n | x);"),
        ("a = gamma_ccdf_log(x, 1, 1);", "a = gamma_lccdf(x | 1, 1);"),
        ("a = normal_cdf(x, 0, 1);", "a = normal_cdf(x | 0, 1);"),
        ("a = 2 * if_else(n > 0, x, 1);", "a = 2 * (n > 0 ? x : 1);"),
        ("a = fabs(x) + multiply_log(x, x);", "a = abs(x) + lmultiply(x, x);"),
        ("m = cov_exp_quad({x}, x, x);", "m = gp_exp_quad_cov({x}, x, x);"),
        ("m[:][1] = v;", "m[:, 1] = v;"),
    ] {
        let (old, current) = (in_model(old), in_model(current));
        assert_eq!(fixed(&old), current);
        assert_eq!(meaning(&old), meaning(&current), "{old}");
        assert_eq!(check(&current).diagnostics, []);
    }
}

#[test]
fn fixes_keep_what_a_plain_renaming_would_change() {
    let statements = [
        ("a = fabs(n - 1) / 2;", "a = abs(1.0 * (n - 1)) / 2;"),
        ("if (x) while (!x || a - 1) { }", "if (x != 0) while (!(x != 0) || a - 1 != 0) { }"),
        ("lp__ <- lp__ + x - a;", "target += x - a;"),
        ("lp__ <- lp__ - x + a;", "target += - x + a;"),
        ("real offset = 1; a = offset;", "real offset_value = 1; a = offset_value;"),
    ];
    let programs = [(
        "functions { real f_log(int[] k, real r) { return r; } }
         model { {1} ~ f(2); target += f_log({1}, 2); }",
        "functions { real f_lpmf(array[] int k, real r) { return r; } }
         model { {1} ~ f(2); target += f_lpmf({1} | 2); }",
    )];
    let statements = statements.map(|(old, current)| (in_model(old), in_model(current)));
    for (old, current) in statements.into_iter().chain(programs.map(|(a, b)| (a.into(), b.into())))
    {
        assert_eq!(fixed(&old), current);
        assert_eq!(check(&current).diagnostics, []);
    }
}

#[test]
fn data_is_not_renamed_behind_the_data_files_back() {
    let text = "data { real offset; }";
    assert_eq!((fixed(text).as_str(), super::codes(text)), (text, vec!["old-name"]));
}
