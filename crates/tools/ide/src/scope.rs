//! The variables that can be named at a place.

use stan_diagnostics::TextSize;
use stan_syntax::SyntaxKind::*;
use stan_syntax::view::{Node, Token};

use crate::cursor::{around, one_line};

#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub name: Token<'a>,
    /// A loop's variable has none.
    pub ty: Option<Node<'a>>,
    /// The sizes after the name, in removed syntax.
    array_sizes: Option<Node<'a>>,
}

impl Binding<'_> {
    /// The type as it is written, with any array sizes in front.
    pub fn type_text(&self) -> Option<String> {
        let element = one_line(self.ty?);
        Some(match self.array_sizes {
            Some(sizes) => format!("array{} {element}", one_line(sizes)),
            None => element,
        })
    }
}

/// The variables of a `Declaration`, a `Parameter` or a `ForStatement`.
pub(crate) fn bindings(node: Node) -> impl Iterator<Item = Binding> {
    let ty = node.nodes().next().filter(|_| node.kind() != ForStatement);
    let declarators = (node.kind() == Declaration).then(|| node.nodes().skip(1));
    let own = matches!(node.kind(), Parameter | ForStatement).then_some(node);
    declarators.into_iter().flatten().chain(own).filter_map(move |named| {
        let array_sizes = named.node(Sizes).filter(|_| named.kind() == Declarator);
        Some(Binding { name: named.token(Ident)?, ty, array_sizes })
    })
}

/// The latest declared comes first.
pub(crate) fn visible(root: Node, offset: TextSize) -> Vec<Binding> {
    let path = around(root, offset);
    let mut found = Vec::new();
    for (depth, &node) in path.iter().enumerate() {
        let inner = path.get(depth + 1);
        let end = inner.map_or(offset, |inner| inner.range().start());
        if node.kind() == ForStatement
            && node.token(RightParen).is_some_and(|close| close.range.end() <= offset)
        {
            found.extend(bindings(node));
        } else if matches!(node.kind(), Declaration | ParameterList) {
            let siblings = bindings(node).chain(node.nodes().flat_map(bindings));
            found.extend(siblings.filter(|sibling| sibling.name.range.end() < end));
        }
        for earlier in node.nodes().take_while(|child| child.range().end() <= end) {
            match earlier.kind() {
                Declaration => found.extend(bindings(earlier)),
                ModelBlock => {}
                kind if kind.is_program_block() || kind == ParameterList => {
                    let declarations = earlier.nodes().filter(|item| item.kind() != ForStatement);
                    found.extend(declarations.flat_map(bindings));
                }
                _ => {}
            }
        }
    }
    found.reverse();
    found
}
