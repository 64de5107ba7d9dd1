//! Stable names for the kinds of finding.

/// A kind of finding. Each is a `static` beside the check that reports it, and each crate lists
/// its own in `CODES`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Code {
    /// Lower-case words joined by hyphens.
    pub name: &'static str,
    pub group: Group,
    /// One sentence.
    pub summary: &'static str,
    /// Markdown without headings: why it matters, an example and its repair.
    pub explanation: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Group {
    Syntax,
    Type,
    Removed,
    Size,
    Data,
    Lint,
    Runtime,
    Sampler,
    Fit,
}

impl Group {
    pub const ALL: [Group; 9] = [
        Group::Syntax,
        Group::Type,
        Group::Removed,
        Group::Size,
        Group::Data,
        Group::Lint,
        Group::Runtime,
        Group::Sampler,
        Group::Fit,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Group::Syntax => "syntax",
            Group::Type => "type",
            Group::Removed => "removed",
            Group::Size => "size",
            Group::Data => "data",
            Group::Lint => "lint",
            Group::Runtime => "runtime",
            Group::Sampler => "sampler",
            Group::Fit => "fit",
        }
    }
}
