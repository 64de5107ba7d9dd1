//! The table of Stan's functions and distributions.
