//! Square matrices, which are structs of columns.

use glam::{
    DMat2, DMat3, DMat4, DVec2, DVec3, DVec4, Mat2, Mat3, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4,
};
use volten_macros::twin;

use super::super::float::real;
use super::super::same;
use super::float::FloatVectorMethods;
use super::vector::{from_fn, lane};
use super::{Lanes, Real, Vector, Vector2, Vector3, Vector4, all, each, numbers, regroup, zip};
use crate::element::Element;

/// What generic code needs of a matrix. A shadow does not import it, so its names hide none of the user's.
pub trait Matrix: Lanes<Lane: Real> {
    type Column: FloatVectorMethods<Lane = Self::Lane>;
    /// A vector as long as a column, with no padding.
    type Packed: Vector<Lane = Self::Lane>;
    type Columns: Element + Default;
}

macro_rules! matrices {
    ($($ty:ty: $column:ty, $packed:ty, $lane:ty, $len:literal, $($methods:ident)*;)*) => {$(
        impl Lanes for $ty {
            type Lane = $lane;
            type Array = [$lane; $len * $len];
        }

        impl Matrix for $ty {
            type Column = $column;
            type Packed = $packed;
            type Columns = [[$lane; $len]; $len];
        }

        $(impl $methods for $ty {})*
    )*};
}

matrices! {
    Mat2: Vec2, Vec2, f32, 2, Matrix2Methods;
    Mat3: Vec3, Vec3, f32, 3, Matrix3Methods RotationMethods;
    Mat3A: Vec3A, Vec3, f32, 3, Matrix3Methods RotationMethods;
    Mat4: Vec4, Vec4, f32, 4, Matrix4Methods RotationMethods;
    DMat2: DVec2, DVec2, f64, 2, Matrix2Methods;
    DMat3: DVec3, DVec3, f64, 3, Matrix3Methods RotationMethods;
    DMat4: DVec4, DVec4, f64, 4, Matrix4Methods RotationMethods;
}

type Quaternion<M> = <<M as Lanes>::Lane as Real>::Quaternion;
type Matrix3<M> = <<M as Lanes>::Lane as Real>::Matrix3;
type Matrix4<M> = <<M as Lanes>::Lane as Real>::Matrix4;

/// The fields that a matrix may have.
struct Fields<T> {
    x_axis: T,
    y_axis: T,
    z_axis: T,
    w_axis: T,
}

#[twin]
fn side<M: Matrix>() -> usize {
    <M::Column as Vector>::LEN
}

#[twin]
fn entry<M: Matrix>(matrix: &M, column: usize, row: usize) -> M::Lane {
    *lane(&matrix.col(column), row)
}

/// A matrix of the function's result for each column and row.
#[twin]
fn tabulate<M: Matrix>(function: impl Fn(usize, usize) -> M::Lane) -> M {
    let indices: M = regroup(std::array::from_fn::<usize, 16, _>(|at| at));
    intrinsic!(Lanes, |at: usize| function(at / side::<M>(), at % side::<M>()), indices)
}

/// The top left of `matrix`, with the rest of the identity around it.
#[twin]
fn resized<A: Matrix, B: Matrix<Lane = A::Lane>>(matrix: A) -> B {
    tabulate(|column, row| {
        if column < side::<A>() && row < side::<A>() {
            entry(&matrix, column, row)
        } else if column == row {
            real(1.0)
        } else {
            real(0.0)
        }
    })
}

/// `matrix`, with the first numbers of its last column replaced.
#[twin]
fn translated<M: Matrix, V: Vector<Lane = M::Lane>>(matrix: M, by: V) -> M {
    tabulate(|column, row| {
        if column == V::LEN && row < V::LEN { *lane(&by, row) } else { entry(&matrix, column, row) }
    })
}

