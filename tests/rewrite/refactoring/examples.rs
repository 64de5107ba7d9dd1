//! What the refactorings write, and where they hold back.

use super::offer;

const HEAD: &str = "data {
  int<lower=1> N;
  int M;
  vector[N] x, y;
  array[N] int g;
}
";
const PARAMETERS: &str = "parameters {\n  real a, b;\n  vector[N] u;\n}\n";

fn program(model: &str) -> String {
    format!("{HEAD}{PARAMETERS}model {{\n  {model}\n}}\n")
}

fn edited(model: &str, title: &str) -> String {
    offer(&program(model), title).expect(model).1.unwrap()
}

#[test]
fn a_loop_becomes_statements_about_vectors() {
    for (before, after) in [
        ("$for (n in 1:N) y[n] ~ normal(a + u[g[n]] * x[n], 1);", "y ~ normal(a + u[g] .* x, 1);"),
        (
            "for (n in 1:N) {\n    // The mean\n    real mu = a / x[n];\n    $y[n] ~ normal(mu, 1); // Noise\n  }",
            "// The mean\n  vector[N] mu = a ./ x;\n  y ~ normal(mu, 1); // Noise",
        ),
        ("$for (t in 2:N) u[t] ~ normal(u[t - 1], 1);", "u[2 : N] ~ normal(u[1 : N - 1], 1);"),
        // An empty loop never checked the scale.
        ("$for (n in 1:M) y[n] ~ normal(a, b);", "if (M > 0) {\n    y[1 : M] ~ normal(a, b);\n  }"),
    ] {
        assert_eq!(edited(before, "Vectorise"), program(after));
    }
}

#[test]
fn a_computation_on_data_moves_with_its_loop() {
    let with_block = |block: &str, model| {
        program(model)
            .replace(PARAMETERS, &format!("transformed data {{\n  {block}\n}}\n{PARAMETERS}"))
    };
    assert_eq!(
        edited("for (n in 1:N) y[n] ~ normal(a * $log(x[n]), 1);", "Move"),
        with_block(
            "vector[N] log_x;\n  for (n in 1:N) {\n    log_x[n] = log(x[n]);\n  }",
            "for (n in 1:N) y[n] ~ normal(a * log_x[n], 1);"
        )
    );
    assert_eq!(
        edited("real $centre = mean(x); // Once\n  a ~ normal(centre, 1);", "Move"),
        with_block("real centre = mean(x); // Once", "a ~ normal(centre, 1);")
    );
}

#[test]
fn a_variable_is_extracted_and_inlined() {
    let (inlined, named) =
        ("y ~ normal(a + b * x, 1);", "vector[N] mu = a + b * x;\n  y ~ normal(mu, 1);");
    assert_eq!(edited("y ~ normal($a + b * x$, 1);", "Extract into the variable"), program(named));
    assert_eq!(edited(&named.replace("(mu", "($mu"), "Inline"), program(inlined));
    assert_eq!(
        edited("real $k = N;\n  target += a * (k / 2);", "Inline"),
        program("target += a * (1.0 * N / 2);")
    );
    assert_eq!(
        edited("real $c = a - b;\n  target += -c ^ 2;", "Inline"),
        program("target += -(a - b) ^ 2;")
    );
}

#[test]
fn statements_become_a_function_with_the_suffix_that_they_need() {
    let function = "functions {\n  void extracted_lp(real a, vector u) {\n    a ~ std_normal();\n    u ~ normal(a, 1);\n  }\n}\n";
    assert_eq!(
        edited("$a ~ std_normal();\n  u ~ normal(a, 1);$", "Extract into the function"),
        format!("{function}{}", program("extracted_lp(a, u);"))
    );
}

#[test]
fn the_new_text_has_the_files_line_endings_and_indentation() {
    let restyled = |text: &str| text.replace('\n', "\r\n").replace("  ", "\t");
    let marked = program("for (n in 1:N) y[n] ~ normal($a * log(x[n])$, 1);");
    for title in ["Extract into the variable", "Extract into the function", "Write"] {
        let [plain, tabbed] =
            [marked.clone(), restyled(&marked)].map(|text| offer(&text, title).unwrap().1.unwrap());
        assert_eq!(tabbed, restyled(&plain));
    }
}

#[test]
fn nothing_is_offered_that_would_change_the_density() {
    for (model, title) in [
        ("vector[N] v = u; $for (n in 2:N) v[n] = v[n - 1] + a; y ~ normal(v, 1);", "Vectorise"),
        ("vector[N] v = u; $for (n in 1:N) v[g[n]] += x[n]; y ~ normal(v, 1);", "Vectorise"),
        ("$for (n in 1:N) a ~ normal(b, 1);", "Vectorise"),
        ("$for (n in 1:N) y[n] ~ normal(a * (g[n] %/% 2), 1);", "Vectorise"),
        ("if (a > 0) target += a * $x[M] ^ 2$;", "Move"),
        ("target += M > 0 ? $a * x[M]$ : 0;", "Extract into the variable"),
        ("real c = a; while ($c * c$ > 1) c /= 2; target += c;", "Extract into the variable"),
        ("real c = a; real $d = c * 2; c = b; target += c * d;", "Inline"),
        ("real $d = target(); a ~ std_normal(); target += d;", "Inline"),
        // As a literal, the scale's logarithm would be dropped from one arm alone.
        ("real $s = 2; if (a > 0) b ~ normal(0, s);", "Inline"),
        ("if (a > 0) $b ~ normal(0, x[1]);$", "Extract into the function"),
        ("for (n in 1:N) { $if (x[n] < 0) continue;$ target += a; }", "Extract into the function"),
    ] {
        assert_eq!(offer(&program(model), title), None, "{model}");
    }
}

#[test]
fn nothing_is_offered_that_would_only_cost_time() {
    let each_element = "vector[N] $mu = a * x; for (n in 1:N) y[n] ~ normal(mu[n], 1);";
    assert_eq!(offer(&program(each_element), "Inline"), None);
    assert_eq!(offer(&program("u ~ normal($rep_vector(0, N)$, 1);"), "Move"), None);
}
