//! The formatter. It changes nothing but white space.

mod layout;
mod stream;
mod style;
#[cfg(test)]
mod tests;

use stan_diagnostics::{Diagnostic, Edit, FileId, Span, TextRange, TextSize};

pub const DEFAULT_LINE_WIDTH: usize = 78;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Formats a program or a fragment of one, or gives its syntax errors.
pub fn format(file: FileId, text: &str, line_width: usize) -> Result<String, Vec<Diagnostic>> {
    let parse = stan_syntax::parse_alone(file, text);
    if parse.has_errors() {
        return Err(parse.diagnostics.into_iter().filter(Diagnostic::is_error).collect());
    }
    let mut stream = stream::Stream::default();
    style::node(&mut stream, parse.root());
    let mut formatted = layout::lay_out(&stream.finish(), line_width, line_ending(text));
    if text.starts_with(BYTE_ORDER_MARK) {
        formatted.insert_str(0, BYTE_ORDER_MARK);
    }
    Ok(formatted)
}

/// The first line ending in the text, which the output uses throughout.
fn line_ending(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|start| &text.as_bytes()[start..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// One edit for each run of white space that formatting changed, so that cursors stay in place.
pub fn edits(file: FileId, text: &str, formatted: &str) -> Vec<Edit> {
    let blank = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_whitespace()).count();
    let (mut old, mut new, mut edits) = (0, 0, Vec::new());
    while old <= text.len() && new <= formatted.len() {
        let before = &text.as_bytes()[old..][..blank(&text.as_bytes()[old..])];
        let after = &formatted.as_bytes()[new..][..blank(&formatted.as_bytes()[new..])];
        if before != after {
            let range =
                TextRange::at(TextSize::new(old as u32), TextSize::new(before.len() as u32));
            let text = String::from_utf8_lossy(after).into_owned();
            edits.push(Edit { span: Span::new(file, range), text });
        }
        (old, new) = (old + before.len() + 1, new + after.len() + 1);
    }
    edits
}
