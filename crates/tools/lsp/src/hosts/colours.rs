//! Semantic tokens of a host. An editor's grammar sees only a string or a block of code there, so
//! they also cover keywords, numbers and comments.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use stan_diagnostics::{FileId, TextRange, TextSize};
use stan_syntax::{SyntaxKind, parse_alone};
use tower_lsp_server::ls_types::*;

use super::Part;
use crate::handlers::token_legend;

pub const SYNTAX_TYPES: [SemanticTokenType; 6] = [
    SemanticTokenType::KEYWORD,
    SemanticTokenType::TYPE,
    SemanticTokenType::NUMBER,
    SemanticTokenType::STRING,
    SemanticTokenType::COMMENT,
    SemanticTokenType::OPERATOR,
];

fn syntax_type(kind: SyntaxKind) -> Option<SemanticTokenType> {
    use SyntaxKind::*;
    Some(match kind {
        TypeName | Array | Tuple | Void => SemanticTokenType::TYPE,
        Int | Real | DotNumber | Imaginary => SemanticTokenType::NUMBER,
        Text => SemanticTokenType::STRING,
        _ if kind.is_keyword() || kind == Include => SemanticTokenType::KEYWORD,
        _ if kind.is_comment() => SemanticTokenType::COMMENT,
        _ if (LeftBrace..=DotSlashEqual).contains(&kind) => SemanticTokenType::OPERATOR,
        _ => return None,
    })
}

/// Each token's type and modifiers, by where it starts in the program.
fn tokens(part: &Part, of_names: &Value) -> BTreeMap<TextSize, (TextRange, u32, u32)> {
    let (mut tokens, legend) = (BTreeMap::new(), token_legend().token_types);
    let tree = parse_alone(FileId::default(), &part.lines.text).syntax();
    for token in tree.descendants_with_tokens().filter_map(|element| element.into_token()) {
        let index = |wanted| legend.iter().position(|each| *each == wanted);
        let Some(index) = syntax_type(token.kind()).and_then(index) else { continue };
        let mut start = token.text_range().start();
        for line in token.text().split('\n') {
            tokens.insert(start, (TextRange::at(start, TextSize::of(line)), index as u32, 0));
            start += TextSize::of(line) + TextSize::of('\n');
        }
    }
    let mut start = Position::default();
    for name in SemanticTokens::deserialize(of_names).unwrap_or_default().data {
        let column = if name.delta_line == 0 { start.character } else { 0 };
        start = Position::new(start.line + name.delta_line, column + name.delta_start);
        let end = Position::new(start.line, start.character + name.length);
        let range = part.lines.offsets(Range::new(start, end));
        tokens.insert(range.start(), (range, name.token_type, name.token_modifiers_bitset));
    }
    tokens
}

/// `results` are the server's tokens for the names in each program.
pub fn joined(results: Vec<(Arc<Part>, Value)>) -> SemanticTokens {
    let (mut data, mut previous) = (Vec::new(), Position::default());
    for (part, of_names) in &results {
        for (range, token_type, token_modifiers_bitset) in tokens(part, of_names).into_values() {
            let Range { start, end } = part.host_lines.range(part.program.in_host(range));
            if start.line == end.line && start < end {
                let column = if start.line == previous.line { previous.character } else { 0 };
                data.push(SemanticToken {
                    delta_line: start.line - previous.line,
                    delta_start: start.character - column,
                    length: end.character - start.character,
                    token_type,
                    token_modifiers_bitset,
                });
                previous = start;
            }
        }
    }
    SemanticTokens { result_id: None, data }
}
