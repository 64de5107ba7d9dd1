//! Log density, gradient and generated quantities of a Stan program.
