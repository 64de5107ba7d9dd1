//! A closed pipe, a full disk and bytes that are not UTF-8.

use std::fs;
use std::process::{Command, Output};

use super::{MODEL, diagnostics};
use crate::support::{BINARY, Folder};

#[track_caller]
fn assert_cannot(output: &Output, words: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains(words) && !message.contains("panicked"), "{message}");
    assert_eq!(output.status.code(), Some(2));
}

/// Writes fail once a file has a few kilobytes, as they do on a full disk.
fn with_little_room(folder: &Folder, arguments: &str) -> Output {
    let script = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {arguments}");
    Command::new("sh").args(["-c", &script, BINARY]).current_dir(folder.path("")).output().unwrap()
}

#[test]
fn a_closed_pipe_is_reported() {
    let folder = Folder::with(&[("model.stan", MODEL), ("a.csv", "mu\n1\n2\n")]);
    for call in ["check", "format --check", "run model.stan", "summary a.csv", "explain"] {
        // Unlike a pipe's reader, a socket's can be closed for the children of other tests too.
        let (reader, writer) = std::os::unix::net::UnixStream::pair().unwrap();
        reader.shutdown(std::net::Shutdown::Both).unwrap();
        let mut command = folder.command(&call.split(' ').collect::<Vec<_>>());
        let output = command.stdout(std::os::fd::OwnedFd::from(writer)).output().unwrap();
        assert_cannot(&output, "cannot write to standard output");
    }
}

#[test]
fn a_full_disk_leaves_the_source_as_it_was() {
    let source = format!("model {{ real a; {} }}", "a <- 1;".repeat(2000));
    let folder = Folder::with(&[("model.stan", &source)]);
    for call in ["format", "check --fix"] {
        assert_cannot(&with_little_room(&folder, call), "cannot rewrite model.stan");
        assert_eq!(fs::read_to_string(folder.path("model.stan")).unwrap(), source);
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
    }
}

#[test]
fn a_full_disk_stops_a_run_and_its_draws_can_be_read() {
    let folder = Folder::with(&[("model.stan", MODEL)]);
    let output = with_little_room(&folder, "run model.stan --chains 1 --output-dir out");
    assert_cannot(&output, "cannot write out/model_1.csv");
    let (status, report) = folder.json(&["summary", "out"]);
    assert!(status == 0 && report["diagnostics"].to_string().contains("truncated"), "{report}");
    assert_cannot(&with_little_room(&folder, "run model.stan --report a.html"), "a.html");
}

#[test]
fn a_program_with_latin_1_in_a_comment_runs() {
    let folder = Folder::with(&[]);
    folder.write("model.stan", [b"// Gr\xf6\xdfe\n", MODEL.as_bytes()].concat());
    let (status, report) = folder.json(&["run", "model.stan", "--seed", "1"]);
    assert_eq!((status, diagnostics(&report).len()), (0, 0), "{report}");
}

#[test]
fn markup_in_a_name_or_in_the_source_stays_text_in_the_report_and_the_graph() {
    let name = "<img src=a onerror=b>.stan";
    let source = "parameters { real x; } model { x ~ normal(1 / 2, /* </script><img> */ 1);
                  if (x > 1) reject(\"</script><img src=c>\"); }";
    let folder = Folder::with(&[(name, source)]);
    assert!(folder.call(&["run", name, "--seed", "1", "--report", "a.html"]).status.success());
    let page = fs::read_to_string(folder.path("a.html")).unwrap();
    assert!(page.contains("img src=a") && page.contains("img src=c") && !page.contains("<img"));
    let graph = String::from_utf8(folder.call(&["graph", name]).stdout).unwrap();
    assert!(graph.contains("<svg") && !graph.contains("<img") && !graph.contains("</script"));
}
