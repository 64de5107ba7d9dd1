//! Marginalised programs against the enumeration of all their states.

use std::collections::HashMap;

use serde_json::Value;

use super::enumeration::{Conditional, density, nested};
use super::{log_density, marginalize, point, with_data};
use crate::support::number;

const STEP: f64 = 1e-5;
const DRAWS: usize = 60;

/// One element of an integer parameter.
struct Element<'a> {
    name: &'a str,
    indices: Vec<usize>,
    values: Vec<i64>,
}

impl Element<'_> {
    fn column(&self, suffix: &str, last: Option<usize>) -> String {
        let indices: Vec<String> = self.indices.iter().chain(&last).map(usize::to_string).collect();
        let brackets =
            if indices.is_empty() { String::new() } else { format!("[{}]", indices.join(",")) };
        format!("{}{suffix}{brackets}", self.name)
    }
}

fn combinations<T: Clone>(choices: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    choices.into_iter().fold(vec![Vec::new()], |heads, next| {
        heads
            .iter()
            .flat_map(|head| {
                next.iter().map(|last| [&head[..], std::slice::from_ref(last)].concat())
            })
            .collect()
    })
}

/// Each case starts with `== title | name least greatest ...`.
fn check_all(cases: &str) {
    for case in cases.strip_prefix("== ").unwrap().split("\n== ") {
        let (heading, program) = case.split_once('\n').unwrap();
        let ranges: Vec<&str> = heading.split_once('|').unwrap().1.split_whitespace().collect();
        println!("{heading}");
        check(&format!("{program}\n"), &ranges);
    }
}

/// Gives the enumerated log density at some point, and the values of the rewritten program there.
fn check(program: &str, ranges: &[&str]) -> (f64, Value) {
    let conditional = Conditional::new(program);
    let mut elements = Vec::new();
    for range in ranges.chunks(3) {
        let values: Vec<i64> = (range[1].parse().unwrap()..=range[2].parse().unwrap()).collect();
        for indices in
            combinations(conditional.shape(range[0]).into_iter().map(|size| (1..=size).collect()))
        {
            elements.push(Element { name: range[0], indices, values: values.clone() });
        }
    }
    let mut models = Vec::new();
    for state in combinations(elements.iter().map(|element| element.values.clone())) {
        let integer = |name| {
            let own = elements.iter().zip(&state).filter(|(element, _)| element.name == name);
            (
                name,
                nested(&own.map(|(_, value)| *value).collect::<Vec<_>>(), &conditional.shape(name)),
            )
        };
        let integers: Vec<(&str, Value)> = ranges.iter().step_by(3).copied().map(integer).collect();
        models.extend(conditional.model(&integers).map(|model| (state, model)));
    }
    let total = |at: &[f64]| models.iter().map(|(_, model)| density(model, at)).sum::<f64>();
    let [here, there, direction] = [0, 1, 2].map(|seed| point(models[0].1.dimension(), seed));

    let rewritten =
        marginalize(&with_data(program, "")).unwrap_or_else(|refusal| panic!("{refusal}"));
    let answers =
        log_density(&rewritten, &[vec![there.clone()], vec![here.clone(); DRAWS]].concat());
    let as_it_is = log_density(&with_data(program, ""), std::slice::from_ref(&there));
    let close = |what: &str, got: f64, wanted: f64, tolerance: f64| {
        assert!((got - wanted).abs() < tolerance, "{what} is {got}, not {wanted}, in\n{rewritten}");
    };
    // A run takes short cuts that the printed program cannot.
    let numbers = |answer: &Value| -> Vec<f64> {
        let (slopes, values) = (answer["gradient"].as_array(), answer["values"].as_object());
        let all = slopes.unwrap().iter().chain(values.unwrap().values());
        all.chain([&answer["log_density"]]).map(number).collect()
    };
    let (own, printed) = (numbers(&as_it_is[0]), numbers(&answers[0]));
    assert_eq!(own.len(), printed.len(), "{program}");
    own.into_iter().zip(printed).for_each(|(own, printed)| close("a run's", own, printed, 1e-11));
    let rise = number(&answers[0]["log_density"]) - number(&answers[1]["log_density"]);
    close("the change in log density", rise, (total(&there) / total(&here)).ln(), 1e-9);

    let along = |step: f64| {
        total(&here.iter().zip(&direction).map(|(x, d)| x + step * d).collect::<Vec<_>>()).ln()
    };
    let slope = direction
        .iter()
        .enumerate()
        .map(|(axis, d)| d * number(&answers[1]["gradient"][axis]))
        .sum();
    close("the slope", slope, (along(STEP) - along(-STEP)) / (2.0 * STEP), 1e-5);

    let sum = total(&here);
    let posterior: HashMap<&[i64], f64> =
        models.iter().map(|(state, model)| (&state[..], density(model, &here) / sum)).collect();
    let drawn = |answer: &Value| {
        elements
            .iter()
            .map(|element| number(&answer["values"][element.column("", None)]) as i64)
            .collect()
    };
    let draws: Vec<Vec<i64>> = answers[1..].iter().map(drawn).collect();
    assert!(
        draws.iter().all(|draw| posterior[&draw[..]] > 0.0),
        "an impossible draw from\n{rewritten}"
    );
    for (position, element) in elements.iter().enumerate() {
        let is_binary = answers[1]["values"].get(element.column("_prob", None)).is_some();
        for (place, &value) in element.values.iter().enumerate().skip(usize::from(is_binary)) {
            let wanted: f64 = posterior
                .iter()
                .filter(|(state, _)| state[position] == value)
                .map(|(_, chance)| chance)
                .sum();
            let column = element.column("_prob", (!is_binary).then_some(place + 1));
            close(&column, number(&answers[1]["values"][&column]), wanted, 1e-9);
            let share =
                draws.iter().filter(|draw| draw[position] == value).count() as f64 / DRAWS as f64;
            close("the share of draws", share, wanted, 2.0 / (DRAWS as f64).sqrt());
        }
    }
    (sum.ln(), answers[1]["values"].clone())
}

