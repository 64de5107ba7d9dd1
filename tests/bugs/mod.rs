//! BUGS models, held to JAGS.

mod commands;
mod textbook;
mod vocabulary;
