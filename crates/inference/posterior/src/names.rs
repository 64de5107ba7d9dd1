//! The names of columns: `theta[1,2]` for people, and `theta.1.2` in Stan CSV.

/// `theta` for `theta[1,2]`.
pub fn variable_of(name: &str) -> &str {
    name.split(['[', '.', ':']).next().unwrap_or(name)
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
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['[', '.', ':']))
        || open.is_some_and(|rest| rest.starts_with(','))
}

pub fn to_csv(name: &str) -> String {
    name.replace(['[', ','], ".").replace(']', "")
}

pub fn from_csv(heading: &str) -> String {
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
    fn a_choice_selects_its_parts_only() {
        assert!(selects("a", "a") && selects("a", "a[1]") && selects("a[1]", "a[1,2]"));
        assert!(!selects("a", "ab") && !selects("a[1]", "a[10]") && !selects("a[1]", "a"));
    }
}
