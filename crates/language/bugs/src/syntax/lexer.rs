//! The words and signs of a BUGS model.

use stan_diagnostics::TextRange;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Name,
    Number,
    Sign,
    Comment,
    End,
}

#[derive(Clone, Copy)]
pub struct Token<'t> {
    pub class: Class,
    pub text: &'t str,
    pub range: TextRange,
    pub starts_line: bool,
}

const LONG_SIGNS: [&str; 11] = ["%*%", "%/%", "%%", "<-", "<=", ">=", "==", "!=", "&&", "||", "**"];

/// Any character that is no part of the language becomes a sign, which the parser refuses.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start_matches('\u{feff}'));
    loop {
        let trimmed = rest.trim_start();
        let starts_line = rest[..rest.len() - trimmed.len()].contains(['\n', '\r']);
        let (class, length) = first_token(trimmed);
        let start = (text.len() - trimmed.len()) as u32;
        let range = TextRange::at(start.into(), (length as u32).into());
        tokens.push(Token { class, text: &trimmed[..length], range, starts_line });
        if class == Class::End {
            return tokens;
        }
        rest = &trimmed[length..];
    }
}

fn first_token(text: &str) -> (Class, usize) {
    let run = |from: usize, belongs: fn(u8) -> bool| {
        from + text.as_bytes()[from..].iter().take_while(|&&byte| belongs(byte)).count()
    };
    match text.as_bytes() {
        [] => (Class::End, 0),
        [b'#', ..] => (Class::Comment, run(0, |byte| !b"\r\n".contains(&byte))),
        [b'/', b'*', ..] => {
            (Class::Comment, text[2..].find("*/").map_or(text.len(), |end| end + 4))
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let digits = run(0, |byte| byte.is_ascii_digit() || byte == b'.');
            let end = match text.as_bytes()[digits..] {
                [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
                    run(digits + 2, |byte| byte.is_ascii_digit())
                }
                _ => digits,
            };
            (Class::Number, end)
        }
        [b'a'..=b'z' | b'A'..=b'Z', ..] => {
            (Class::Name, run(0, |byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte)))
        }
        _ => {
            let long = LONG_SIGNS.iter().find(|sign| text.starts_with(**sign));
            (Class::Sign, long.map_or(text.ceil_char_boundary(1), |sign| sign.len()))
        }
    }
}
