//! What a newcomer's first calls are answered with.

use crate::support::Folder;

const MEAN: &str = "data { int N; real scale; vector[N] y; } parameters { vector[2] mu; }
model { mu ~ std_normal(); y ~ normal(mu[1], scale); }";
const DATA: &str = r#"{"N": 1, "scale": 2, "y": [0.5]}"#;

/// The exit status, and all that is printed. The arguments are separated by spaces.
fn answer(folder: &Folder, call: &str) -> (i32, String) {
    let output = folder.call(&call.split(' ').collect::<Vec<_>>());
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

#[test]
fn a_wrong_call_is_told_what_to_type() {
    let folder = Folder::with(&[("m.stan", MEAN), ("m.json", DATA)]);
    for (call, said) in [
        ("m.stan", "'stan-ls run model.stan'"),
        ("sample m.stan", "that is 'run'"),
        ("run m.stan m.json", "put '--data' before"),
        ("run m.stan --iter_sampling=10", "that is '--draws'"),
        ("run m.stan --cores 2", "that is '--threads'"),
        ("run m.stan --adapt_delta 0.9", "'--adapt-delta'"),
        ("run m.stan --chains 0", "a whole number from 1"),
        ("run m.stan --pars nu", "the variables are mu, lp__"),
    ] {
        let (status, printed) = answer(&folder, call);
        assert!(status == 2 && printed.contains(said) && !printed.contains("'-- "), "{printed}");
    }
}

#[test]
fn an_element_that_does_not_exist_loses_no_results() {
    let folder = Folder::with(&[("m.stan", MEAN), ("m.json", DATA)]);
    let (status, printed) = answer(&folder, "run m.stan --draws 50 --pars mu[3]");
    assert!(printed.contains("\nmu[1] ") && printed.ends_with("is `mu[2]`\n"), "{printed}");
    assert_eq!(status, 2);
}

#[test]
fn the_want_of_a_data_file_is_said_once() {
    let folder = Folder::with(&[("m.v2.stan", MEAN), ("points", "[[0, 0]]")]);
    for call in ["run m.v2.stan", "log-density m.v2.stan --at points"] {
        let (status, printed) = answer(&folder, call);
        assert_eq!((status, printed.matches("error[").count()), (1, 1), "{printed}");
        assert!(printed.contains("no data file") && printed.contains("`m.v2.data.json`"));
    }
    assert!(answer(&folder, "check").1.ends_with("so no data was checked.\n"));

    folder.write("m.v2.data.json", r#"{"N": 0}"#);
    assert!(answer(&folder, "run m.v2.stan").1.contains("no value for `scale`"));
    folder.write("m.v2.data.json", DATA);
    assert_eq!(answer(&folder, "check").1, "Checked 1 program: no problems.\n");
}

#[test]
fn a_folder_without_programs_is_not_called_free_of_problems() {
    let (status, printed) = answer(&Folder::with(&[]), "check");
    assert_eq!((status, printed.as_str()), (0, "Found no Stan file to check.\n"));
}

#[test]
fn fixing_every_file_in_a_folder_changes_only_stan() {
    let old = "# a comment\nparameters { real x; } model { x ~ std_normal(); }\n";
    let files = [("fit.R", "# a comment\nx <- 3\n"), ("notes.md", "# Notes\n"), ("m.txt", old)];
    let folder = Folder::with(&files);
    answer(&folder, "check --fix fit.R notes.md m.txt");
    let now = files.map(|(name, _)| std::fs::read_to_string(folder.path(name)).unwrap());
    assert_eq!(now, [files[0].1, files[1].1, &old.replace('#', "//")]);
}
