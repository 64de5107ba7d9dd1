use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use stan_diagnostics::FileId;

use crate::excerpt::range;
use crate::{Host, Program, Replacement};

const MODEL: &str = "parameters { real a; }\nmodel { a ~ normal(0, 1); }\n";

fn programs(host: Host, text: &str) -> Vec<Program> {
    host.programs(&text.replace("MODEL", MODEL).into())
}

fn names(host: Host, text: &str) -> Vec<String> {
    programs(host, text).into_iter().map(|program| program.name).collect()
}

#[test]
fn each_chunk_is_a_named_program_without_its_options() {
    let text = "\u{feff}```{stan first, output.var = \"x\"}\nMODEL```\n\
        ```{cmdstan, fig.cap=\"a, b = c\", output.var='second'}\nMODEL```\n\
        ```{stan}\n#| output-var: third\n#| cache: true\nMODEL```\n\
        ```{stan}\n//| label: first\nMODEL```\n\
        ```{r, engine='stan'}\nMODEL```\n\
        ```{r}\nin.r <- \"MODEL\"\n```\n~~~ {#lst .stan}\nMODEL~~~\n```stan\nMODEL```";
    assert_eq!(
        names(Host::Markdown, text),
        ["first", "second", "third", "first-2", "5", "in.r", "7", "8"]
    );
    assert!(programs(Host::Markdown, text).iter().all(|program| &**program.text() == MODEL));
    assert_eq!(names(Host::Markdown, "```{stan a}\nnot Stan\n```\n"), ["a"]);
}

#[test]
fn what_is_not_a_whole_program_in_markdown_is_left_alone() {
    for text in [
        "```stan\nmodel { a ~ normal(0, 1); }\n```\n",
        "```stan\nparameters { ... }\nmodel { }\n```\n",
        "```stan\nparameters { real a; }\nmodel {\n  // ...\n}\n```\n",
        "```{stan, eval=FALSE}\nreal a;\n```\n",
        "```{stan, file='model.stan'}\n```\n",
        "```{stan}\n<<shared>>\nMODEL```\n",
        "````markdown\n```{stan}\nMODEL```\n````\n",
        "```{stan}\nMODEL\n# Prose\n\n```{r}\nx\n```\n",
        "```{stan}\nMODEL\n# Prose\n",
        "```\nMODEL```\n",
    ] {
        assert_eq!(names(Host::Markdown, text), [""; 0], "{text}");
    }
}

#[test]
fn strings_are_programs_unless_they_are_parts_or_templates() {
    for (host, text, expected) in [
        (
            Host::R,
            "# don't\ncode <-\n  'MODEL'\nm = f(g(\"MODEL\"))\nr\"-(MODEL)-\"",
            &["code", "m", "3"][..],
        ),
        (
            Host::R,
            "`it's` <- cat(file = 'a.stan', \"MODEL\")\ncat('MODEL', fill = TRUE)",
            &["1", "2"],
        ),
        (Host::R, "paste(functions, \"MODEL\")\nsprintf('MODEL', 1)\nglue::glue('MODEL')", &[]),
        (Host::R, "'data { n <- 3 }\nmodel { a ~ dnorm(0, 1) } # parameters'", &[]),
        (Host::R, "'the parameters { above } and the model { below }, it is said: $1'", &[]),
        (Host::R, "'parameters { real a; } model { a ~ normal(0, %s); }'", &[]),
        (
            Host::Python,
            "!echo don't\ncode: str = '''MODEL'''\nb = t.dedent(r\"\"\"MODEL\"\"\")",
            &["code", "b"],
        ),
        (Host::Python, "f'''MODEL'''\n'''MODEL''' % 1\na + '''MODEL'''\n'''MODEL'''.format()", &[]),
        (Host::Python, "('functions {}'\n'''MODEL''')\n'''For example:\nMODEL'''", &[]),
        (Host::Python, "'parameters {{ real a; }} model {{ a ~ normal(0, {sd}); }}'", &[]),
        (Host::Python, "'parameters { real a; } model { a ~ normal(0, {{ sd }}); }'", &[]),
        (Host::Python, "'data { int n; } generated quantities { int k = n % 2; }'", &["1"]),
        (Host::Python, "%%writefile models/one.stan\nMODEL", &["one"]),
        (Host::Python, "%%stan fit\nMODEL", &["fit"]),
    ] {
        assert_eq!(names(host, text), expected, "{text}");
    }
}

