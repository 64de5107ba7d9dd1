//! Formatter for Stan source.
