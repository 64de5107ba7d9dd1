//! Semantic tokens.

use stan_ide::{Colouring, NameKind};
use stan_program::{BlockKind, Origin};
use tower_lsp_server::ls_types::*;

use crate::hosts::SYNTAX_TYPES;
use crate::server::Server;

const TYPES: [SemanticTokenType; 3] =
    [SemanticTokenType::VARIABLE, SemanticTokenType::PARAMETER, SemanticTokenType::FUNCTION];
/// In the order of the bits below.
const MODIFIERS: [&str; 7] =
    ["data", "parameter", "generated", "transformed", "readonly", "declaration", "defaultLibrary"];
const DATA: u32 = 1;
const PARAMETER: u32 = 1 << 1;
const GENERATED: u32 = 1 << 2;
const TRANSFORMED: u32 = 1 << 3;
const READ_ONLY: u32 = 1 << 4;
const DECLARATION: u32 = 1 << 5;
const BUILT_IN: u32 = 1 << 6;

pub fn token_legend() -> SemanticTokensLegend {
    let token_modifiers = MODIFIERS.map(SemanticTokenModifier::new).into();
    SemanticTokensLegend { token_types: [&TYPES[..], &SYNTAX_TYPES].concat(), token_modifiers }
}

/// The index in `TYPES`, and the modifiers.
fn encode(kind: NameKind) -> (u32, u32) {
    match kind {
        NameKind::Variable(Origin::Block(BlockKind::Data)) => (0, DATA | READ_ONLY),
        NameKind::Variable(Origin::Block(BlockKind::TransformedData)) => (0, DATA | TRANSFORMED),
        NameKind::Variable(Origin::Block(BlockKind::Parameters)) => (0, PARAMETER | READ_ONLY),
        NameKind::Variable(Origin::Block(BlockKind::TransformedParameters)) => {
            (0, PARAMETER | TRANSFORMED)
        }
        NameKind::Variable(Origin::Block(BlockKind::GeneratedQuantities)) => (0, GENERATED),
        NameKind::Variable(Origin::Block(BlockKind::Model) | Origin::Local) => (0, 0),
        NameKind::Variable(Origin::Loop) => (0, READ_ONLY),
        NameKind::Variable(Origin::Argument { .. }) => (1, READ_ONLY),
        NameKind::Function => (2, 0),
        NameKind::Builtin => (2, BUILT_IN),
    }
}

impl Server {
    pub fn semantic_tokens_full(
        &mut self,
        params: SemanticTokensParams,
    ) -> Option<SemanticTokensResult> {
        let view = self.view(&params.text_document.uri)?;
        let mut previous = Position::default();
        let token = |Colouring { range, kind, is_declaration }| {
            let Range { start, end } = view.lines.range(range);
            let (token_type, modifiers) = encode(kind);
            let before = std::mem::replace(&mut previous, start);
            SemanticToken {
                delta_line: start.line - before.line,
                delta_start: start.character
                    - if start.line == before.line { before.character } else { 0 },
                length: end.character.saturating_sub(start.character),
                token_type,
                token_modifiers_bitset: modifiers | if is_declaration { DECLARATION } else { 0 },
            }
        };
        let data = view.model.colourings(view.file).into_iter().map(token).collect();
        Some(SemanticTokens { result_id: None, data }.into())
    }
}
