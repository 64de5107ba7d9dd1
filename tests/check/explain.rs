//! The catalogue of codes.

use std::collections::HashSet;

use crate::support::{Folder, repository};

fn explain(arguments: &[&str]) -> String {
    String::from_utf8(Folder::with(&[]).call(&[&["explain"], arguments].concat()).stdout).unwrap()
}

#[test]
fn a_code_is_explained_and_a_group_is_listed() {
    assert!(explain(&["integer-division"]).contains("`1 / 2` is 0"));
    let listing = explain(&["data"]);
    assert!(listing.contains("data-missing") && !listing.contains("integer-division"));
}

#[test]
fn each_code_has_its_own_name_and_an_explanation() {
    let mut names: HashSet<&str> = stan_diagnostics::Group::ALL.map(|group| group.name()).into();
    for code in stan_project::catalogue::codes() {
        assert!(names.insert(code.name), "`{}` is used twice", code.name);
        assert!(!code.summary.is_empty() && !code.explanation.is_empty(), "{}", code.name);
    }
}

#[test]
fn the_manual_is_up_to_date() {
    let page = std::fs::read_to_string(repository("docs/diagnostics.md")).unwrap();
    assert!(
        page.replace("\r\n", "\n") == explain(&["--markdown"]),
        "run `stan-ls explain --markdown > docs/diagnostics.md`"
    );
}
