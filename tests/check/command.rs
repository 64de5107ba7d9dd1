//! Which files are checked, and how the result is given.

use super::{TRUNCATES, assert_finds};
use crate::support::Folder;

#[test]
fn folders_are_walked_without_ignored_files() {
    let folder = Folder::with(&[
        (".gitignore", "build/\n"),
        ("b.stan", TRUNCATES),
        ("a/deep.stan", TRUNCATES),
        ("build/old.stan", TRUNCATES),
        ("notes.txt", "not Stan"),
    ]);
    let both = ["a/deep.stan:1 warning integer-division", "b.stan:1 warning integer-division"];
    assert_finds(&folder, &[], 0, &both);
    assert_finds(&folder, &["a", "b.stan", "./b.stan"], 0, &both);
    assert_finds(&folder, &["build/old.stan"], 0, &["build/old.stan:1 warning integer-division"]);
}

#[test]
fn a_fragment_is_checked_once_and_only_through_its_includers() {
    let program = "generated quantities {\n#include parts/half.stan\n}";
    let folder = Folder::with(&[
        ("a.stan", program),
        ("b.stan", program),
        ("parts/half.stan", "real half = 1 / 2;"),
    ]);
    assert_finds(&folder, &[], 0, &["parts/half.stan:1 warning integer-division"]);
}

#[test]
fn files_that_include_each_other_are_still_checked() {
    let folder = Folder::with(&[("a.stan", "#include b.stan\n"), ("b.stan", "#include a.stan\n")]);
    assert_eq!(super::findings(&folder, &[]).0, 1);
}

#[test]
fn what_cannot_be_read_or_understood_is_a_wrong_call() {
    let folder = Folder::with(&[("m.stan", TRUNCATES)]);
    for (arguments, said) in [
        (&["check", "absent.stan"][..], "cannot read absent.stan"),
        (&["check", "m.stan", "--data", "absent.json"], "cannot read absent.json"),
        (&["check", "--allow", "integer-divison"], "did you mean `integer-division`"),
    ] {
        let output = folder.call(arguments);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(said), "{output:?}");
    }
}

#[test]
fn each_format_carries_the_finding() {
    let folder = Folder::with(&[("m.stan", TRUNCATES)]);
    let printed =
        |format| String::from_utf8(folder.call(&["check", "--format", format]).stdout).unwrap();
    let human = printed("human");
    assert!(
        human.contains("m.stan:1:36") && human.ends_with("Checked 1 program: 1 warning.\n"),
        "{human}"
    );
    assert!(!human.contains('\x1b'));
    assert!(printed("github").starts_with("::warning file=m.stan,line=1,endLine=1,col=36,"));
    let log: serde_json::Value = serde_json::from_str(&printed("sarif")).unwrap();
    assert_eq!(
        log["runs"][0]["results"][0]["ruleId"],
        log["runs"][0]["tool"]["driver"]["rules"][0]["id"]
    );
    assert_eq!(log["runs"][0]["results"][0]["level"], "warning");
}

#[test]
fn a_program_with_type_errors_gets_no_lints() {
    let folder =
        Folder::with(&[("m.stan", "parameters { real unused; } model { target += absent; }")]);
    let (status, found) = super::findings(&folder, &[]);
    assert_eq!((status, found.len()), (1, 1), "{found:?}");
}

#[test]
fn the_examples_have_no_findings() {
    let examples = crate::support::repository("examples");
    assert_finds(&Folder::with(&[]), &[examples.to_str().unwrap()], 0, &[]);
}