#[test]
fn a_scalar_is_summed_out() {
    check_all(include_str!("models/scalars.txt"));
}

#[test]
fn independent_elements_are_summed_out() {
    check_all(include_str!("models/elements.txt"));
}

#[test]
fn chains_are_summed_out() {
    check_all(include_str!("models/chains.txt"));
}

#[test]
fn networks_are_summed_out() {
    check_all(include_str!("models/networks.txt"));
}

#[test]
fn models_that_are_written_node_by_node_are_summed_out() {
    check_all(include_str!("models/graphs.txt"));
}

fn case(cases: &str, title: &str) -> String {
    let (_, rest) = cases.split_once(&format!("== {title} |")).unwrap();
    with_data(rest.split_once('\n').unwrap().1.split("\n== ").next().unwrap(), "") + "\n"
}

#[test]
fn each_unit_has_its_log_likelihood() {
    // At 0 every probability is a half.
    let sites = marginalize(&case(include_str!("models/elements.txt"), "occupancy")).unwrap();
    let animals =
        marginalize(&case(include_str!("models/chains.txt"), "survival as BUGS writes it"))
            .unwrap();
    let never_again = 0.5 + 0.25 * (0.5 + 0.25);
    for (program, dimension, wanted) in
        [(sites, 2, [0.5 + 0.5 / 8.0, 0.5 * 3.0 / 8.0]), (animals, 3, [never_again, 0.25])]
    {
        let values = &log_density(&program, &[vec![0.0; dimension]])[0]["values"];
        for (unit, wanted) in ["log_lik[1]", "log_lik[2]"].into_iter().zip(wanted) {
            assert!((number(&values[unit]).exp() - wanted).abs() < 1e-12, "{unit} in {program}");
        }
    }
}

