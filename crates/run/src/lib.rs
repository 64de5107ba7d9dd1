//! One run of a model from end to end.
