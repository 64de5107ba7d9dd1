//! Keeping the memory that a large model frees from staying with the process.

/// Left to itself, glibc comes to serve blocks of up to 32 MB from a heap that it cannot shrink,
/// which costs a model with a million observations a third more memory.
pub fn return_large_blocks() {
    // SAFETY: these only set thresholds, and `main` calls them before it starts any thread.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}
