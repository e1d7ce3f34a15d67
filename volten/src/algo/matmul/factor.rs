//! The types that matrices can be multiplied in, and the kernels for each.

use std::fmt;
use std::hash::{Hash, Hasher};

use bytemuck::Pod;
use volten_shaders::product as spirv;

use crate::{Element, MatrixElement};

/// A number that [`matmul`](super::matmul) takes: `f32`, or with the feature `half-2` an `f16` or a `bf16`.
pub trait Factor: GemmFactor<Sum = f32> {}

/// A number that [`gemm`](super::gemm) takes. The two factors of a product need only have the same `Sum`.
///
/// | Factors | `Sum` |
/// |---|---|
/// | `f32`, and with the feature `half-2` `f16` and `bf16` | `f32` |
/// | `f64` | `f64` |
/// | `i8` | `i32`, which wraps on overflow |
///
/// Only volten implements it.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait GemmFactor: Pod + Formatted {
    /// The type in which their products are accumulated.
    type Sum: Element;
}

pub(super) trait Formatted {
    const FORMAT: &'static Format;
}

/// What the kernels must know of a type. Only those of the types that a program uses are linked.
pub(super) struct Format {
    pub name: &'static str,
    pub bytes: usize,
    pub sum: &'static Sum,
    /// Its type in cooperative matrices, and the kernel for two factors of it.
    pub cooperative: Option<(MatrixElement, &'static [u8])>,
}

/// A type of sum, and the kernels on plain arithmetic that make it.
pub(super) struct Sum {
    pub element: MatrixElement,
    pub bytes: usize,
    pub direct: &'static [u8],
    pub tiled: &'static [u8],
    pub add: &'static [u8],
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Format {}

impl Hash for Format {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

macro_rules! operands {
    ($($sum:ty: $element:ident, $direct:ident, $tiled:ident, $add:ident { $($(#[$cfg:meta])? $ty:ty, $cooperative:expr;)* })*) => {$($(
        $(#[$cfg])?
        impl GemmFactor for $ty {
            type Sum = $sum;
        }

        $(#[$cfg])?
        impl Formatted for $ty {
            const FORMAT: &'static Format = &Format {
                name: stringify!($ty),
                bytes: size_of::<$ty>(),
                sum: &Sum {
                    element: MatrixElement::$element,
                    bytes: size_of::<$sum>(),
                    direct: spirv::$direct,
                    tiled: spirv::$tiled,
                    add: spirv::$add,
                },
                cooperative: $cooperative,
            };
        }
    )*)*};
}

operands! {
    f32: F32, DIRECT_F32, TILED_F32, ADD_F32 {
        f32, None;
        #[cfg(feature = "half-2")] half::f16, Some((MatrixElement::F16, spirv::COOPERATIVE_F16));
        #[cfg(feature = "half-2")] half::bf16, Some((MatrixElement::Bf16, spirv::COOPERATIVE_BF16));
    }
    f64: F64, DIRECT_F64, TILED_F64, ADD_F64 { f64, None; }
    i32: I32, DIRECT_I32, TILED_I32, ADD_I32 { i8, Some((MatrixElement::I8, spirv::COOPERATIVE_I8)); }
}

impl Factor for f32 {}

#[cfg(feature = "half-2")]
impl Factor for half::f16 {}

#[cfg(feature = "half-2")]
impl Factor for half::bf16 {}
