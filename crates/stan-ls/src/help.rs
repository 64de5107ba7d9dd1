//! The list of commands in `--help`, grouped by task.

use std::fmt::Write;

use clap::Command;

const TASKS: [(&str, &[&str]); 5] = [
    ("Write a model", &["check", "format", "explain", "graph", "import", "marginalize"]),
    ("Fit it", &["data", "run", "optimize", "summary", "predict"]),
    ("Judge it", &["assess", "compare", "simulate", "calibrate"]),
    ("Debug it", &["diagnose", "log-density"]),
    ("Set up other tools", &["cmdstan", "completions"]),
];

/// clap can group options under headings, but not commands.
pub fn grouped_by_task(program: Command) -> Command {
    let styles = program.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (task, names) in TASKS {
        let _ = writeln!(template, "\n{heading}{task}:{heading:#}");
        for command in names.iter().filter_map(|name| program.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            let _ = writeln!(template, "  {literal}{name:12}{literal:#} {about}");
        }
    }
    let _ = write!(template, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    program.help_template(template)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_listed_once() {
        let program = crate::program();
        let help = program.clone().render_help().to_string();
        for command in program.get_subcommands().filter(|command| !command.is_hide_set()) {
            let row = format!("\n  {} ", command.get_name());
            assert_eq!(help.matches(&row).count(), 1, "{row}");
        }
    }
}
