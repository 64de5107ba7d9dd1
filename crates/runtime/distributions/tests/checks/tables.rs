//! Tails and large arguments, against the high-precision table that `tables.py` writes.

use crate::support::{differentiate, parse, run};

#[test]
fn values_and_gradients_are_those_of_the_definitions() {
    let mut failures = Vec::new();
    for line in include_str!("tables.txt").lines() {
        let (text, answers) = line.split_once(" => ").unwrap();
        let answers: Vec<f64> = answers.split(' ').map(|word| word.parse().unwrap()).collect();
        let (recorded, gradient) = differentiate(text, false);
        for value in [recorded, run(text).unwrap().as_real().value()] {
            if !((value - answers[0]).abs() <= 1e-11 * answers[0].abs()) {
                failures.push(format!("{text} is {value:e}, not {:e}", answers[0]));
            }
        }
        let mut reals = Vec::new();
        parse(text).1.iter().for_each(|argument| argument.append_reals(&mut reals));
        assert_eq!(gradient.len() + 1, answers.len());
        for (i, (got, want)) in gradient.iter().zip(&answers[1..]).enumerate() {
            // A slope may be too small to move the value by more than rounding.
            let rounding = 1e-13 * answers[0].abs() / reals[i].value().abs().max(1.0);
            if !((got - want).abs() <= 1e-9 * want.abs() + rounding) {
                failures.push(format!("{text} has slope {i} of {got:e}, not {want:e}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
