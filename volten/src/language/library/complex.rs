//! num-complex's `Complex32` and `Complex64`.

use num_complex::Complex;
use volten_compiler::rust::Operation;
use volten_macros::twin;

use super::float::{FloatMethods, real};
use super::foreign::{function, multiply, operators};
use super::same;
use crate::language::operators::{Operator, op};
use crate::language::slots::never;

/// What generic code needs of a complex number. A shadow does not import it.
pub trait Parts: Copy {
    type Real: FloatMethods;
}

#[twin]
fn parts<Z: Parts>(z: Z) -> [Z::Real; 2] {
    let z: Complex<Z::Real> = same(z);
    [z.re, z.im]
}

#[twin]
pub trait ComplexMethods: Parts {
    fn new(re: Self::Real, im: Self::Real) -> Self {
        same(Complex { re, im })
    }

    fn i() -> Self {
        Self::new(real(0.0), real(1.0))
    }

    fn cis(phase: Self::Real) -> Self {
        Self::new(phase.cos(), phase.sin())
    }

    fn from_polar(r: Self::Real, theta: Self::Real) -> Self {
        Self::cis(theta).scale(r)
    }

    fn to_polar(self) -> (Self::Real, Self::Real) {
        (self.norm(), self.arg())
    }

    fn norm_sqr(&self) -> Self::Real {
        let [re, im] = parts(*self);
        re * re + im * im
    }

    fn norm(self) -> Self::Real {
        let [re, im] = parts(self);
        re.hypot(im)
    }

    fn arg(self) -> Self::Real {
        let [re, im] = parts(self);
        im.atan2(re)
    }

    fn scale(&self, factor: Self::Real) -> Self {
        let [re, im] = parts(*self);
        Self::new(re * factor, im * factor)
    }

    fn unscale(&self, divisor: Self::Real) -> Self {
        let [re, im] = parts(*self);
        Self::new(re / divisor, im / divisor)
    }

    fn conj(&self) -> Self {
        let [re, im] = parts(*self);
        Self::new(re, -im)
    }

    fn inv(&self) -> Self {
        self.conj().unscale(self.norm_sqr())
    }

    fn exp(self) -> Self {
        let [re, im] = parts(self);
        Self::from_polar(re.exp(), im)
    }
}

#[twin]
fn product<Z: ComplexMethods>(a: Z, b: Z) -> Z {
    let ([a_re, a_im], [b_re, b_im]) = (parts(a), parts(b));
    Z::new(a_re * b_re - a_im * b_im, a_re * b_im + a_im * b_re)
}

#[twin]
fn quotient<Z: ComplexMethods>(a: Z, b: Z) -> Z {
    product(a, b.conj()).unscale(b.norm_sqr())
}

#[twin]
fn divide<Z: ComplexMethods>(a: &mut Z, b: Z) {
    *a = quotient(*a, b);
}

#[twin]
fn shifted<Z: ComplexMethods, const IS_SUM: bool>(a: Z, b: Z::Real) -> Z {
    let [re, im] = parts(a);
    Z::new(if IS_SUM { re + b } else { re - b }, im)
}

macro_rules! complex {
    ($($real:ty),*) => {$(
        impl Parts for Complex<$real> {
            type Real = $real;
        }

        impl ComplexMethods for Complex<$real> {}

        const _: () = {
            type Z = Complex<$real>;
            operators!(Add AddAssign Sub SubAssign Neg PartialEq: Z, Z => Operation::Lanes);
            operators!(Mul MulAssign Div DivAssign: Z, $real => Operation::Lanes);
            operators!(Mul: $real, Z => Operation::Lanes);
            operators!(Mul: Z, Z => function(|| product::<Z>::on_device(never(), never())));
            operators!(MulAssign: Z, Z => function(|| multiply::<Z>::on_device(never(), never())));
            operators!(Div: Z, Z => function(|| quotient::<Z>::on_device(never(), never())));
            operators!(DivAssign: Z, Z => function(|| divide::<Z>::on_device(never(), never())));
            operators!(Add: Z, $real => function(|| shifted::<Z, true>::on_device(never(), never())));
            operators!(Sub: Z, $real => function(|| shifted::<Z, false>::on_device(never(), never())));
        };
    )*};
}

complex!(f32, f64);
