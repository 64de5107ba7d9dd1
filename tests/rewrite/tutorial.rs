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
fn its_commands_give_the_results_that_it_states() {
    let page = std::fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let (program, data) = (blocks(&page, "stan")[0], blocks(&page, "json")[0]);
    let mut deep = program.to_owned();
    for change in Vec::from_iter(blocks(&page, "diff")[0].lines()).chunks(2) {
        let (old, new) = (&change[0][1..], &change[1][1..]);
        let kept = if change[0].starts_with('-') { "" } else { old };
        deep = deep.replace(old, &format!("{kept}\n{new}"));
    }
    let folder =
        Folder::with(&[("ponds.stan", program), ("deep.stan", &deep), ("ponds.data.json", data)]);
    let commands: Vec<Vec<&str>> =
        blocks(&page, "sh").iter().map(|line| line.split_whitespace().skip(1).collect()).collect();
    let [prior, run, assess, compare, calibrate, marginalize] = &commands[..] else {
        panic!("{commands:?}")
    };

    let (_, report) = folder.json(prior);
    let sightings =
        report["summary"].as_array().unwrap().iter().find(|row| row["name"] == "mean(y_rep)");
    assert!((2.6..3.0).contains(&number(&sightings.unwrap()["q95"])), "{sightings:?}");
    assert_eq!(report["diagnostics"][0]["code"], "prior-reads-data");

    let verdict = folder.json(assess).1["assessment"]["verdict"].take();
    assert!(page.contains(verdict.as_str().unwrap().split('.').next().unwrap()), "{verdict}");

    let last = folder.json(compare).1["comparison"][1].take();
    let [difference, error] = ["elpd_diff", "se_diff"].map(|key| number(&last[key]));
    assert!(
        last["run"] == "ponds.stan" && (difference + 12.0).abs() < 1.0 && difference < -4.0 * error,
        "{last}"
    );

    let printed = String::from_utf8(folder.call(calibrate).stdout).unwrap();
    assert!(printed.contains("no miscalibration"), "{printed}");

    let [arguments @ .., ">", summed] = &marginalize[..] else { panic!("{marginalize:?}") };
    folder.write(summed, folder.call(arguments).stdout);
    assert_eq!(["deep.stan", summed].map(|model| folder.json(&["check", model]).0), [1, 0]);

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
