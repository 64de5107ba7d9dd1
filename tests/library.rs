//! The library, held to closed forms.

use stan_ls::{Data, Datum, Error, Loader, Model, RunOptions, Terms};

use crate::support::{Folder, agrees};

fn load(program: &str, data: Data) -> Model {
    Loader::from_source(program).data(data).load().unwrap()
}

fn message(outcome: Result<impl Sized, Error>) -> String {
    outcome.err().expect("an error").to_string()
}

#[test]
fn the_jacobian_and_the_constants_can_each_be_left_out() {
    let program = "functions { real cube_jacobian(real x) { jacobian += log(3 * x^2); return x^3; } }
        parameters { real<lower=0> rate; real free; }
        transformed parameters { real cubed = cube_jacobian(free); real up = lower_bound_jacobian(free, 1); }
        model { rate ~ exponential(2); 3 ~ poisson(rate); }";
    let model = load(program, Data::new());
    let (u, free) = (0.4f64, 1.5f64);
    for (jacobian, constants) in [(true, true), (true, false), (false, true), (false, false)] {
        let (mut wanted, mut slopes) = (3.0 * u - 3.0 * u.exp(), [3.0 - 3.0 * u.exp(), 0.0]);
        if jacobian {
            wanted += u + (3.0 * free * free).ln() + free;
            slopes = [slopes[0] + 1.0, 2.0 / free + 1.0];
        }
        if constants {
            wanted += 2f64.ln() - 6f64.ln();
        }
        let (mut density, mut gradient) =
            (model.density(Terms { jacobian, constants }).unwrap(), [0.0; 2]);
        let got = density.gradient(&[u, free], &mut gradient).unwrap();
        assert!(agrees(got, wanted, 1e-12), "{jacobian} {constants}: {got}, not {wanted}");
        assert!(gradient.iter().zip(slopes).all(|(&got, wanted)| agrees(got, wanted, 1e-12)));
    }
}

#[test]
fn constraining_and_unconstraining_follow_the_columns() {
    let program = "parameters { array[2] vector<lower=0>[2] a; ordered[2] b; } model {}
        generated quantities { real total = sum(b); }";
    let model = load(program, Data::new());
    assert_eq!(model.columns(), ["a[1,1]", "a[2,1]", "a[1,2]", "a[2,2]", "b[1]", "b[2]", "total"]);
    let columns = [1.0, 2.0, 3.0, 4.0, -1.0, 1.0];
    let point = model.unconstrain(&columns).unwrap();
    let wanted = [0.0, 3f64.ln(), 2f64.ln(), 4f64.ln(), -1.0, 2f64.ln()];
    let alike = |got: &[f64], wanted: &[f64]| {
        got.len() == wanted.len() && got.iter().zip(wanted).all(|(&x, &y)| agrees(x, y, 1e-14))
    };
    assert!(alike(&point, &wanted), "{point:?}");
    assert!(alike(&model.constrain(&point).unwrap(), &columns));
    assert!(message(model.unconstrain(&[1.0, -2.0, 3.0, 4.0, 0.0, 1.0])).contains("`a[2"));
    assert!(message(model.constrain(&[0.0])).contains("6 unconstrained coordinates"));
}

#[test]
fn data_from_memory_is_held_to_its_declarations() {
    let program = "data { int N; matrix[N, 3] X; array[1] tuple(int, real) pairs; }
        generated quantities { real corner = X[1, 3]; real second = pairs[1].2; }";
    let data = Data::new()
        .with("N", 2)
        .with("X", [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
        .with("pairs", [Datum::Tuple(vec![7.into(), 0.5.into()])]);
    let model = load(program, data.clone());
    assert_eq!(model.density(Terms::default()).unwrap().draw(&[]).unwrap(), [3.0, 0.5]);

    let refusal = |data| message(Loader::from_source(program).data(data).load());
    assert!(refusal(data.clone().with("N", 2.5)).contains("`N` is 2.5 in the data"));
    assert!(refusal(data.clone().with("N", 3)).contains("3 × 3"));
    assert!(refusal(data.with("X", vec![vec![1, 2, 3], vec![4]])).contains("not all alike"));
    assert!(refusal(Data::new()).contains("no value for `N`"));
}

#[test]
fn a_thread_with_little_stack_can_load_evaluate_and_sample_a_deep_program() {
    let program = format!(
        "functions {{ real down(real x, int n) {{ return n == 0 ? x : down(x, n - 1); }} }}
         parameters {{ real x; }}
         model {{ x ~ normal({}1, 1); }}
         generated quantities {{ real same = down(x, 2000); }}",
        "0 + ".repeat(3000)
    );
    let work = move || {
        let model = load(&program, Data::new());
        let mut gradient = [0.0];
        let mut density = model.uncompiled_density().unwrap();
        density.gradient(&[3.0], &mut gradient).unwrap();
        assert_eq!((gradient, density.draw(&[3.0]).unwrap()), ([-2.0], vec![3.0, 3.0]));
        let options = RunOptions { draws: Some(10), seed: Some(1), ..RunOptions::default() };
        assert_eq!(model.sample(options).unwrap().fit.draws.count(), 40);
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_model_can_be_shared_between_threads() {
    let model = load("parameters { real x; } model { x ~ normal(0, 1); }", Data::new());
    let at = |x| model.density(Terms::default()).unwrap().gradient(&[x], &mut [0.0]).unwrap();
    let heights = std::thread::scope(|scope| {
        [1.0, 2.0].map(|x| scope.spawn(move || at(x))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(heights, [-0.5, -2.0]);
}

#[test]
fn every_interface_holds_an_option_to_the_same_limits() {
    const PROGRAM: &str = "parameters { real x; } model { x ~ normal(0, 1); }";
    const REFUSAL: &str = "`chains` must be a whole number from 1 to 1024";
    let options = RunOptions { chains: Some(5000), ..RunOptions::default() };
    assert_eq!(message(load(PROGRAM, Data::new()).sample(options)), REFUSAL);

    let settings = "[run]\ndraws = 10\nchains = 5000\n";
    let folder = Folder::with(&[("m.stan", PROGRAM), ("stan-ls.toml", settings)]);
    let (status, report) = folder.json(&["check", "m.stan"]);
    let error = &report["diagnostics"][0];
    assert_eq!((status, &error["message"]), (1, &REFUSAL.into()));
    assert_eq!((&error["file"], &error["line"]), (&"stan-ls.toml".into(), &3.into()));
}
