//! Tests that drive the real binary. They are one program, so that it is linked once.

mod bugs;
mod calls;
mod check;
mod cmdstan_folder;
mod data;
mod embedded;
mod engine;
mod format;
mod library;
mod limits;
#[cfg(unix)]
mod manual;
mod platform;
mod predict;
mod reference;
mod report;
mod rewrite;
mod run;
mod server;
mod support;
