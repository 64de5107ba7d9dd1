//! Draws, their summaries and Stan CSV.
