//! Dense linear algebra on plain numbers.
