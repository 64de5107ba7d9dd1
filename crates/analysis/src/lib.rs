//! Incremental queries from Stan source to the typed program.