#[test]
fn locals_that_hold_many_states_leave_the_units_apart() {
    for (cases, title) in [
        (include_str!("models/elements.txt"), "rows of locals, filled element by element"),
        (include_str!("models/networks.txt"), "entry only of those that were never alive"),
        (include_str!("models/graphs.txt"), "states that are copied in beside the known ones"),
        (
            include_str!("models/graphs.txt"),
            "missing values that are listed, and merged with the data",
        ),
        (include_str!("models/graphs.txt"), "missing values that are put in by a list of places"),
    ] {
        let rewritten = marginalize(&case(cases, title)).unwrap();
        assert!(rewritten.contains("array[S] real log_lik;"), "{rewritten}");
    }
}

#[test]
fn an_unused_element_adds_nothing_to_the_log_likelihood() {
    // Every term uses a state, so the log likelihoods add up to the density, but for the number of
    // times that enumeration counts each case.
    for (integers, ranges, model, times) in [
        (
            "array[S, T] int<lower=0, upper=1> z;",
            "z 0 1",
            "for (i in 1:S) {
               z[i, first[i]] ~ bernoulli(1);
               for (t in first[i] + 1:T) z[i, t] ~ bernoulli(inv_logit(a) * z[i, t - 1]);
             }",
            2.0,
        ),
        (
            "array[T, S] int<lower=0, upper=1> z;",
            "z 0 1",
            "for (i in 1:S) for (t in 2:T) z[t, i] ~ bernoulli_logit(a * (t > 2 && z[t - 1, i]));",
            4.0,
        ),
        (
            "array[T] int<lower=1, upper=K> z;",
            "z 1 3",
            "z[2] ~ categorical_logit([a, 0, 1]');",
            9.0,
        ),
        ("array[S] int<lower=least, upper=4> z;", "z 1 4", "z[1] ~ poisson_log(a);", 3.0),
        (
            "array[S] int<lower=0, upper=1> z;\n array[S] int<lower=0, upper=2> n;",
            "z 0 1 n 0 2",
            "z ~ bernoulli_logit(a); for (i in 1:S) if (seen[i]) n[i] ~ binomial(2, 0.4 * z[i]);",
            3.0,
        ),
        (
            "array[S] int<lower=0, upper=1> v;\n array[T, S] int<lower=0, upper=1> z;",
            "v 0 1 z 0 1",
            "for (i in 1:S) for (t in first[i]:T) z[t, i] ~ bernoulli_logit(a * v[i] + t);",
            2.0,
        ),
    ] {
        let program = format!("parameters {{\n real a;\n {integers}\n}}\nmodel {{ {model} }}\n");
        let (enumerated, values) = check(&program, &ranges.split(' ').collect::<Vec<_>>());
        let units =
            values.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("log_lik"));
        let total: f64 = units.map(|(_, value)| number(value)).sum();
        assert!((total - enumerated + f64::ln(times)).abs() < 1e-12, "{values} for {program}");
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_are_kept() {
    let program = case(include_str!("models/elements.txt"), "occupancy");
    let saved = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    assert_eq!(marginalize(&saved(&program)).unwrap(), saved(&marginalize(&program).unwrap()));
}

#[test]
fn other_errors_come_before_a_refusal() {
    let program = "parameters { int<lower=0> n; }\nmodel { n ~ poisson(q); }";
    let errors = marginalize(program).unwrap_err();
    assert!(errors.contains("`q`") && !errors.contains("upper bound"), "{errors}");
}

#[test]
fn a_program_without_integer_parameters_is_unchanged() {
    let program = "parameters { real x; }\nmodel { x ~ normal(0,1); }";
    assert_eq!(marginalize(program).unwrap(), program);
}

#[test]
fn definitions_that_use_one_another_twice_do_not_multiply() {
    let steps: String =
        (1..30).map(|step| format!("real a{step} = (a{0} + a{0}) / 2;", step - 1)).collect();
    let parameters = "parameters {\n  real b;\n  int<lower=0, upper=1> g;\n}";
    let model = format!("model {{ real a0 = g * b; {steps} w ~ normal(a29, 1); }}");
    check(&format!("{parameters}\n{model}\n"), &["g", "0", "1"]);
}
