//! The names of columns: `theta[1,2]` for people, and `theta.1.2` in Stan CSV.

use std::collections::{BTreeMap, BTreeSet};

use crate::labels::Lists;

/// Any other dot is part of a variable's name, as in a BUGS model's `sd.site`.
const COMPLEX_PARTS: [&str; 2] = [".real", ".imag"];

/// `theta` for `theta[1,2]`.
pub fn variable_of(name: &str) -> &str {
    name.find(['[', ':']).map_or_else(|| without_complex_part(name), |end| &name[..end])
}

/// `z[2]` for `z[2].real`.
pub fn without_complex_part(name: &str) -> &str {
    COMPLEX_PARTS.iter().find_map(|part| name.strip_suffix(part)).unwrap_or(name)
}

/// `pair:2.real` for `pair[1]:2[3].real`.
pub fn without_indices(name: &str) -> String {
    name.split(['[', ']']).step_by(2).collect()
}

/// `1` and `3` for `pair[1]:2[3].real`.
pub fn indices_of(name: &str) -> impl Iterator<Item = &str> {
    name.split(['[', ']']).skip(1).step_by(2).flat_map(|indices| indices.split(','))
}

/// Whether the column is the chosen one or a part of it: `theta[1]` selects `theta[1,2]`.
pub fn selects(choice: &str, name: &str) -> bool {
    let open = choice.strip_suffix(']').and_then(|open| name.strip_prefix(open));
    let rest = name.strip_prefix(choice);
    rest.is_some_and(|rest| without_complex_part(rest).is_empty() || rest.starts_with(['[', ':']))
        || open.is_some_and(|rest| rest.starts_with(','))
}

pub fn to_csv(name: &str) -> String {
    name.replace(['[', ','], ".").replace(']', "")
}

/// Readers of Stan CSV take each dot for an index, so a variable with dots gets another name there.
/// Gives the headings, and by each such name the variable's own.
pub fn headings(names: &[String]) -> (Vec<String>, Lists) {
    let variables: BTreeSet<&str> = names.iter().map(|name| variable_of(name)).collect();
    let (mut stand_ins, mut renamed) = (BTreeMap::new(), Lists::new());
    for &variable in variables.iter().filter(|variable| variable.contains('.')) {
        let mut plain = variable.replace('.', "_");
        while variables.contains(&*plain) || renamed.contains_key(&plain) || plain.ends_with("__") {
            plain += "_v";
        }
        renamed.insert(plain.clone(), vec![variable.to_owned()]);
        stand_ins.insert(variable, plain);
    }
    let heading = |name: &String| to_csv(&with_variable(name, stand_ins.get(variable_of(name))));
    (names.iter().map(heading).collect(), renamed)
}

/// Undoes [`headings`].
pub fn from_heading(heading: &str, renamed: &Lists) -> String {
    let name = from_csv(heading);
    with_variable(&name, renamed.get(variable_of(&name)).and_then(|own| own.first()))
}

fn with_variable(name: &str, other: Option<&String>) -> String {
    let (own, rest) = name.split_at(variable_of(name).len());
    format!("{}{rest}", other.map_or(own, String::as_str))
}

fn from_csv(heading: &str) -> String {
    let member = |member: &str| {
        let mut parts = member.split('.');
        let mut name = parts.next().unwrap_or_default().to_owned();
        let is_index = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit());
        let (indices, words): (Vec<&str>, Vec<&str>) = parts.partition(is_index);
        if !indices.is_empty() {
            name = format!("{name}[{}]", indices.join(","));
        }
        words.iter().fold(name, |name, word| format!("{name}.{word}"))
    };
    heading.split(':').map(member).collect::<Vec<_>>().join(":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_to_csv_and_back() {
        let pairs = [
            ("mu", "mu"),
            ("theta[1,12]", "theta.1.12"),
            ("z[2].real", "z.2.real"),
            ("pair[1]:2[3].imag", "pair.1:2.3.imag"),
        ];
        for (name, heading) in pairs {
            assert_eq!((to_csv(name).as_str(), from_csv(heading).as_str()), (heading, name));
        }
    }

    #[test]
    fn dots_in_a_variable_are_not_indices() {
        let names = ["sd.site", "b.2[3]", "b[2,3]", "b_2", "z.real"].map(str::to_owned);
        assert_eq!(
            names.each_ref().map(|name| variable_of(name)),
            ["sd.site", "b.2", "b", "b_2", "z"]
        );
        let (written, renamed) = headings(&names);
        assert_eq!(written, ["sd_site", "b_2_v.3", "b.2.3", "b_2", "z.real"]);
        assert_eq!(Vec::from_iter(written.iter().map(|it| from_heading(it, &renamed))), names);
        assert!(
            selects("z", "z.real") && selects("z[1]", "z[1].imag") && !selects("sd", "sd.site")
        );
    }

    #[test]
    fn a_choice_selects_its_parts_only() {
        assert!(selects("a", "a") && selects("a", "a[1]") && selects("a[1]", "a[1,2]"));
        assert!(!selects("a", "ab") && !selects("a[1]", "a[10]") && !selects("a[1]", "a"));
    }
}
