//! Turns a recorded graph into SIMD kernels and native code.
