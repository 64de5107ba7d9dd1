//! A real number in eight bytes: a constant, or a node of the graph being recorded.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::graph::{is_exact_trace, is_tracing, with_graph};
use crate::{Node, Op};

/// A node's number hides in a signalling NaN, which arithmetic never produces.
const NODE_TAG: u64 = 0x7FF4_5AA5;

/// Equality is identity: the same constant bit for bit, or the same node.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Real(u64);

impl Real {
    pub const ZERO: Real = Real::constant(0.0);
    pub const ONE: Real = Real::constant(1.0);
    pub const NAN: Real = Real::constant(f64::NAN);
    pub const INFINITY: Real = Real::constant(f64::INFINITY);
    pub const NEG_INFINITY: Real = Real::constant(f64::NEG_INFINITY);

    #[inline]
    pub const fn constant(x: f64) -> Real {
        Real(x.to_bits())
    }

    pub fn constants(numbers: &[f64]) -> Vec<Real> {
        numbers.iter().map(|&x| Real::constant(x)).collect()
    }

    #[inline]
    pub fn from_node(node: u32) -> Real {
        Real(NODE_TAG << 32 | u64::from(node))
    }

    #[inline]
    pub fn node(self) -> Option<u32> {
        (self.0 >> 32 == NODE_TAG).then_some(self.0 as u32)
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.node().is_none()
    }

    #[inline]
    pub fn as_constant(self) -> Option<f64> {
        self.is_constant().then_some(f64::from_bits(self.0))
    }

    /// The value, to decide on. A trace notes that it no longer holds at other points.
    #[inline]
    pub fn value(self) -> f64 {
        self.as_constant().unwrap_or_else(|| {
            with_graph(|graph| {
                graph.peeked = true;
                graph.value(self)
            })
        })
    }

    /// The value, only to word a message.
    #[inline]
    pub fn current(self) -> f64 {
        self.as_constant().unwrap_or_else(|| with_graph(|graph| graph.value(self)))
    }

    #[inline(always)]
    pub fn apply(op: Op, a: Real, b: Real) -> Real {
        match (a.as_constant(), b.as_constant()) {
            (Some(a), Some(b)) => Real::constant(op.value(a, b)),
            _ => Real::record(op, a, b),
        }
    }

    #[inline(never)]
    fn record(op: Op, a: Real, b: Real) -> Real {
        // What is impossible stays so, and a trace can then leave it out of a sum over states.
        if op == Op::Add && (a == Real::NEG_INFINITY || b == Real::NEG_INFINITY) && is_tracing() {
            let other = if a.is_constant() { b } else { a };
            if other.current() <= f64::MAX && other.usually_within(f64::NEG_INFINITY, f64::MAX) {
                return Real::NEG_INFINITY;
            }
        }
        with_graph(|graph| graph.operation(op, a, b))
    }

    /// How a recorded number was computed.
    pub fn definition(self) -> Option<Node> {
        self.node().map(|node| with_graph(|graph| graph.nodes[node as usize]))
    }

    /// The same number as a node, so that it does not count as a constant.
    pub fn recorded(self) -> Real {
        if self.is_constant() { Real::record(Op::Add, self, Real::ZERO) } else { self }
    }

    /// The same number, for a comparison or a rounding in a trace. A plan computes it and all that
    /// it depends on bit for bit as written, since the last bit may decide.
    pub fn exact(self) -> Real {
        match self.definition() {
            None | Some(Node::Input | Node::Operation(Op::Exact, ..)) => self,
            Some(_) if is_exact_trace() => self,
            Some(_) => Real::record(Op::Exact, self, Real::ZERO),
        }
    }

    /// `then` where `self` is not 0, and else `otherwise`. The arm not taken may be NaN.
    pub fn select(self, then: impl Into<Real>, otherwise: impl Into<Real>) -> Real {
        let (then, otherwise) = (then.into(), otherwise.into());
        match self.as_constant() {
            Some(0.0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None if otherwise == Real::ZERO => Real::apply(Op::When, self, then),
            None if then == Real::ZERO => Real::apply(Op::Unless, self, otherwise),
            None => Real::apply(Op::When, self, then) + Real::apply(Op::Unless, self, otherwise),
        }
    }

    pub fn pow(self, exponent: impl Into<Real>) -> Real {
        let exponent = exponent.into();
        match exponent.as_constant() {
            Some(2.0) => self.square(),
            Some(1.0) => self,
            _ => Real::apply(Op::Pow, self, exponent),
        }
    }

    pub fn trunc(self) -> Real {
        self.as_constant().map_or_else(|| self.sign() * self.abs().floor(), |x| x.trunc().into())
    }

    pub fn trigamma(self) -> Real {
        Real::apply(Op::Polygamma, self, Real::ONE)
    }
}

macro_rules! unary_methods {
    ($($name:ident $op:ident),* $(,)?) => {
        impl Real {$(
            #[inline]
            pub fn $name(self) -> Real {
                Real::apply(Op::$op, self, Real::ZERO)
            }
        )*}
    };
}

unary_methods! {
    abs Abs, sign Sign, floor Floor, square Square, sqrt Sqrt, exp Exp, exp_m1 Expm1, ln Log, ln_1p Log1p,
    log1p_exp Log1pExp, log1m_exp Log1mExp, inv_logit InvLogit, lgamma Lgamma, digamma Digamma, erf Erf,
    erfc Erfc, log_normal_cdf LogNormalCdf, sin Sin, cos Cos, tan Tan, asin Asin, acos Acos, atan Atan,
    sinh Sinh, cosh Cosh, tanh Tanh, cbrt Cbrt, exp2 Exp2, log2 Log2, log10 Log10,
}

macro_rules! binary_methods {
    ($($name:ident $op:ident),* $(,)?) => {
        impl Real {$(
            #[inline]
            pub fn $name(self, other: impl Into<Real>) -> Real {
                Real::apply(Op::$op, self, other.into())
            }
        )*}
    };
}

binary_methods! {
    min Min, max Max, less Less, less_or_equal LessOrEqual, equals Equal, log_sum_exp LogSumExp, atan2 Atan2,
    scale Scale, hypot Hypot, remainder Remainder,
}

macro_rules! arithmetic {
    ($($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl<T: Into<Real>> $op<T> for Real {
            type Output = Real;

            #[inline]
            fn $method(self, other: T) -> Real {
                Real::apply(Op::$op, self, other.into())
            }
        }

        impl $op<Real> for f64 {
            type Output = Real;

            #[inline]
            fn $method(self, other: Real) -> Real {
                Real::apply(Op::$op, self.into(), other)
            }
        }

        impl<T: Into<Real>> $assign<T> for Real {
            #[inline]
            fn $assign_method(&mut self, other: T) {
                *self = Real::apply(Op::$op, *self, other.into());
            }
        }
    )*};
}

arithmetic!(Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign, Div div DivAssign div_assign);

impl Neg for Real {
    type Output = Real;

    #[inline]
    fn neg(self) -> Real {
        Real::apply(Op::Neg, self, Real::ZERO)
    }
}

impl From<f64> for Real {
    #[inline]
    fn from(x: f64) -> Real {
        Real::constant(x)
    }
}

impl Sum for Real {
    fn sum<I: Iterator<Item = Real>>(terms: I) -> Real {
        Real::total(&terms.collect::<Vec<Real>>())
    }
}

impl fmt::Debug for Real {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.node() {
            Some(node) => write!(f, "#{node}"),
            None => write!(f, "{:?}", f64::from_bits(self.0)),
        }
    }
}
