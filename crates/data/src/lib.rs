//! Stan JSON and R dump files, with source spans.
