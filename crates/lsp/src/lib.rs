//! The language server's protocol and scheduling.
