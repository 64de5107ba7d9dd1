//! Spellings from word processors and other languages. Each is read as what its writer meant, and
//! reported once, so that the rest of its statement is still checked.

use crate::SyntaxKind::{self, *};

pub(crate) struct Foreign {
    pub written: &'static str,
    pub kind: SyntaxKind,
    pub meant: &'static str,
    /// Completes "`written` is …".
    pub what: &'static str,
}

const fn foreign(
    written: &'static str,
    kind: SyntaxKind,
    meant: &'static str,
    what: &'static str,
) -> Foreign {
    Foreign { written, kind, meant, what }
}

const TYPESET: &str = "a typeset symbol, which comes with text copied from a paper or a web page";
const DASH: &str = "a typeset dash, not the keyboard's minus sign";
const SPACE: &str = "a special space, which comes with text copied from a paper or a web page";

static SPELLINGS: [Foreign; 25] = [
    foreign("%*%", Star, "*", "R's matrix product; in Stan `*` multiplies matrices"),
    foreign("%%", Percent, "%", "R's remainder operator"),
    foreign("**", Caret, "^", "not an operator in Stan"),
    foreign("&", AndAnd, "&&", "not an operator in Stan"),
    foreign("\u{2212}", Minus, "-", "a typeset minus sign, not the keyboard's"),
    foreign("\u{2010}", Minus, "-", DASH),
    foreign("\u{2011}", Minus, "-", DASH),
    foreign("\u{2013}", Minus, "-", DASH),
    foreign("\u{2014}", Minus, "-", DASH),
    foreign("\u{223c}", Tilde, "~", TYPESET),
    foreign("\u{2dc}", Tilde, "~", TYPESET),
    foreign("\u{2217}", Star, "*", TYPESET),
    foreign("\u{d7}", Star, "*", TYPESET),
    foreign("\u{2c6}", Caret, "^", TYPESET),
    foreign("\u{2223}", Bar, "|", TYPESET),
    foreign("\u{2264}", LessEqual, "<=", TYPESET),
    foreign("\u{2265}", GreaterEqual, ">=", TYPESET),
    foreign("\u{2260}", BangEqual, "!=", TYPESET),
    foreign("\u{2019}", Apostrophe, "'", "a curly quote, not the apostrophe that transposes"),
    foreign("\u{2032}", Apostrophe, "'", TYPESET),
    foreign("\u{a0}", Whitespace, " ", SPACE),
    foreign("\u{2009}", Whitespace, " ", SPACE),
    foreign("\u{202f}", Whitespace, " ", SPACE),
    foreign("\u{3000}", Whitespace, " ", SPACE),
    foreign("\u{200b}", Whitespace, "", SPACE),
];

pub(crate) fn at_start_of(text: &str) -> Option<&'static Foreign> {
    SPELLINGS.iter().find(|spelling| text.starts_with(spelling.written))
}
