//! `stan-ls format`

use std::io::Write;
use std::process::Stdio;

use crate::support::Folder;

const UNTIDY: &str = "data{real<lower=0>x;}";
const TIDY: &str = "data {\n  real<lower=0> x;\n}\n";

fn read(folder: &Folder, name: &str) -> String {
    std::fs::read_to_string(folder.path(name)).unwrap()
}

#[test]
fn a_folder_is_formatted_in_place_and_check_only_lists() {
    let folder = Folder::with(&[("a/one.stan", UNTIDY), ("two.stan", TIDY), ("notes.txt", UNTIDY)]);
    let checked = folder.call(&["format", "--check"]);
    let listed = format!("a{}one.stan\n", std::path::MAIN_SEPARATOR);
    assert_eq!((checked.status.code(), &checked.stdout[..]), (Some(1), listed.as_bytes()));
    assert_eq!(read(&folder, "a/one.stan"), UNTIDY);

    assert!(folder.call(&["format"]).status.success());
    assert_eq!([read(&folder, "a/one.stan"), read(&folder, "notes.txt")], [TIDY, UNTIDY]);
    assert!(folder.call(&["format", "--check"]).status.success());
}

#[test]
fn a_dash_filters_standard_input() {
    let folder = Folder::with(&[]);
    let mut command = folder.command(&["format", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(UNTIDY.as_bytes()).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, TIDY.as_bytes());
}

#[test]
fn the_width_comes_from_the_option_and_then_from_the_settings() {
    let call = "real total = fma(first, second, third);\n";
    let folder = Folder::with(&[("a.stan", call), ("stan-ls.toml", "[format]\nline-width = 32")]);
    folder.call(&["format"]);
    assert_eq!(read(&folder, "a.stan"), call.replace(" third", "\n                 third"));
    folder.call(&["format", "--line-width", "40"]);
    assert_eq!(read(&folder, "a.stan"), call);
}

#[test]
fn a_file_with_a_syntax_error_is_left_alone_and_the_others_are_formatted() {
    let broken = "data{real x}";
    let folder = Folder::with(&[("a.stan", broken), ("b.stan", UNTIDY)]);
    let output = folder.call(&["format"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("a.stan:1:"));
    assert_eq!([read(&folder, "a.stan"), read(&folder, "b.stan")], [broken, TIDY]);
}

#[test]
fn bytes_that_are_not_utf8_are_never_damaged() {
    let latin1 = b"// Gr\xf6\xdfe\ndata{real x;}";
    let folder = Folder::with(&[("b.stan", UNTIDY)]);
    folder.write("a.stan", latin1);
    let output = folder.call(&["format"]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("a.stan: it is not UTF-8"));
    assert_eq!(std::fs::read(folder.path("a.stan")).unwrap(), latin1);
    assert_eq!(read(&folder, "b.stan"), TIDY);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept_and_a_read_only_file_is_refused() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("real.stan", UNTIDY), ("locked.stan", UNTIDY)]);
    for (name, mode) in [("real.stan", 0o640), ("locked.stan", 0o444)] {
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }
    symlink("real.stan", folder.path("link.stan")).unwrap();
    let output = folder.call(&["format", "locked.stan", "link.stan"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains("locked.stan: it is read-only"));
    assert_eq!([read(&folder, "real.stan"), read(&folder, "locked.stan")], [TIDY, UNTIDY]);
    assert!(folder.path("link.stan").is_symlink());
    assert_eq!(folder.path("real.stan").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
