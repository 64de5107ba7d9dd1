//! Putting users' text into Markdown, and Markdown into plain text.

/// One line, shown as it is.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "\\`*_[]<>#|~&$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// No line of `code` starts with a backtick, so none ends the block.
pub(crate) fn code_block(code: &str) -> String {
    format!("```stan\n{code}\n```")
}

/// Editors draw Markdown's own tables with no space between columns, so this one is a block of
/// code. Its first column is on the left, and starts with a name.
pub(crate) fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> String {
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let line = |row: &[String; COLUMNS]| {
        let others =
            row.iter().zip(widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
        let name = row[0].replace(char::is_control, " ");
        format!("{name:0$}{1}\n", widths[0], String::from_iter(others))
    };
    format!("```text\n{}```", String::from_iter(rows.iter().map(line)))
}

/// For a client that shows no Markdown. It knows only as much of that as this crate writes.
pub fn plain_text(markdown: &str) -> String {
    let (mut lines, mut is_code) = (Vec::new(), false);
    for line in markdown.lines() {
        let link = line.strip_prefix('[').and_then(|link| link.strip_suffix(')')?.split_once("]("));
        match link {
            _ if line.starts_with("```") => is_code = !is_code,
            _ if is_code => lines.push(line.to_owned()),
            Some((title, address)) => lines.push(format!("{title}: {address}")),
            None => lines.push(unescape(line)),
        }
    }
    lines.join("\n")
}

fn unescape(line: &str) -> String {
    let (mut plain, mut characters) = (String::new(), line.chars());
    let mut is_code = false;
    while let Some(character) = characters.next() {
        match character {
            '`' => is_code = !is_code,
            '\\' if !is_code => plain.extend(characters.next()),
            _ => plain.push(character),
        }
    }
    plain
}
