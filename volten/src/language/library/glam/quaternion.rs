//! Quaternions.

use glam::{DQuat, Quat};
use volten_macros::twin;

use super::super::float::real;
use super::super::same;
use super::vector::from_fn;
use super::{Lanes, Real, Vector3, Vector4, numbers, regroup};

macro_rules! quaternions {
    ($($ty:ty: $lane:ty),*) => {$(
        impl Lanes for $ty {
            type Lane = $lane;
            type Array = [$lane; 4];
        }

        impl QuaternionMethods for $ty {}
    )*};
}

quaternions!(Quat: f32, DQuat: f64);

/// Its four numbers.
#[twin]
fn vector<Q: Lanes>(quaternion: Q) -> Vector4<Q> {
    same(quaternion)
}

/// The last of them.
#[twin]
fn scalar<Q: Lanes>(quaternion: Q) -> Q::Lane {
    numbers::<Q, 4>(quaternion)[3]
}

/// `end`, or the same rotation with the other sign, whichever is nearer to `start`.
#[twin]
fn nearer<Q: QuaternionMethods>(start: Q, end: Q) -> Vector4<Q> {
    vector(end) * if start.dot(end) < real(0.0) { real::<Q::Lane>(-1.0) } else { real(1.0) }
}

/// A rotation about x, y or z.
#[twin]
fn about<Q: QuaternionMethods>(axis: usize, angle: Q::Lane) -> Q {
    Q::from_axis_angle(from_fn(|at| if at == axis { real(1.0) } else { real(0.0) }), angle)
}

#[twin]
pub trait QuaternionMethods: Lanes<Lane: Real> {
    fn from_xyzw(x: Self::Lane, y: Self::Lane, z: Self::Lane, w: Self::Lane) -> Self {
        regroup([x, y, z, w])
    }

    fn from_array(array: Self::Array) -> Self {
        regroup(array)
    }

    fn to_array(&self) -> Self::Array {
        regroup(*self)
    }

    fn from_vec4(vector: Vector4<Self>) -> Self {
        same(vector)
    }

    fn xyz(self) -> Vector3<Self> {
        regroup(self)
    }

    fn from_axis_angle(axis: Vector3<Self>, angle: Self::Lane) -> Self {
        let half = angle * real::<Self::Lane>(0.5);
        regroup((axis * half.sin(), half.cos()))
    }

    fn to_axis_angle(self) -> (Vector3<Self>, Self::Lane) {
        let (sine, [zero, one]) = (self.xyz().length(), [real::<Self::Lane>(0.0), real(1.0)]);
        let half = sine.atan2(scalar(self));
        if sine >= real(1e-8) {
            (self.xyz() / sine, half + half)
        } else {
            (regroup([one, zero, zero]), zero)
        }
    }

    fn from_scaled_axis(axis: Vector3<Self>) -> Self {
        Self::from_axis_angle(axis.normalize_or_zero(), axis.length())
    }

    fn to_scaled_axis(self) -> Vector3<Self> {
        let (axis, angle) = self.to_axis_angle();
        axis * angle
    }

    fn from_rotation_x(angle: Self::Lane) -> Self {
        about(0, angle)
    }

    fn from_rotation_y(angle: Self::Lane) -> Self {
        about(1, angle)
    }

    fn from_rotation_z(angle: Self::Lane) -> Self {
        about(2, angle)
    }

    fn conjugate(self) -> Self {
        regroup((-self.xyz(), scalar(self)))
    }

    fn inverse(self) -> Self {
        self.conjugate()
    }

    fn dot(self, other: Self) -> Self::Lane {
        vector(self).dot(vector(other))
    }

    fn length(self) -> Self::Lane {
        vector(self).length()
    }

    fn length_squared(self) -> Self::Lane {
        vector(self).length_squared()
    }

    fn length_recip(self) -> Self::Lane {
        vector(self).length_recip()
    }

    fn normalize(self) -> Self {
        same(vector(self).normalize())
    }

    fn is_normalized(self) -> bool {
        vector(self).is_normalized()
    }

    fn is_finite(self) -> bool {
        vector(self).is_finite()
    }

    fn is_nan(self) -> bool {
        vector(self).is_nan()
    }

    fn abs_diff_eq(self, other: Self, most: Self::Lane) -> bool {
        vector(self).abs_diff_eq(vector(other), most)
    }

    fn angle_between(self, other: Self) -> Self::Lane {
        let half = self.dot(other).abs().min(real(1.0)).acos();
        half + half
    }

    fn lerp(self, end: Self, share: Self::Lane) -> Self {
        same(vector(self).lerp(nearer(self, end), share).normalize())
    }

    fn slerp(self, end: Self, share: Self::Lane) -> Self {
        let (start, end) = (vector(self), nearer(self, end));
        // It takes only sines of up to a right angle, and none where they would be too coarse.
        let half = (start - end).length().atan2((start + end).length());
        let weight = |share: Self::Lane| {
            let angle = (half + half) * share;
            let shortfall = angle * angle * real::<Self::Lane>(const { 1.0 / 6.0 });
            if half > real(1e-3) { angle.sin() } else { share - share * shortfall }
        };
        same((start * weight(real::<Self::Lane>(1.0) - share) + end * weight(share)).normalize())
    }

    fn mul_quat(self, other: Self) -> Self {
        let ((a, own), (b, theirs)) = ((self.xyz(), scalar(self)), (other.xyz(), scalar(other)));
        regroup((b * own + a * theirs + a.cross(b), own * theirs - a.dot(b)))
    }

    fn mul_vec3(self, point: Vector3<Self>) -> Vector3<Self> {
        let (axis, own) = (self.xyz(), scalar(self));
        let turned = axis * axis.dot(point) + axis.cross(point) * own;
        point * (own * own - axis.length_squared()) + turned + turned
    }
}
