//! Fragments, and includes that are missing.

use stan_project::{Options, Workspace};

use super::assert_finds;
use crate::support::Folder;

#[test]
fn a_named_fragment_is_checked_as_part_of_its_includer() {
    let folder = Folder::with(&[
        ("main.stan", "data { int N; }\ngenerated quantities {\n#include parts/outer.stan\n}"),
        ("other/main.stan", "#include half.stan"),
        ("other/half.stan", "model { absent ~ std_normal(); }"),
        ("parts/outer.stan", "#include parts/half.stan"),
        ("parts/half.stan", "real half = N / 2;"),
        ("parts/alone.stan", "real half;"),
    ]);
    assert_finds(&folder, &["parts/half.stan"], 0, &["parts/half.stan:1 warning integer-division"]);
    assert_finds(&folder, &["parts/alone.stan"], 1, &["parts/alone.stan:1 error block-structure"]);
    let inside = folder.command(&["check", "half.stan"]).current_dir(folder.path("parts")).output();
    assert!(inside.unwrap().status.success());
}

#[test]
fn fixing_a_fragment_leaves_its_includer_alone() {
    let main = "model {\nreal a; a <- 1;\n#include part.stan\n}";
    let folder = Folder::with(&[("main.stan", main), ("part.stan", "target += fabs(a);")]);
    folder.call(&["check", "--fix", "part.stan"]);
    let read = |name| std::fs::read_to_string(folder.path(name)).unwrap();
    assert_eq!([read("main.stan"), read("part.stan")], [main, "target += abs(a);"]);
}

#[test]
fn nothing_follows_from_a_missing_include() {
    for program in [
        "functions {\n#include absent\n} generated quantities { real a = exp(1, 2); }",
        "functions { real f() {\n#include absent\n} }",
        "\n#include absent\nreal a; real b; } model { }",
        "model { for (n in 1:2) {\n#include absent\n}",
        "model { if (1)\n#include absent\n}",
        "model { target += 1 +\n#include absent\n; }",
    ] {
        let folder = Folder::with(&[("m.stan", program)]);
        assert_finds(&folder, &[], 1, &["m.stan:2 error include-not-found"]);
        let help = &folder.json(&["check"]).1["diagnostics"][0]["help"];
        assert!(help.as_str().unwrap().contains("--include-path"));
    }
    let folder = Folder::with(&[("m.stan", "#include absent\nmodel { int n = 1.5; }")]);
    let both = ["m.stan:1 error include-not-found", "m.stan:2 error type-mismatch"];
    assert_finds(&folder, &[], 1, &both);
}

#[test]
fn includes_follow_the_disk_and_the_buffers() {
    let folder = Folder::with(&[]);
    folder.write("main.stan", b"model { // caf\xe9\n#include </x.stan>\n}");
    let include_paths = vec![folder.path("library")];
    let mut workspace = Workspace::new(Options { include_paths, ..Options::default() });
    let found = |workspace: &mut Workspace| {
        let analysis = workspace.analyse(&folder.path("main.stan")).unwrap();
        let target = analysis.front.parse.includes[0].target?;
        Some(analysis.sources.get(target)?.text.to_string())
    };
    assert_eq!(found(&mut workspace), None);
    for (name, text) in [("library/x.stan", "real a;"), ("x.stan", "real b;"), ("x.stan", "int c;")]
    {
        folder.write(name, text);
        assert_eq!(workspace.refresh(), [folder.path(name)]);
        assert_eq!(found(&mut workspace).as_deref(), Some(text));
    }
    let saved = std::fs::File::options().write(true).open(folder.path("x.stan"));
    saved.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(workspace.refresh().is_empty());

    workspace.set_buffer(&folder.path("library/../x.stan"), Some("int d;".into()));
    std::fs::remove_file(folder.path("x.stan")).unwrap();
    assert!(workspace.refresh().is_empty());
    assert_eq!(found(&mut workspace).as_deref(), Some("int d;"));
    workspace.set_buffer(&folder.path("x.stan"), None);
    assert_eq!(found(&mut workspace).as_deref(), Some("real a;"));
    assert!(workspace.analyse(&folder.path("absent.stan")).is_err());
}

#[test]
fn a_fragment_may_declare_what_only_another_program_uses() {
    let folder = Folder::with(&[
        ("a.stan", "data {\n#include shared.stan\nint own; }"),
        ("b.stan", "data {\n#include shared.stan\n} generated quantities { int m = n; }"),
        ("shared.stan", "int n;"),
    ]);
    assert_finds(&folder, &[], 0, &["a.stan:3 hint unused-variable"]);
}
