//! Differential equations, roots and integrals on plain numbers.
