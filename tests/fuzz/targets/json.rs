//! Stan JSON, read against declarations.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| stan_fuzz::read_data("data.json", bytes));
