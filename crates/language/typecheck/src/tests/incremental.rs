//! Files, buffers and what an edit recomputes.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use super::random;
use crate::{Database, Options};

const MAIN: &str = "functions {\n#include part.stan\n}
data { int N; array[N] tuple(real<lower=0>, int) t; real y[N]; }
parameters { vector<offset=1>[N] v; }
model {
  for (n in 1:N) if (t[n].2) y[n] ~ normal(f(v[n]), 1) T[0, ]; else v[n] ~ g(1);
  target += reduce_sum(h, y, 1) + laplace_marginal(k, (1,), 1, k, (v,)) + if_else(N, 1, fabs(2));
  matrix[2, 2] m = [[1, 2], [3, 4]]'; real a; (m[1][:], a) = (m[2], lp__); print(\"m\", m);
}";
const PART: &str = "real f(real x); real f(real x) { return -x ^ 2; }
real g_log(real y, real a) { while (y) return a; }
real h(array[] real s, int a, int b) { return sum(s); }
real k(vector u, real a) { return a; } matrix k(vector u) { return u * u'; }";

fn sources(texts: &[String; 2]) -> [(PathBuf, Arc<str>); 2] {
    [("main.stan".into(), texts[0].as_str().into()), ("part.stan".into(), texts[1].as_str().into())]
}

#[test]
fn editing_one_program_recomputes_nothing_of_another() {
    let mut database = Database::from_sources(sources(&[MAIN.into(), PART.into()]));
    let check =
        |database: &Database| database.check("main.stan".as_ref(), &Options::default()).unwrap();
    let first = check(&database);
    assert!(!first.has_errors(), "{:?}", first.diagnostics);
    for text in ["model { }", "data { }"] {
        database.set_buffer("other.stan".as_ref(), Some(text.into()));
        database.check("other.stan".as_ref(), &Options::default()).unwrap();
    }
    database.set_buffer("./part.stan".as_ref(), Some(PART.into()));
    assert!(Arc::ptr_eq(&first, &check(&database)));
    database.set_buffer("part.stan".as_ref(), Some("".into()));
    assert!(check(&database).has_errors());
}

#[test]
fn incremental_results_equal_fresh_ones() {
    let mut below = random(7);
    let original = [MAIN.to_owned(), PART.to_owned()];
    let mut texts = original.clone();
    let mut database = Database::from_sources(sources(&texts));
    for _ in 0..600 {
        let file = below(2);
        let text = &original[file];
        let mut tokens: Vec<&str> =
            stan_syntax::tokenize(text).map(|(_, range)| &text[range]).collect();
        for _ in 0..below(4) {
            let (to, from) = (below(tokens.len()), below(tokens.len()));
            tokens[to] = tokens[from];
        }
        texts[file] = tokens.concat();
        let (path, text) = sources(&texts)[file].clone();
        database.set_buffer(&path, Some(text));
        let check = |database: &Database| {
            database.check("main.stan".as_ref(), &Options::default()).unwrap()
        };
        assert_eq!(check(&database), check(&Database::from_sources(sources(&texts))));
    }
}

#[test]
fn a_program_in_one_file_is_reparsed_to_what_a_fresh_check_finds() {
    let program = MAIN.replace("#include part.stan", PART).replace("real y[N]", "array[N] real y");
    let tokens: Vec<_> =
        stan_syntax::tokenize(&program).map(|(_, range)| &program[range]).collect();
    let (mut below, mut database, mut reusable) = (random(11), Database::from_sources([]), 0);
    for _ in 0..150 {
        let mut edited = tokens.clone();
        edited[below(tokens.len())] = ["1", "2.5", "v", "N", " ", "-"][below(6)];
        for text in [program.clone(), edited.concat()] {
            database.set_buffer("test.stan".as_ref(), Some(text.as_str().into()));
            let checked = database.check("test.stan".as_ref(), &Options::default()).unwrap();
            database.free_replaced();
            // Another thread remembers nothing of the built-ins.
            assert_eq!(checked, std::thread::spawn(move || super::check(&text)).join().unwrap());
            reusable += usize::from(checked.parse.is_reusable());
        }
    }
    assert!(reusable > 170, "only {reusable} were reusable");
}

#[test]
fn includes_follow_the_disk_and_the_buffers() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("library")).unwrap();
    fs::write(path("main.stan"), b"model { // caf\xe9\n#include </x.stan>\n}").unwrap();
    let options = Options { include_paths: vec![path("library")], ..Options::default() };
    let mut database = Database::default();
    let found = |database: &Database| {
        let checked = database.check(&path("main.stan"), &options).unwrap();
        let target = checked.parse.includes[0].target?;
        Some(checked.sources.get(target)?.text.to_string())
    };
    assert_eq!(found(&database), None);
    for (name, text) in [("library/x.stan", "real a;"), ("x.stan", "real b;"), ("x.stan", "int c;")]
    {
        fs::write(path(name), text).unwrap();
        assert_eq!(database.refresh(), [path(name)]);
        assert_eq!(found(&database).as_deref(), Some(text));
    }
    database.set_buffer(&path("library/../x.stan"), Some("int d;".into()));
    fs::remove_file(path("x.stan")).unwrap();
    assert_eq!((database.refresh(), found(&database).as_deref()), (vec![], Some("int d;")));
    database.set_buffer(&path("x.stan"), None);
    assert_eq!(found(&database).as_deref(), Some("real a;"));
    assert!(database.check(&path("absent.stan"), &options).is_err());
}
