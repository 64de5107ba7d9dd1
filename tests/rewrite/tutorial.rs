//! The tutorial's files and commands, taken from its page.

use serde_json::Value;

use crate::support::{Folder, blocks, number, repository};

/// The posterior means of `psi`, `p`, `occupied` and `z_prob` at an empty pond, on a grid.
fn exact_means(counts: &[f64]) -> [f64; 4] {
    let found = counts.iter().filter(|&&count| count > 0.0).count() as f64;
    let (empty, sightings) = (counts.len() as f64 - found, counts.iter().sum::<f64>());
    let grid = || (0..200).map(|step| (f64::from(step) + 0.5) / 200.0);
    let (mut total, mut sums) = (0.0, [0.0; 4]);
    for (psi, p) in grid().flat_map(|psi| grid().map(move |p| (psi, p))) {
        let missed = psi * (1.0 - p).powi(4);
        let seen = psi.powf(found) * p.powf(sightings) * (1.0 - p).powf(4.0 * found - sightings);
        let (weight, hidden) =
            (seen * (missed + 1.0 - psi).powf(empty), missed / (missed + 1.0 - psi));
        total += weight;
        sums.iter_mut()
            .zip([psi, p, found + empty * hidden, hidden])
            .for_each(|(sum, value)| *sum += weight * value);
    }
    sums.map(|sum| sum / total)
}

#[test]
fn its_commands_give_the_posterior_that_it_states() {
    let page = std::fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let (programs, data) = (blocks(&page, "stan"), blocks(&page, "json")[0]);
    let folder = Folder::with(&[("ponds.stan", programs[0]), ("ponds.data.json", data)]);
    let commands: Vec<Vec<&str>> =
        blocks(&page, "sh").iter().map(|line| line.split_whitespace().skip(1).collect()).collect();
    let [run, check, marginalize] = &commands[..] else { panic!("{commands:?}") };

    let (status, report) = folder.json(check);
    let codes: Vec<&Value> =
        report["diagnostics"].as_array().unwrap().iter().map(|found| &found["code"]).collect();
    assert!(status == 1 && codes == ["integer-parameter"], "{report}");

    let [arguments @ .., ">", _] = &marginalize[..] else { panic!("{marginalize:?}") };
    let rewritten = String::from_utf8(folder.call(arguments).stdout).unwrap();
    assert!(programs[1].lines().all(|line| rewritten.contains(line.trim())), "{rewritten}");

    let (status, report) = folder.json(run);
    assert_eq!(status, 0, "{report}");
    let counts = serde_json::from_str::<Value>(data).unwrap()["y"].take();
    let exact = exact_means(&counts.as_array().unwrap().iter().map(number).collect::<Vec<_>>());
    for (name, exact) in ["psi", "p", "occupied", "z_prob[1]"].into_iter().zip(exact) {
        let row =
            report["summary"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
        assert!(
            (number(&row["mean"]) - exact).abs() < 5.0 * number(&row["mcse"]),
            "{row}, not {exact}"
        );
        let stated =
            page.split(&format!("| `{name}` | ")).nth(1).unwrap().split(' ').next().unwrap();
        assert_eq!(stated, format!("{exact:.*}", if exact > 1.0 { 0 } else { 2 }));
    }
}
