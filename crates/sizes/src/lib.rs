//! Symbolic sizes of a typed Stan program.
