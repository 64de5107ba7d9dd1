//! Putting users' text into Markdown.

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
