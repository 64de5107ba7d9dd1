//! Settings, data files and the checks that need them.
