//! Standard input and output. Those of tokio hand each read, write and flush to another thread,
//! which takes longer than checking a small program.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

/// The input, and a signal of its end. It is read without limit, so that a client that writes
/// before it reads cannot deadlock with a blocked write of ours.
pub fn input(runtime: Handle) -> io::Result<(DuplexStream, oneshot::Receiver<()>)> {
    let (input, mut feed) = tokio::io::duplex(usize::MAX);
    let (signal, closed) = oneshot::channel();
    std::thread::Builder::new().spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(bytes @ [_, ..]) = stdin.fill_buf() {
            let length = bytes.len();
            if runtime.block_on(feed.write_all(bytes)).is_err() {
                break;
            }
            stdin.consume(length);
        }
        let _ = signal.send(());
    })?;
    Ok((input, closed))
}

/// Writes block, and skip the line buffer that would split a message after its header.
pub struct Output(File);

pub fn output() -> io::Result<Output> {
    #[cfg(unix)]
    let own = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?;
    #[cfg(windows)]
    let own = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned()?;
    Ok(Output(own.into()))
}

impl AsyncWrite for Output {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Poll::Ready((&self.0).write_all(bytes).map(|()| bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
