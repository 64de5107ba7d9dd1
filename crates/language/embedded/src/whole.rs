//! Telling a whole program from an extract, a template, a BUGS model or prose.

use stan_syntax::tokenize;

/// A program starts with a block's name. It may be misspelt, or follow one that is being typed.
const MOST_WORDS_BEFORE_BRACE: usize = 4;

/// A quick look, which is true of every whole program.
pub(crate) fn may_hold_program(text: &str) -> bool {
    text.contains("parameters") || text.contains("quantities")
}

/// Mistakes do not count against it, since they are what a check is for.
pub(crate) fn is_whole_program(text: &str) -> bool {
    if !may_hold_program(text) {
        return false;
    }
    let mut code = Vec::new();
    for (kind, range) in tokenize(text) {
        let (token, rest) = (&text[range], &text[range.start().into()..]);
        if kind.is_comment() && matches!(token.trim_matches(['/', '*', '#', ' ']), "..." | "…") {
            return false;
        } else if !kind.is_trivia() {
            if is_placeholder(rest) {
                return false;
            }
            code.push(token);
        }
    }
    let is_word = |token: &&&str| token.starts_with(char::is_alphabetic);
    let words = code.iter().take_while(is_word).count();
    let has = |block: &str| {
        let is_header = |at: usize| code[at] == block && code[at + 1] == "{";
        let is_transformed = |at: usize| at > 0 && code[at - 1] == "transformed";
        (0..code.len() - 1).any(|at| is_header(at) && (block == "data" || !is_transformed(at)))
    };
    (1..=MOST_WORDS_BEFORE_BRACE).contains(&words)
        && code.get(words) == Some(&"{")
        // Python's `format` and R's `glue` want the program's own braces doubled.
        && !text.contains(&format!("{} {{{{", code[words - 1]))
        && !text.contains(&format!("{}{{{{", code[words - 1]))
        && ((has("parameters") && has("model"))
            || (has("quantities") && (has("data") || has("parameters"))))
}

/// Whether a text starts with a gap for the reader or a template to fill.
fn is_placeholder(rest: &str) -> bool {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '.';
    let name_between = |open: &str, close: &str| {
        let inside = rest.strip_prefix(open).map(|inside| inside.trim_start_matches(' '));
        inside.filter(|inside| inside.starts_with(char::is_alphabetic)).is_some_and(|inside| {
            inside.trim_start_matches(is_name).trim_start_matches(' ').starts_with(close)
        })
    };
    let is_conversion = rest.strip_prefix('%').is_some_and(|format| {
        let letter = format.trim_start_matches(|flag: char| flag.is_ascii_digit() || flag == '.');
        let after = letter.strip_prefix(['s', 'd', 'i', 'f', 'g', 'e', 'r']);
        after.is_some_and(|after| !after.starts_with(is_name))
    });
    is_conversion
        || ["...", "…", "$", "{%", "<%"].iter().any(|mark| rest.starts_with(mark))
        || [("{{", "}}"), ("<<", ">>"), ("%(", ")s"), ("%(", ")d"), ("%(", ")f"), ("@", "@")]
            .iter()
            .any(|(open, close)| name_between(open, close))
}
