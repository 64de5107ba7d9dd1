//! Coordinates in which a hierarchical posterior is near a standard normal.
//!
//! *Hyperparameters*, such as scales, stay as they are. Every other coordinate is an *effect*, and
//! is standardised by a normal approximation of its posterior given the hyperparameters and the
//! effects before it. That approximation is the product of two parts:
//!
//! - its own prior, with the location and the scale that the program computes at this very point;
//! - a *message* from the data and the later effects, fitted in warm-up.
//!
//! So an effect is non-centred where its prior dominates, and centred where the data do. The
//! messages are the columns of a sparse Cholesky factor of the Hessian, so they also remove the
//! correlations of crossed effects, time series and spatial fields.
//!
//! The map is triangular, and its Jacobian is exact. A poor fit costs time, and never changes the
//! posterior.

mod curvature;
mod fit;
mod formulas;
mod hierarchy;
mod layout;
mod mapping;
mod messages;
mod multipliers;
mod recursions;
mod ties;

pub use hierarchy::Hierarchy;
pub use layout::Layout;
pub use mapping::{Coordinates, Mapped, Mapping};
