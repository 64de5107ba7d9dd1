//! The manual's commands work, and its links lead somewhere.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::check::{assert_finds, findings};
use crate::support::{BINARY, Folder, blocks, repository};

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([repository("README.md")])
        .collect()
}

/// The examples, and a small model under each of the other names that the pages use.
fn folder_of_a_reader() -> Folder {
    let folder = Folder::with(&[]);
    for entry in std::fs::read_dir(repository("examples"))
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_file())
    {
        folder.write(
            &format!("examples/{}", entry.file_name().display()),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    let model = "data { vector[4] y; } parameters { real mu; } model { mu ~ normal(0, 3); y ~ normal(mu, 1); }
        generated quantities { vector[4] log_lik; for (n in 1:4) log_lik[n] = normal_lpdf(y[n] | mu, 1); }";
    for name in ["model", "simple", "rich"] {
        folder.write(&format!("{name}.stan"), model);
        folder.write(&format!("{name}.data.json"), r#"{"y": [0.3, -0.4, 1.1, 0.6]}"#);
    }
    folder
}

/// Runs the lines that call us in a page's shell blocks, and returns what they print.
fn run_commands(folder: &Folder, text: &str) -> String {
    let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
    let is_ours = |line: &&str| line.starts_with("stan-ls ") || line.starts_with("echo ");
    let run = |line: &str| {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line]).env("PATH", &path).current_dir(folder.path(""));
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    blocks(text, "sh").into_iter().flat_map(str::lines).filter(is_ours).map(run).collect()
}

#[test]
fn the_commands_of_each_page_succeed() {
    // These have tests of their own.
    let is_a_lesson =
        |page: &PathBuf| page.ends_with("tutorial.md") || page.ends_with("getting-started.md");
    for page in pages().into_iter().filter(|page| !is_a_lesson(page)) {
        run_commands(&folder_of_a_reader(), &read_to_string(page).unwrap());
    }
}

#[test]
fn getting_started_works_in_an_empty_folder() {
    let page = read_to_string(repository("docs/getting-started.md")).unwrap();
    let (checking, running) = page.split_once("## Give it data").unwrap();
    let folder = Folder::with(&[("height.stan", blocks(checking, "stan")[0])]);
    let (_, found) = findings(&folder, &[]);
    let is_listed =
        |found: &String| page.contains(&format!("| `{}` |", found.rsplit(' ').next().unwrap()));
    assert!(found.len() == 3 && found.iter().all(is_listed), "{found:?}");
    run_commands(&folder, checking);

    let mut model = read_to_string(folder.path("height.stan")).unwrap();
    let changes: Vec<&str> = blocks(checking, "diff")[0].lines().map(|line| &line[1..]).collect();
    changes.chunks(2).for_each(|change| model = model.replace(change[0], change[1]));
    folder.write("height.stan", model);
    folder.write("height.data.csv", blocks(running, "csv")[0]);
    assert_finds(&folder, &[], 0, &[]);
    assert_eq!(run_commands(&folder, running).matches("\nbeta[X2] ").count(), 3);
}

/// The names by which GitHub links to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |line: &str| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_page_is_listed_and_every_link_leads_somewhere() {
    let readme = read_to_string(repository("README.md")).unwrap();
    for page in pages() {
        let name = page.file_name().unwrap().display().to_string();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "the README does not list {name}"
        );
        let text = read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2);
        let links = prose.flat_map(|prose| prose.split("](").skip(1));
        for link in links.filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = page.with_file_name(if file.is_empty() { &name } else { file });
            let has_anchor = || anchor.is_empty() || anchors(&target).contains(&anchor.to_owned());
            assert!(
                link.starts_with("http") || target.exists() && has_anchor(),
                "{name} links to {link}"
            );
        }
    }
}

#[test]
fn each_crate_depends_only_on_those_that_the_architecture_names_before_it() {
    let page = read_to_string(repository("docs/architecture.md")).unwrap();
    let first_cells = page.lines().filter_map(|line| line.strip_prefix("| `")?.split(" |").next());
    let order: Vec<&str> =
        first_cells.flat_map(|cell| cell.split(", ")).map(|name| name.trim_matches('`')).collect();
    let workspace = read_to_string(repository("Cargo.toml")).unwrap();
    let paths =
        workspace.lines().filter_map(|line| line.split_once("path = \"")?.1.split('"').next());
    let paths: Vec<&str> = paths.chain(["crates/stan-ls"]).collect();
    assert_eq!(order.len(), paths.len());
    for (position, name) in order.iter().enumerate() {
        let path = paths.iter().find(|path| path.ends_with(&format!("/{name}"))).expect(name);
        let manifest = read_to_string(repository(&format!("{path}/Cargo.toml"))).unwrap();
        let needed = manifest.split("[dev-dependencies]").next().unwrap().lines();
        for used in needed.filter_map(|line| line.strip_prefix("stan-")?.split('.').next()) {
            assert!(order[..position].contains(&used), "{name} depends on {used}");
        }
    }
}

#[test]
fn the_architectures_model_has_the_plan_that_it_shows() {
    let page = read_to_string(repository("docs/architecture.md")).unwrap();
    let folder = Folder::with(&[("counts.stan", blocks(&page, "stan")[0])]);
    let model = stan_ls::Loader::from_file(folder.path("counts.stan")).load().unwrap();
    let mut density = model.density(stan_ls::Terms::default()).unwrap();
    let log_density = density.gradient(&[0.0; 2], &mut [0.0; 2]).unwrap();
    assert!(page.contains(&format!("log density: {log_density}\n")));
    for step in density.describe_plans().lines().take_while(|line| *line != "values:") {
        assert!(page.contains(step), "{step}");
    }
}
