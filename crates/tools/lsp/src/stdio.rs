//! The protocol's messages on standard input and output, read and written by blocking calls.

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

use crate::hosts::Hosts;
use crate::lenient::Spellings;

/// Reads the next message's body into `body`. `None` at the end of the input.
pub fn read_message(input: &mut impl BufRead, body: &mut Vec<u8>) -> Option<()> {
    let mut length = None;
    let length = loop {
        body.clear();
        input.read_until(b'\n', body).ok().filter(|&read| read > 0)?;
        let header = str::from_utf8(body).unwrap_or("?").trim_ascii();
        match (header.split_once(':'), length) {
            (Some((name, value)), _) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim_ascii().parse().ok();
            }
            (_, Some(length)) if header.is_empty() => break length,
            _ => {}
        }
    };
    body.clear();
    input.take(length).read_to_end(body).ok().filter(|&read| read as u64 == length).map(drop)
}

/// Standard output without Rust's line buffering, which would write header and body separately.
#[derive(Clone)]
pub struct Output {
    file: Arc<Mutex<File>>,
    pub spellings: Spellings,
    pub hosts: Hosts,
}

impl Output {
    pub fn new() -> io::Result<Output> {
        #[cfg(unix)]
        let own = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
        #[cfg(windows)]
        let own = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
        Ok(Output {
            file: Arc::new(Mutex::new(own.into())),
            spellings: Spellings::default(),
            hosts: Hosts::default(),
        })
    }

    pub fn send(&self, message: &impl Serialize) {
        let mut body = self.body(message);
        if Hosts::may_concern(&body) {
            let message = serde_json::to_value(message).expect("the protocol's types are JSON");
            let Some(message) = self.hosts.outgoing(message) else { return };
            body = self.body(&message);
        }
        let length = body.len().to_string();
        let framed = [b"Content-Length: ", length.as_bytes(), b"\r\n\r\n", &body].concat();
        // Fails only once the client has gone, which ends the input too.
        let _ = self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(&framed);
    }

    fn body(&self, message: &impl Serialize) -> Vec<u8> {
        let mut body = Vec::with_capacity(1024);
        let written = match self.spellings.restored(message) {
            Some(restored) => serde_json::to_writer(&mut body, &restored),
            None => serde_json::to_writer(&mut body, message),
        };
        written.expect("the protocol's types are JSON");
        body
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_are_as_long_as_their_header_says_and_a_cut_one_ends_the_input() {
        let mut input = "Content-Length: 3\r\nContent-Type: a; charset=utf-8\r\n\r\né\n\
                         \r\ncontent-length:2\r\n\r\n{}Content-Length: 99999999999\r\n\r\n{}"
            .as_bytes();
        let mut body = Vec::new();
        let next = || read_message(&mut input, &mut body).map(|()| body.clone());
        assert_eq!(Vec::from_iter(std::iter::from_fn(next)), ["é\n".as_bytes(), b"{}"]);
    }
}
