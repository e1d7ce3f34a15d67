//! Vectors of floats.

use volten_macros::twin;

use super::super::float::real;
use super::vector::{SignedVector2Methods, Vector2Methods, Vector3Methods, VectorMethods};
use super::{Real, Signed, Vector, all, each, numbers, regroup, zip};

#[twin]
pub trait FloatVectorMethods: VectorMethods<Lane: Real> + Signed {
    fn abs(self) -> Self {
        each(self, |it| it.abs())
    }

    fn signum(self) -> Self {
        each(self, |it| it.signum())
    }

    fn round(self) -> Self {
        each(self, |it| it.round())
    }

    fn floor(self) -> Self {
        each(self, |it| it.floor())
    }

    fn ceil(self) -> Self {
        each(self, |it| it.ceil())
    }

    fn trunc(self) -> Self {
        each(self, |it| it.trunc())
    }

    fn fract(self) -> Self {
        each(self, |it| it.fract())
    }

    fn exp(self) -> Self {
        each(self, |it| it.exp())
    }

    fn exp2(self) -> Self {
        each(self, |it| it.exp2())
    }

    fn ln(self) -> Self {
        each(self, |it| it.ln())
    }

    fn log2(self) -> Self {
        each(self, |it| it.log2())
    }

    fn sqrt(self) -> Self {
        each(self, |it| it.sqrt())
    }

    fn sin(self) -> Self {
        each(self, |it| it.sin())
    }

    fn cos(self) -> Self {
        each(self, |it| it.cos())
    }

    fn recip(self) -> Self {
        each(self, |it| it.recip())
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn fract_gl(self) -> Self {
        self - self.floor()
    }

    fn powf(self, exponent: Self::Lane) -> Self {
        each(self, |it| it.powf(exponent))
    }

    fn copysign(self, sign: Self) -> Self {
        zip(self, sign, |a, b| a.copysign(b))
    }

    fn div_euclid(self, other: Self) -> Self {
        zip(self, other, |a, b| a.div_euclid(b))
    }

    fn rem_euclid(self, other: Self) -> Self {
        zip(self, other, |a, b| a.rem_euclid(b))
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        let one = |a: Self::Lane, b: Self::Lane, c: Self::Lane| a.mul_add(b, c);
        intrinsic!(Lanes, one, self, factor, term)
    }

    fn saturate(self) -> Self {
        self.clamp(Self::splat(real(0.0)), Self::splat(real(1.0)))
    }

    fn step(self, other: Self) -> Self {
        zip(self, other, |edge, it| if it < edge { real::<Self::Lane>(0.0) } else { real(1.0) })
    }

    fn smoothstep(self, low: Self, high: Self) -> Self {
        let share = ((self - low) / (high - low)).saturate();
        share * share * (Self::splat(real(3.0)) - (share + share))
    }

    fn is_finite(self) -> bool {
        all(self, self, |it, _| it.is_finite())
    }

    fn is_nan(self) -> bool {
        !all(self, self, |it, _| !it.is_nan())
    }

    fn abs_diff_eq(self, other: Self, most: Self::Lane) -> bool {
        all(self, other, |a, b| (a - b).abs() <= most)
    }

    fn length(self) -> Self::Lane {
        self.length_squared().sqrt()
    }

    fn length_recip(self) -> Self::Lane {
        self.length().recip()
    }

    fn distance(self, other: Self) -> Self::Lane {
        (self - other).length()
    }

    fn distance_squared(self, other: Self) -> Self::Lane {
        (self - other).length_squared()
    }

    fn normalize(self) -> Self {
        self * self.length_recip()
    }

    fn try_normalize(self) -> Option<Self> {
        let square = self.length_squared();
        ((square > real(0.0)) & square.is_finite()).then_some(self.normalize())
    }

    fn normalize_or(self, fallback: Self) -> Self {
        self.try_normalize().unwrap_or(fallback)
    }

    fn normalize_or_zero(self) -> Self {
        self.normalize_or(Self::default())
    }

    fn is_normalized(self) -> bool {
        (self.length_squared() - real::<Self::Lane>(1.0)).abs() <= real(2e-4)
    }

    fn clamp_length(self, min: Self::Lane, max: Self::Lane) -> Self {
        self.clamp_length_min(min).clamp_length_max(max)
    }

    fn clamp_length_min(self, min: Self::Lane) -> Self {
        if self.length_squared() < min * min { self.normalize() * min } else { self }
    }

    fn clamp_length_max(self, max: Self::Lane) -> Self {
        if self.length_squared() > max * max { self.normalize() * max } else { self }
    }

    fn lerp(self, other: Self, share: Self::Lane) -> Self {
        self * (real::<Self::Lane>(1.0) - share) + other * share
    }

    fn midpoint(self, other: Self) -> Self {
        (self + other) * real::<Self::Lane>(0.5)
    }

    fn project_onto(self, other: Self) -> Self {
        other * (self.dot(other) / other.length_squared())
    }

    fn reject_from(self, other: Self) -> Self {
        self - self.project_onto(other)
    }

    fn project_onto_normalized(self, other: Self) -> Self {
        other * self.dot(other)
    }

    fn reject_from_normalized(self, other: Self) -> Self {
        self - self.project_onto_normalized(other)
    }

    fn reflect(self, normal: Self) -> Self {
        let along = self.project_onto_normalized(normal);
        self - (along + along)
    }

    fn refract(self, normal: Self, ratio: Self::Lane) -> Self {
        let across = self.reject_from_normalized(normal) * ratio;
        let (one, cosine) = (real::<Self::Lane>(1.0), self.dot(normal));
        let square = one - ratio * ratio * (one - cosine * cosine);
        if square >= real(0.0) { across - normal * square.sqrt() } else { Self::default() }
    }
}

impl<V: Vector<Lane: Real> + Signed> FloatVectorMethods for V {}

#[twin]
pub trait FloatVector2Methods: FloatVectorMethods + SignedVector2Methods {
    fn from_angle(angle: Self::Lane) -> Self {
        regroup([angle.cos(), angle.sin()])
    }

    fn to_angle(self) -> Self::Lane {
        let [x, y] = numbers(self);
        y.atan2(x)
    }

    fn angle_to(self, other: Self) -> Self::Lane {
        self.perp_dot(other).atan2(self.dot(other))
    }
}

impl<V: FloatVectorMethods + Vector2Methods<Lane: Signed>> FloatVector2Methods for V {}

#[twin]
pub trait FloatVector3Methods: FloatVectorMethods + Vector3Methods {
    fn angle_between(self, other: Self) -> Self::Lane {
        self.cross(other).length().atan2(self.dot(other))
    }
}

impl<V: FloatVectorMethods + Vector3Methods> FloatVector3Methods for V {}