#[test]
fn escapes_are_read_as_the_language_reads_them() {
    for (host, written, read) in [
        (Host::R, r#"\"\'\\\t\x41\101\u00e9\u{e9}\U0001F600"#, "\"'\\\tAAéé😀"),
        (Host::R, "a\\\nb", "a\nb"),
        (Host::Python, r#"\"\'\\\t\x41\101\u00e9\U0001F600\d"#, "\"'\\\tAAé😀\\d"),
        (Host::Python, "a\\\nb", "ab"),
    ] {
        let found = programs(host, &format!("\"parameters {{}} model {{}} /*{written}*/\""));
        assert_eq!(**found[0].text(), format!("parameters {{}} model {{}} /*{read}*/"));
    }
}

fn formatted(host: Host, text: &str) -> String {
    let program = &host.programs(&text.into())[0];
    let (file, own) = (FileId::default(), program.text());
    let edits = stan_fmt::edits(file, own, &stan_fmt::format(file, own, 78).unwrap());
    let edits = program.layout_edits(edits.iter().map(Into::into).collect());
    Replacement::apply(&program.host_edits(edits).unwrap(), text)
}

#[test]
fn formatting_keeps_margins_escapes_and_quotes_where_they_are() {
    assert_eq!(
        formatted(
            Host::R,
            "f(\"\n    parameters {real a;}\n\n    model {print(\\\"\\u00e9\\\");}\n  \")"
        ),
        "f(\"\n    parameters {\n      real a;\n    }\n\n    model {\n      print(\\\"\\u00e9\\\");\n    }\n  \")"
    );
    assert_eq!(
        formatted(Host::Python, "a = '''\\\n  parameters {real a;}\n  model {a~std_normal();}'''"),
        "a = '''\\\n  parameters {\n    real a;\n  }\n  model {\n    a ~ std_normal();\n  }'''"
    );
    assert_eq!(
        formatted(
            Host::Markdown,
            "> 1. ```{stan}\r\n>    #|a:b\r\n>    data {int n;}\r\n>    ```\r\n"
        ),
        "> 1. ```{stan}\r\n>    #|a:b\r\n>    data {\r\n>      int n;\r\n>    }\r\n>    ```\r\n"
    );
    let flat = "'parameters {real a;} model {}'";
    assert_eq!(formatted(Host::R, flat), flat);
}

#[test]
fn a_raw_string_refuses_its_own_closer() {
    let program = &programs(Host::R, "r\"(MODEL)\"")[0];
    let insert =
        |text: &str| program.host_edits([Replacement { range: range(0..0), text: text.into() }]);
    assert!(insert("// \"\n").is_some() && insert("// )\"\n").is_none());
}

fn indented(text: &str, margin: &str) -> String {
    let margin_of = |line: &str| if line == "\n" { margin.trim_end() } else { margin };
    text.split_inclusive('\n').map(|line| format!("{}{line}", margin_of(line))).collect()
}

fn notebook(cell: &str) -> String {
    let source = Vec::from_iter(cell.split_inclusive('\n'));
    let cell =
        serde_json::json!({"outputs": [{"source": MODEL}], "source": source, "cell_type": "code"});
    format!(
        "{:#}",
        serde_json::json!({"cells": [cell], "metadata": {"kernelspec": {"language": "python"}}})
    )
}

/// The ways in which a person, or Jupyter, would write a program into a file.
fn hosts(program: &str) -> Vec<(Host, String)> {
    let escaped = |quote: char| program.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
    let in_r = format!("x <- 'é'\ncode <- \"\n{}  \"\nf(code)\n", indented(&escaped('"'), "  "));
    let in_python = format!("code = '''\n{}'''\nf(code)", indented(&escaped('\''), "\t"));
    let chunk = format!("```{{stan}}\n#| label: a\n{program}```\n");
    let mut hosts = vec![
        (Host::Markdown, format!("# é\n{chunk}text\n")),
        (Host::Markdown, format!("- item\n{}text\n", indented(&chunk, "    "))),
        (Host::Markdown, indented(&chunk, "> ")),
        (Host::Markdown, indented(&format!("```{{r}}\n{in_r}```\n"), "> ")),
        (Host::R, format!("f(r\"---(\n{})---\")\n", indented(program, " "))),
        (Host::Python, format!("f('{}')\n", escaped('\'').replace('\n', "\\n"))),
        (Host::Notebook, notebook(&in_python)),
        (Host::R, in_r),
        (Host::Python, in_python),
    ];
    hosts.extend(hosts.clone().into_iter().map(|(host, text)| (host, text.replace('\n', "\r\n"))));
    hosts
}

/// Editing a program in its host gives the very file that writing the edited program there gives.
#[test]
fn an_edit_touches_nothing_around_the_program_and_keeps_its_margin_and_escapes() {
    const PIECES: [&str; 11] = ["\n", "\n", "\n\n", "  y", "x", "é", "😀", "\"", "'", "\\", "a\tb"];
    const START: &str = "parameters {}\nmodel {} // \" '\n";
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let text = |random: &mut ChaCha8Rng, most: usize| -> String {
        (0..random.random_range(0..=most)).map(|_| *PIECES.choose(random).unwrap()).collect()
    };
    for _ in 0..400 {
        let before = format!("{START}{}\n", text(&mut random, 12));
        let mut places =
            Vec::from_iter((0..6).map(|_| {
                before.floor_char_boundary(random.random_range(START.len()..=before.len()))
            }));
        places.sort();
        let edit = |ends: &[usize]| Replacement {
            range: range(ends[0]..ends[1]),
            text: text(&mut random, 3),
        };
        let edits = Vec::from_iter(places.chunks(2).map(edit));
        let mut after = Replacement::apply(&edits, &before);
        after.extend((!after.ends_with('\n')).then_some('\n'));
        for ((host, text), (_, expected)) in hosts(&before).into_iter().zip(hosts(&after)) {
            let program = &host.programs(&text.as_str().into())[0];
            assert_eq!(**program.text(), before, "{text}");
            let lifted = program.host_edits(edits.clone()).expect(&text);
            assert!(
                lifted.iter().all(|edit| program.extent().contains_range(edit.range)),
                "{text}{lifted:?}"
            );
            assert_eq!(Replacement::apply(&lifted, &text), expected, "{text}{edits:?}");
            for (at, _) in before.char_indices() {
                let place = program.in_host(range(at..at)).start();
                assert!(
                    program.holds(place) && usize::from(program.offset(place)) == at,
                    "{text}{at}"
                );
            }
        }
    }
}

#[test]
fn no_cut_or_damaged_host_panics() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for (host, text) in hosts("parameters {} model { print(\"é\\\"); }\n") {
        for (at, _) in text.char_indices() {
            let damage =
                ["\\", "\"", "'", "\n", "`", "é", "\\u{", "]", "\r"].choose(&mut random).unwrap();
            for text in [text[..at].to_owned(), format!("{}{damage}{}", &text[..at], &text[at..])] {
                for program in host.programs(&text.as_str().into()) {
                    assert!(text.get(std::ops::Range::<usize>::from(program.extent())).is_some());
                }
            }
        }
    }
}
