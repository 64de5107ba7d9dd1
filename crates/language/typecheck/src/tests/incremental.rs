//! Files, buffers and what an edit recomputes.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::random;
use crate::{Database, Files, Options, absolute};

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

#[derive(Default)]
struct Buffers(Mutex<FxHashMap<PathBuf, Arc<str>>>);

impl Files for Buffers {
    fn text(&self, path: &Path) -> io::Result<Arc<str>> {
        self.0.lock().unwrap().text(path)
    }
}

impl Buffers {
    fn open(sources: impl IntoIterator<Item = (PathBuf, Arc<str>)>) -> (Arc<Buffers>, Database) {
        let buffers = Arc::new(Buffers::default());
        let mut database = Database::new(buffers.clone());
        sources.into_iter().for_each(|(path, text)| buffers.edit(&mut database, &path, text));
        (buffers, database)
    }

    fn edit(&self, database: &mut Database, path: &Path, text: Arc<str>) {
        self.0.lock().unwrap().insert(absolute(path), text);
        database.reload(&absolute(path));
    }
}

#[test]
fn editing_one_program_recomputes_nothing_of_another() {
    let (buffers, mut database) = Buffers::open(sources(&[MAIN.into(), PART.into()]));
    let check =
        |database: &Database| database.check("main.stan".as_ref(), &Options::default()).unwrap();
    let first = check(&database);
    assert!(!first.has_errors(), "{:?}", first.diagnostics);
    for text in ["model { }", "data { }"] {
        buffers.edit(&mut database, "other.stan".as_ref(), text.into());
        database.check("other.stan".as_ref(), &Options::default()).unwrap();
    }
    buffers.edit(&mut database, "./part.stan".as_ref(), PART.into());
    assert!(Arc::ptr_eq(&first, &check(&database)));
    buffers.edit(&mut database, "part.stan".as_ref(), "".into());
    assert!(check(&database).has_errors());
}

#[test]
fn incremental_results_equal_fresh_ones() {
    let mut below = random(7);
    let original = [MAIN.to_owned(), PART.to_owned()];
    let mut texts = original.clone();
    let (buffers, mut database) = Buffers::open(sources(&texts));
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
        buffers.edit(&mut database, &path, text);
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
    let (mut below, (buffers, mut database), mut reusable) = (random(11), Buffers::open([]), 0);
    for _ in 0..150 {
        let mut edited = tokens.clone();
        edited[below(tokens.len())] = ["1", "2.5", "v", "N", " ", "-"][below(6)];
        for text in [program.clone(), edited.concat()] {
            buffers.edit(&mut database, "test.stan".as_ref(), text.as_str().into());
            let checked = database.check("test.stan".as_ref(), &Options::default()).unwrap();
            database.free_replaced();
            // Another thread remembers nothing of the built-ins.
            assert_eq!(checked, std::thread::spawn(move || super::check(&text)).join().unwrap());
            reusable += usize::from(checked.parse.is_reusable());
        }
    }
    assert!(reusable > 170, "only {reusable} were reusable");
}
