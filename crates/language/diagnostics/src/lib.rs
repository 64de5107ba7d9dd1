//! Source spans and the one diagnostic type.

mod code;
mod diagnostic;
mod embedding;
mod sources;
mod span;

pub use code::{Code, Group};
pub use diagnostic::{Diagnostic, Edit, Fix, Related, Severity};
pub use embedding::{Embedding, OffsetMap};
pub use sources::{Source, Sources, is_utf16};
pub use span::{FileId, Span};
pub use text_size::{TextRange, TextSize};
