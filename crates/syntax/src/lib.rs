//! Lexer, recovering parser and lossless tree for Stan.