/// The signed determinant of what is left without a column and a row.
#[twin]
fn cofactor<M: Matrix>(matrix: &M, column: usize, row: usize) -> M::Lane {
    let left =
        |x: usize, y: usize| entry(matrix, x + usize::from(x >= column), y + usize::from(y >= row));
    let pair = |a: usize, b: usize| left(a, 0) * left(b, 1) - left(b, 0) * left(a, 1);
    let minor = match side::<M>() {
        2 => left(0, 0),
        3 => pair(0, 1),
        _ => left(0, 2) * pair(1, 2) - left(1, 2) * pair(0, 2) + left(2, 2) * pair(0, 1),
    };
    if (column + row) % 2 == 0 { minor } else { -minor }
}

/// `matrix * vector`.
#[twin]
pub(super) fn transform<M: Matrix, V: Vector<Lane = M::Lane>>(matrix: M, vector: V) -> V {
    from_fn(|row| matrix.row(row).dot(same(vector)))
}

/// `a * b`.
#[twin]
pub(super) fn product<M: Matrix>(a: M, b: M) -> M {
    tabulate(|column, row| a.row(row).dot(b.col(column)))
}

#[twin]
pub trait MatrixMethods: Matrix {
    fn from_cols_array(array: &Self::Array) -> Self {
        regroup(*array)
    }

    fn to_cols_array(&self) -> Self::Array {
        regroup(*self)
    }

    fn from_cols_array_2d(columns: &Self::Columns) -> Self {
        regroup(*columns)
    }

    fn to_cols_array_2d(&self) -> Self::Columns {
        regroup(*self)
    }

    fn from_diagonal(diagonal: Self::Packed) -> Self {
        tabulate(|column, row| if column == row { *lane(&diagonal, row) } else { real(0.0) })
    }

    fn diagonal(&self) -> Self::Column {
        from_fn(|at| entry(self, at, at))
    }

    fn col(&self, index: usize) -> Self::Column {
        let fields: &Fields<Self::Column> = same(self);
        match index {
            0 => fields.x_axis,
            1 => fields.y_axis,
            2 if side::<Self>() > 2 => fields.z_axis,
            3 if side::<Self>() > 3 => fields.w_axis,
            _ => panic!("index out of bounds: there is no column {index}"),
        }
    }

    fn row(&self, index: usize) -> Self::Column {
        from_fn(|column| entry(self, column, index))
    }

    fn transpose(&self) -> Self {
        tabulate(|column, row| entry(self, row, column))
    }

    fn determinant(&self) -> Self::Lane {
        self.col(0).dot(from_fn(|row| cofactor(self, 0, row)))
    }

    fn inverse(&self) -> Self {
        let adjugate: Self = tabulate(|column, row| cofactor(self, row, column));
        adjugate.mul_scalar(self.col(0).dot(adjugate.row(0)).recip())
    }

    fn mul_scalar(&self, factor: Self::Lane) -> Self {
        zip(*self, factor, |a, b| a * b)
    }

    fn abs(&self) -> Self {
        each(*self, |it| it.abs())
    }

    fn is_finite(&self) -> bool {
        all(*self, *self, |it, _| it.is_finite())
    }

    fn is_nan(&self) -> bool {
        !all(*self, *self, |it, _| !it.is_nan())
    }

    fn abs_diff_eq(&self, other: Self, most: Self::Lane) -> bool {
        all(*self, other, |a, b| (a - b).abs() <= most)
    }
}

impl<M: Matrix> MatrixMethods for M {}

#[twin]
pub trait RotationMethods: Matrix {
    fn from_quat(rotation: Quaternion<Self>) -> Self {
        let ([x, y, z, w], one) = (numbers(rotation), real::<Self::Lane>(1.0));
        let twice = |it: Self::Lane| it + it;
        resized::<Matrix3<Self>, _>(regroup([
            [one - twice(y * y + z * z), twice(x * y + z * w), twice(x * z - y * w)],
            [twice(x * y - z * w), one - twice(x * x + z * z), twice(y * z + x * w)],
            [twice(x * z + y * w), twice(y * z - x * w), one - twice(x * x + y * y)],
        ]))
    }

    fn from_axis_angle(axis: Vector3<Self>, angle: Self::Lane) -> Self {
        Self::from_quat(Quaternion::<Self>::from_axis_angle(axis, angle))
    }

