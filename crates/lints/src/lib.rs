//! Legal Stan that is probably a mistake.
