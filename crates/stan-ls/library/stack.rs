//! The deep stack that checking and evaluating a program need, whatever the caller's thread has.

use std::io;

use corosensei::stack::DefaultStack;
use stan_program::STACK_BYTES;

/// Switching to it takes nanoseconds, and only the pages that are used take memory.
pub struct DeepStack(DefaultStack);

impl DeepStack {
    pub fn new() -> io::Result<DeepStack> {
        DefaultStack::new(STACK_BYTES).map(DeepStack)
    }

    pub fn run<T>(&mut self, work: impl FnOnce() -> T) -> T {
        corosensei::on_stack(&mut self.0, work)
    }
}

/// A value that may hold a program's tree, which is as deep to drop as to walk.
pub struct Deep<T>(Option<T>);

impl<T> Deep<T> {
    pub fn new(value: T) -> Deep<T> {
        Deep(Some(value))
    }
}

impl<T> std::ops::DerefMut for Deep<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it is only taken when dropped")
    }
}

impl<T> std::ops::Deref for Deep<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is only taken when dropped")
    }
}

impl<T> Drop for Deep<T> {
    fn drop(&mut self) {
        if let Ok(mut stack) = DeepStack::new() {
            stack.run(|| self.0 = None);
        }
    }
}
