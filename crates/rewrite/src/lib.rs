//! Whole-model rewrites and the model's graph.
