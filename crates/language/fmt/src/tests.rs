//! The style by example, and what must hold for any input.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use stan_diagnostics::FileId;
use stan_syntax::{SyntaxKind, tokenize};

use crate::{DEFAULT_LINE_WIDTH, edits, format};

const STYLED: &str = r#"functions {
  #include shared.stanfunctions
  /**
   * Shrinks towards zero.
   */
  vector shrink(data array[,] int counts, tuple(real, vector) settings,
                real strength) {
    if (strength < -1)
      reject("too weak: ", strength);
    else if (!strength) {
      return settings.2;
    } else
      while (1)
        break;
    return -settings.2 .* [1, 2]' ^ 2;
  }
}
data {
  int<lower=0> N, K; // Sizes.

  array[N] vector<lower=-1, upper=1>[K] x;
  real old[N];
}
transformed data {
  matrix[2, 2] A = [[1, 0],
                    [0, 1]];
  real total = sum(A[ : , 1]) + sum(A[1, 2 : ]) + sum(A[ , 1]) + sum(A[1, ])
               + sum(old[1 : N - 1]);
  total <- N > 1000000
           ? normal_lpdf(total | A[1, 1], A[2, 2])
           : std_normal_lpdf(total | );
}
model {
  for (n in 1 : N) {
    x[n] ~ student_t(total + total * total, old[n] - total / total,
                     exp(total)) T[0, ];
    // Nothing follows.
  }
  profile("prior") {
    target += multi_normal_cholesky_lpdf(x | rep_vector(0, K),
                                         identity_matrix(K));
  }
}
generated quantities {
}
"#;

fn formatted(text: &str) -> String {
    format(FileId(0), text, DEFAULT_LINE_WIDTH).unwrap()
}

#[test]
fn the_style_comes_back_whatever_the_spacing() {
    assert_eq!(formatted(STYLED), STYLED);
    let crushed: Vec<&str> = STYLED.lines().map(str::trim).collect();
    let crushed = crushed.join("\n").replace(", ", ",").replace(" = ", "=").replace(" {", "\n{");
    assert_eq!(formatted(&crushed), STYLED);
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    let windows = format!("\u{feff}{}", STYLED.replace('\n', "\r\n"));
    assert_eq!(formatted(windows.trim_end()), windows);
}

#[test]
fn fragments_are_formatted_and_syntax_errors_refused() {
    assert_eq!(formatted("real f(real x){return x;}"), "real f(real x) {\n  return x;\n}\n");
    assert_eq!(formatted("\n\nreal x;\n\n\n\nx=1; # old"), "real x;\n\nx = 1; # old\n");
    assert_eq!(formatted(" \n"), "");
    assert_eq!(format(FileId(0), "model { x = ; }", 78).unwrap_err().len(), 1);
}

#[test]
fn a_value_with_no_room_moves_to_the_next_line() {
    let text = "array[sites] vector[visits] detection = by_site_and_visit(covariates, slopes);";
    let moved =
        "array[sites] vector[visits] detection =\n    by_site_and_visit(covariates, slopes);\n";
    assert_eq!(format(FileId(0), text, 60).unwrap(), moved);
}

#[test]
fn a_long_sum_fills_its_lines() {
    let text = formatted(&format!("real x = {};", vec!["1.5"; 20_000].join("+")));
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines[..lines.len() - 1].iter().all(|line| (72..=78).contains(&line.len())));
}

fn tokens(text: &str) -> Vec<(SyntaxKind, String)> {
    let visible = tokenize(text).filter(|(kind, _)| *kind != SyntaxKind::Whitespace);
    visible.map(|(kind, range)| (kind, text[range].split_whitespace().collect())).collect()
}

#[test]
fn tokens_are_kept_and_a_second_pass_changes_nothing() {
    let noise = [
        " ",
        "\n",
        "\n\n\n",
        "\t",
        " /* é */ ",
        "\n/* a */",
        " /* a\n  b */",
        " /* a\n * b\n*/\n",
        " // a \n",
        "\n\n// a\n",
        "\n#include  a.stan\n",
    ];
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..200 {
        let (density, width) = (rng.random_range(0.0..0.3), rng.random_range(20..100));
        let mut text = String::new();
        for (kind, range) in tokenize(STYLED) {
            text += &STYLED[range];
            // Nothing can split `<-` or the name of a block, or go on a comment's line.
            let is_whole = !matches!(kind, SyntaxKind::Less | SyntaxKind::LineComment)
                && !text.trim_end().ends_with("generated")
                && !text.trim_end().ends_with("transformed");
            if is_whole && rng.random_bool(density) {
                text += noise.choose(&mut rng).unwrap();
            }
        }
        let once =
            format(FileId(0), &text, width).unwrap_or_else(|found| panic!("{text}{found:?}"));
        assert_eq!(tokens(&once), tokens(&text));
        assert_eq!(format(FileId(0), &once, width).unwrap(), once, "from {text}");
        for edit in edits(FileId(0), &text, &once).iter().rev() {
            text.replace_range(std::ops::Range::<usize>::from(edit.span.range), &edit.text);
        }
        assert_eq!(text, once);
    }
}
