//! Editor features as plain structs from a file and an offset.
