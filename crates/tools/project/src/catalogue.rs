//! Every diagnostic code, and the manual's page that is made from them.

use stan_diagnostics::{Code, Group};

static OWN: &[&Code] = &[
    &crate::settings::INVALID_SETTINGS,
    &crate::silence::INVALID_ALLOW,
    &crate::data_check::TRIAL_UNFINISHED,
];

pub fn codes() -> impl Iterator<Item = &'static Code> {
    [
        stan_syntax::CODES,
        stan_typecheck::CODES,
        stan_sizes::CODES,
        stan_data::CODES,
        stan_tables::CODES,
        stan_lints::CODES,
        stan_engine::CODES,
        stan_run_options::codes::CODES,
        stan_run_options::simulation_codes::CODES,
        stan_rewrite::CODES,
        stan_bugs::CODES,
        OWN,
    ]
    .into_iter()
    .flatten()
    .copied()
}

/// A group's codes, by name.
pub fn codes_in(group: Group) -> Vec<&'static Code> {
    let mut codes: Vec<&Code> = codes().filter(|code| code.group == group).collect();
    codes.sort_by_key(|code| code.name);
    codes.dedup();
    codes
}

pub fn describe(group: Group) -> &'static str {
    match group {
        Group::Syntax => "Text that is not Stan",
        Group::Type => "Names, types and rules for which Stan rejects a program",
        Group::Removed => "What older Stan accepted. It keeps its meaning and runs, and has a fix",
        Group::Size => "Sizes and indices that disagree",
        Group::Data => "The data file against the `data` block",
        Group::Lint => "Legal, and probably a mistake",
        Group::Runtime => "Other failures while the model is evaluated",
        Group::Sampler => "Signs that the draws cannot be trusted",
        Group::Fit => "Signs that the model does not suit the data",
    }
}

const INTRODUCTION: &str = "# Diagnostics

<!-- Made from the source by `stan-ls explain --markdown > docs/diagnostics.md`. -->

Each diagnostic has a code, and each code belongs to a group. `stan-ls explain CODE` prints a code's
entry from this page. [Settings](settings.md#allowing-and-denying) shows how to silence a code or make it an error.

| Severity | Meaning |
|---|---|
| error | The program is rejected, or is certain to fail. `stan-ls check` exits with 1. |
| warning | Very likely a mistake |
| hint | Advice, or a guess |

| Group | Holds |
|---|---|
";

/// `docs/diagnostics.md`.
pub fn manual() -> String {
    let mut page = INTRODUCTION.to_owned();
    for group in Group::ALL {
        page += &format!("| [`{0}`](#{0}) | {1} |\n", group.name(), describe(group));
    }
    for group in Group::ALL {
        page += &format!("\n## {}\n", group.name());
        for code in codes_in(group) {
            page += &format!(
                "\n### `{}`\n\n{}\n\n{}\n",
                code.name,
                code.summary,
                code.explanation.trim()
            );
        }
    }
    page
}
