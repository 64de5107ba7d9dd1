//! Writing the folder, and compiling with it.

use super::*;

#[test]
fn a_folder_that_holds_something_else_is_left_alone() {
    let folder = Folder::with(&[("real/makefile", "CMDSTAN_VERSION := 2.39.0\n")]);
    assert_eq!(folder.call(&["cmdstan", "real"]).status.code(), Some(2));
    assert_eq!(folder.path("real").read_dir().unwrap().count(), 1);

    let installed = Installed::with(&[]);
    installed.0.write("cmdstan/make/local", "STAN_THREADS=true\n");
    assert!(succeeded(installed.0.call(&["cmdstan", "cmdstan"])).contains("set_cmdstan_path("));
    assert_eq!(installed.read("cmdstan/make/local"), "STAN_THREADS=true\n");
}

#[test]
fn an_executable_keeps_its_includes_and_reads_no_settings() {
    let program = "generated quantities {\n#include part.stan\n}";
    let installed = Installed::with(&[("model.stan", program), ("parts/part.stan", "int n = 7;")]);
    succeeded(installed.make("STANCFLAGS+=--include-paths=parts STAN_THREADS=TRUE model"));
    for name in ["model.stan", "part.stan", "parts/part.stan", "stan-ls.toml", "model.data.json"] {
        installed.0.write(name, "changed");
    }
    installed.run("model sample num_samples=2 algorithm=fixed_param");
    assert_eq!(installed.column("output.csv", "n"), [7.0, 7.0]);
    assert!(installed.run("model info").contains("STAN_THREADS=true"));
}

#[test]
fn what_cannot_be_compiled_leaves_no_executable() {
    let installed = Installed::with(&[("model.stan", PAIR), ("wrong.stan", "model { x = 1; }")]);
    for (words, reason) in [("wrong", "`x`"), ("USER_HEADER=a.hpp model", "external C++")] {
        let output = installed.make(words);
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(reason)
        );
    }
    assert!(!installed.0.path("model").exists() && !installed.0.path("wrong").exists());
}

#[cfg(unix)]
#[test]
fn gnu_make_passes_on_goals_and_flags_as_text() {
    let name = "it's $(touch oops) `touch oops`";
    let installed = Installed::with(&[(&format!("{name}.stan"), PAIR)]);
    installed.0.write("cmdstan/make/local", "STANCFLAGS += --O1\n");
    let make = |arguments: &[&str]| {
        let mut make = Command::new("make");
        succeeded(make.args(arguments).current_dir(installed.0.path("cmdstan")).output().unwrap())
    };
    assert_eq!(make(&["-s", "print-STANCFLAGS"]), "STANCFLAGS = --O1\n");
    make(&[installed.0.path(name).to_str().unwrap(), "STANCFLAGS += --name='chosen_model'"]);
    assert!(installed.read(name).contains("chosen_model"));
    assert!(!installed.0.path("cmdstan/oops").exists());
}

#[cfg(unix)]
#[test]
fn executables_outlive_the_binary_that_wrote_them_and_work_as_on_windows() {
    let installed = Installed::with(&[("model.stan", PAIR)]);
    installed.run("cmdstan/bin/stan-ls cmdstan second");
    installed.run("second/make/make model");
    std::fs::rename(installed.0.path("cmdstan/bin/stan-ls"), installed.0.path("joined")).unwrap();
    assert!(installed.run("model info").contains("stan_version_major = 2"));

    // There the binary itself stands before the role. A child appends, so that no thread of ours
    // holds the file open for writing.
    let mut shell = Command::new("sh");
    shell.args(["-c", "cat model >> joined"]).current_dir(installed.0.path(""));
    succeeded(shell.output().unwrap());
    installed.run("joined sample num_warmup=20 num_samples=3");
    assert_eq!(installed.column("output.csv", "x.1").len(), 3);
}
