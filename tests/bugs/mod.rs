//! BUGS models, held to JAGS.

mod textbook;
mod vocabulary;
