//! The manual's commands work, and its links lead somewhere.

use std::path::{Path, PathBuf};

use crate::support::{BINARY, Folder, repository};

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([repository("README.md")])
        .collect()
}

fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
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

#[cfg(unix)]
#[test]
fn the_commands_of_each_page_succeed() {
    let path = format!("{}:/usr/bin:/bin", Path::new(BINARY).parent().unwrap().display());
    // The tutorial has a test of its own, which also reads its results.
    for page in pages().into_iter().filter(|page| !page.ends_with("tutorial.md")) {
        let (text, folder) = (std::fs::read_to_string(&page).unwrap(), folder_of_a_reader());
        if page.ends_with("getting-started.md") {
            folder.write("height.stan", blocks(&text, "stan").next().unwrap());
            let report = folder.json(&["check", "height.stan"]).1;
            let codes: Vec<&str> = report["diagnostics"]
                .as_array()
                .unwrap()
                .iter()
                .map(|found| found["code"].as_str().unwrap())
                .collect();
            assert!(
                codes.len() == 3
                    && codes.iter().all(|code| text.contains(&format!("| `{code}` |"))),
                "{codes:?}"
            );
        }
        let is_ours = |line: &&str| line.starts_with("stan-ls ") || line.starts_with("echo ");
        for line in blocks(&text, "sh").flat_map(str::lines).filter(is_ours) {
            let output = std::process::Command::new("/bin/sh")
                .args(["-c", line])
                .env("PATH", &path)
                .current_dir(folder.path(""))
                .output()
                .unwrap();
            assert!(
                output.status.success(),
                "{}: {line}\n{}",
                page.display(),
                String::from_utf8_lossy(&output.stderr)
            );
        }
    }
}

#[test]
fn every_page_is_listed_and_every_link_leads_to_a_file() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    for page in pages() {
        let name = page.file_name().unwrap().display().to_string();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "the README does not list {name}"
        );
        let text = std::fs::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2);
        for target in prose
            .flat_map(|prose| prose.split("](").skip(1))
            .filter_map(|rest| rest.split([')', '#']).next())
        {
            assert!(
                target.starts_with("http") || page.with_file_name(target).exists(),
                "{name} links to {target}"
            );
        }
    }
}