    fn from_rotation_x(angle: Self::Lane) -> Self {
        Self::from_quat(Quaternion::<Self>::from_rotation_x(angle))
    }

    fn from_rotation_y(angle: Self::Lane) -> Self {
        Self::from_quat(Quaternion::<Self>::from_rotation_y(angle))
    }

    fn from_rotation_z(angle: Self::Lane) -> Self {
        Self::from_quat(Quaternion::<Self>::from_rotation_z(angle))
    }
}

#[twin]
pub trait Matrix2Methods: Matrix {
    fn from_cols(x: Self::Column, y: Self::Column) -> Self {
        regroup([x, y])
    }

    fn from_angle(angle: Self::Lane) -> Self {
        let (sine, cosine) = angle.sin_cos();
        regroup([cosine, sine, -sine, cosine])
    }

    fn mul_vec2(&self, vector: Self::Column) -> Self::Column {
        transform(*self, vector)
    }

    fn mul_mat2(&self, other: &Self) -> Self {
        product(*self, *other)
    }
}

#[twin]
pub trait Matrix3Methods: RotationMethods {
    fn from_cols(x: Self::Column, y: Self::Column, z: Self::Column) -> Self {
        regroup([x, y, z])
    }

    fn from_mat4(matrix: Matrix4<Self>) -> Self {
        resized(matrix)
    }

    fn from_angle(angle: Self::Lane) -> Self {
        Self::from_rotation_z(angle)
    }

    fn from_scale(scale: Vector2<Self>) -> Self {
        Self::from_diagonal(regroup((scale, real::<Self::Lane>(1.0))))
    }

    fn from_translation(by: Vector2<Self>) -> Self {
        translated(Self::default(), by)
    }

    fn mul_vec3(&self, vector: Self::Packed) -> Self::Packed {
        transform(*self, vector)
    }

    fn mul_mat3(&self, other: &Self) -> Self {
        product(*self, *other)
    }

    fn transform_point2(&self, point: Vector2<Self>) -> Vector2<Self> {
        self.transform_vector2(point) + regroup::<Vector2<Self>, _, _>(self.col(2))
    }

    fn transform_vector2(&self, vector: Vector2<Self>) -> Vector2<Self> {
        from_fn(|row| vector.dot(regroup(self.row(row))))
    }
}

#[twin]
pub trait Matrix4Methods: RotationMethods {
    fn from_cols(x: Self::Column, y: Self::Column, z: Self::Column, w: Self::Column) -> Self {
        regroup([x, y, z, w])
    }

    fn from_mat3(matrix: Matrix3<Self>) -> Self {
        resized(matrix)
    }

    fn from_scale(scale: Vector3<Self>) -> Self {
        Self::from_diagonal(regroup((scale, real::<Self::Lane>(1.0))))
    }

    fn from_translation(by: Vector3<Self>) -> Self {
        translated(Self::default(), by)
    }

    fn from_rotation_translation(rotation: Quaternion<Self>, by: Vector3<Self>) -> Self {
        translated(Self::from_quat(rotation), by)
    }

    fn from_scale_rotation_translation(
        scale: Vector3<Self>,
        rotation: Quaternion<Self>,
        by: Vector3<Self>,
    ) -> Self {
        translated(product(Self::from_quat(rotation), Self::from_scale(scale)), by)
    }

    fn mul_vec4(&self, vector: Self::Column) -> Self::Column {
        transform(*self, vector)
    }

    fn mul_mat4(&self, other: &Self) -> Self {
        product(*self, *other)
    }

    fn transform_point3(&self, point: Vector3<Self>) -> Vector3<Self> {
        self.transform_vector3(point) + regroup::<Vector3<Self>, _, _>(self.col(3))
    }

    fn transform_vector3(&self, vector: Vector3<Self>) -> Vector3<Self> {
        from_fn(|row| vector.dot(regroup(self.row(row))))
    }

    fn project_point3(&self, point: Vector3<Self>) -> Vector3<Self> {
        let whole: Vector4<Self> = regroup((point, real::<Self::Lane>(1.0)));
        self.transform_point3(point) / whole.dot(same(self.row(3)))
    }
}
