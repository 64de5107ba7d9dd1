//! Habits from other languages and tools, which get one error that names them.

use crate::support::Folder;

#[track_caller]
fn assert_one_error(folder: &Folder, said: &str) {
    let (_, report) = folder.json(&["check", "m.stan"]);
    let [only] = &report["diagnostics"].as_array().unwrap()[..] else { panic!("{report}") };
    assert!(only["message"].as_str().unwrap().contains(said), "{only}");
}

#[test]
fn named_arguments_and_elif_are_named() {
    for (statement, said) in [
        ("1 ~ normal(mean = 0, sd = 1);", "by position"),
        ("target += normal_lpdf(1 | mu = 0, 1);", "by position"),
        ("if (1) { } elif (2) { } else { }", "no `elif`"),
        ("if (1) print(1); elseif (2) print(2);", "no `elseif`"),
    ] {
        assert_one_error(&Folder::with(&[("m.stan", &format!("model {{ {statement} }}"))]), said);
    }
    let own = "functions { void elif(int n) { } } model { if (1) elif(1); elif(2); }";
    assert_eq!(Folder::with(&[("m.stan", own)]).json(&["check"]).0, 0);
}

#[test]
fn utf16_is_named_in_a_program_and_in_what_it_includes() {
    let text = || "\u{feff}model { }".encode_utf16();
    let little: Vec<u8> = text().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text().flat_map(u16::to_be_bytes).collect();
    for bytes in [&little[..], &big, &little[2..]] {
        let folder = Folder::with(&[("m.stan", "#include part.stan")]);
        for name in ["part.stan", "m.stan"] {
            folder.write(name, bytes);
            assert_one_error(&folder, "UTF-16");
        }
    }
}

#[test]
fn a_graph_can_be_drawn_with_undefined_functions() {
    let program = "functions { real f(real x); } parameters { real a; } model { target += f(a); }";
    let folder = Folder::with(&[("m.stan", program)]);
    assert!(!folder.call(&["graph", "m.stan"]).status.success());
    assert!(folder.call(&["graph", "m.stan", "--allow-undefined"]).status.success());
}
