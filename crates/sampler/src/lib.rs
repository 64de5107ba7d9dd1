//! NUTS and its adaptation over any density.
