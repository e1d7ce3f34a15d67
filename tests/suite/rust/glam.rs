//! glam's types, against glam on the CPU.

use glam::{
    BVec3, DMat3, DMat4, DQuat, DVec3, DVec4, IVec2, IVec3, Mat2, Mat3, Mat3A, Mat4, Quat, UVec3,
    Vec2, Vec2Swizzles, Vec3, Vec3A, Vec3Swizzles, Vec4, Vec4Swizzles, dvec3, ivec3, vec2, vec3,
};
use volten::{Feature, closure};
use volten_tests::gpu;

use super::{check, is_near, outcomes};

/// Numbers, with zeros after them.
type Flat = [f32; 16];

#[volten::function]
trait Flatten {
    fn flat(self) -> Flat;
}

macro_rules! flatten {
    ($($($ty:ty),*: |$it:ident| $array:expr;)*) => {$($(
        #[volten::function]
        impl Flatten for $ty {
            fn flat(self) -> Flat {
                let ($it, mut flat) = (self, [0.0; 16]);
                for (to, from) in flat.iter_mut().zip($array) {
                    *to = from as f32;
                }
                flat
            }
        }
    )*)*};
}

flatten! {
    f32, f64, i32, u32: |it| [it];
    bool: |it| [u32::from(it)];
    Vec2, Vec3, Vec3A, Vec4, DVec3, IVec2, IVec3, UVec3, Quat, DQuat: |it| it.to_array();
    Mat2, Mat3, Mat3A, Mat4, DMat3, DMat4: |it| it.to_cols_array();
}

/// Checks each expression of `$numbers`, which are twelve random floats from -2 to 2. Keep the list short:
/// lavapipe's time to compile grows with the square of a kernel's size.
macro_rules! agree {
    ($gpu:expr, |$numbers:ident| { let $names:pat = $values:expr; $($expr:expr,)* }) => {{
        let mut random = fastrand::Rng::with_seed(7);
        let inputs = [(); 24].map(|()| [(); 12].map(|()| 4.0 * random.f32() - 2.0));

        #[volten::function]
        #[allow(unused_variables)]
        fn all($numbers: [f32; 12]) -> [Flat; [$(stringify!($expr)),*].len()] {
            let $names = $values;
            [$($expr.flat()),*]
        }

        let found = $gpu.map(&$gpu.upload(&inputs).unwrap(), closure!(|it| all(it))).unwrap();
        let rows = inputs.into_iter().zip(found.read().unwrap()).flat_map(|(input, found)| {
            let each = [$(stringify!($expr)),*].into_iter().zip(found).zip(all(input));
            each.map(move |((source, device), cpu)| super::Outcome { source, input, device, cpu })
        });
        check(&rows.collect::<Vec<_>>(), |found, right| {
            found.iter().zip(right).all(|(&a, &b)| is_near(a.into(), b.into(), 4e-3, 1.0))
        });
    }};
}

#[test]
fn float_vectors_agree() {
    let gpu = gpu();
    agree!(gpu, |n| {
        let (a, b, c, t) = (Vec3::from_slice(&n), vec3(n[3], n[4], n[5]), Vec3 { z: n[6], y: n[7], x: n[8] }, n[9]);
        a + b, a - t, t * c, a / (b.abs() + 1.0), -c, &a * &b, (a * 9.0) % (b.abs() + 1.0), a == b, c == c * 1.0,
        { let mut sum = c; sum += a; sum *= t; sum.y -= 1.0; sum }, a[(t + 2.0) as usize % 3], Vec3::X + Vec3::ONE,
        Vec3::splat(t), Vec3::from([t, 1.0, 2.0]), Vec3::from((a.xy(), t)), Vec3::default(), a.map(|it| it * it),
        a.with_x(t).with_z(1.0), c.dot(b), c.cross(a), a.min(b), a.max(c), a.clamp(-Vec3::ONE, b.abs()),
    });
    agree!(gpu, |n| {
        let (a, b, c, t) = (Vec3::from_slice(&n), vec3(n[3], n[4], n[5]), Vec3::new(n[6], n[7], n[8]), n[9]);
        c.min_element(), c.max_element(), c.element_sum(), c.element_product(), c.zyx(), c.xxzy(), c.extend(t).wz(),
        Vec3::select(a.cmplt(b) & !a.cmpge(c), a, c), a.cmple(b).any(), a.cmpgt(b).all(), c.cmpne(a).bitmask(),
        a.cmpeq(a.with_y(t)).test(1), Vec3::select(BVec3::new(t > 0.0, true, false), a, b), [a, b, c].iter().sum::<Vec3>(),
    });
    agree!(gpu, |n| {
        let (a, b, c, t) = (Vec3::from_slice(&n), vec3(n[3], n[4], n[5]), Vec3::new(n[6], n[7], n[8]), n[9]);
        a.signum(), a.round(), a.floor(), a.ceil(), a.trunc(), a.fract(), a.fract_gl(), a.exp(), a.exp2(),
        (a + 3.0).ln(), (a + 3.0).log2(), a.abs().sqrt(), a.sin(), a.sin_cos().1, (a + 3.0).recip(), a.abs().powf(1.5),
        a.copysign(b), a.div_euclid(b.abs() + 0.3), a.rem_euclid(b.abs() + 0.3), a.mul_add(b, c), a.saturate(),
    });
    agree!(gpu, |n| {
        let (a, b, c, t) = (Vec3::from_slice(&n), vec3(n[3], n[4], n[5]), Vec3::new(n[6], n[7], n[8]), n[9]);
        a.step(b), a.smoothstep(-Vec3::ONE, b.abs()), a.is_finite(), a.is_nan(), a.abs_diff_eq(b, 2.0), a.length(),
        a.length_recip(), a.distance(b), a.distance_squared(b), a.normalize(), (a * t.max(0.0)).normalize_or(b),
        (a * t.max(0.0)).normalize_or_zero(), a.normalize().is_normalized(), a.clamp_length(1.5, 2.0), a.lerp(b, t),
        a.midpoint(b), a.project_onto(b), a.reject_from(b), a.reflect(b.normalize()), a.angle_between(b),
        a.normalize().refract(b.normalize(), t.abs()), (a * 3.0).as_ivec3(), (a * 3.0).as_uvec3(),
    });
    agree!(gpu, |n| {
        let (a, b, c, d) = (vec2(n[0], n[1]), vec2(n[2], n[3]), Vec4::from_slice(&n[4..]), Vec3A::from_slice(&n[8..]));
        a.perp(), a.perp_dot(b), a.rotate(b), Vec2::from_angle(a.x), a.to_angle(), a.angle_to(b), a.yx().extend(1.0),
        c * c.w, c.truncate(), c.wzyx(), c.with_w(a.x).dot(c), Vec4::from((a, b)), Vec4::select(c.cmplt(Vec4::ZERO), c, -c),
        Vec4::from(<[f32; 4]>::from(c).map(f32::abs)), d.cross(d.yzx()), d.x + d.z, Vec3::from(d), Vec3A::from(c.xyz()) * d,
        { let mut e = d; e.y = c.z; e }, d.normalize().extend(1.0), <(f32, f32)>::from(a).1,
    });
}

#[test]
fn integer_vectors_agree() {
    let gpu = gpu();
    agree!(gpu, |n| {
        let (a, b) = ((Vec3::from_slice(&n) * 20.0).as_ivec3(), ivec3(n[3] as i32 * 3 + 1, -5, 7));
        a + b, a * 3 - b, a / b, a % b, -a, !a, a & b, a | 1, a ^ b, a << 2i32, a >> 1u32, a.abs(), a.signum(), a.dot(b),
        a.cross(b), a.min(b), a.div_euclid(b), a.rem_euclid(b), a.distance_squared(b), a.manhattan_distance(b),
        a.chebyshev_distance(b), a.as_uvec3().wrapping_add(UVec3::splat(50)), a.abs().as_uvec3().saturating_sub(UVec3::splat(9)),
        a.as_vec3(), a.xz().perp(), a.cmpgt(b).bitmask(), a != b,
    });
}

macro_rules! rotations {
    ($gpu:ident, $n:ident, $vector:expr, $quat:ident, $mat3:ident, $mat4:ident, $vec3:ident, $vec4:ident) => {
        agree!($gpu, |$n| {
            let ([a, b, c], [p, q]) = ([0, 3, 6].map($vector), [0, 6].map($vector).map($quat::from_scaled_axis));
            p, p * q, p * c, p.mul_vec3(c), -p + q * 2.0, p.conjugate(), p.inverse() * p, p.dot(q), p.length(), p.w,
            (p * 3.0).normalize(), p.lerp(q, 0.3), p.slerp(q, 0.3), p.slerp(p, 0.3), p.angle_between(q), p.xyz(),
            p.to_axis_angle().0, p.to_scaled_axis(), $quat::from_axis_angle(b.normalize(), a.x), $quat::IDENTITY * q,
            $quat::from_rotation_x(a.x) * $quat::from_rotation_y(a.y) * $quat::from_rotation_z(a.z),
            { let mut r = p; r *= q; r }, $quat::from_xyzw(a.x, a.y, a.z, b.x), $quat::from_vec4(a.extend(b.y)),
        });
        agree!($gpu, |$n| {
            let ([a, b, c], p) = ([0, 3, 6].map($vector), $quat::from_scaled_axis([9].map($vector)[0]));
            $mat3::from_cols(a, b, c) * c, $mat3::from_cols(a, b, c) * $mat3::from_quat(p), $mat3::from_cols(a, b, c).transpose(),
            $mat3::from_cols(a, b, c).determinant(), ($mat3::from_cols(a, b, c) + $mat3::IDENTITY * 7.0).inverse(),
            $mat3::from_cols(a, b, c).row(1) + $mat3::from_diagonal(b).col(1), $mat3::from_axis_angle(a.normalize(), b.x),
            $mat3::from_rotation_x(a.x) * $mat3::from_rotation_y(a.y) - $mat3::from_angle(a.z),
            ($mat3::from_translation(a.xy()) * $mat3::from_scale(b.xy())).transform_point2(c.xy()).extend(0.0),
            $mat3::from_mat4($mat4::from_rotation_translation(p, a)), $mat4::from_mat3($mat3::from_cols(a, b, c)),
            $mat4::from_scale_rotation_translation(b.abs() + 1.0, p, a).inverse(),
            $mat4::from_rotation_translation(p, a).transform_point3(b), $mat4::from_rotation_translation(p, a).transform_vector3(b),
            $mat4::from_cols(a.extend(0.1), b.extend(0.0), c.extend(0.2), $vec4::W * 3.0).project_point3(a),
            $mat4::from_cols(a.extend(b.x), b.extend(c.y), c.extend(a.z), $vec4::ONE).determinant(),
            ($mat4::from_cols(a.extend(b.x), b.extend(c.y), c.extend(a.z), $vec4::ONE) + $mat4::IDENTITY * 9.0).inverse(),
            ($mat4::from_translation(a) * $mat4::from_scale(b) * c.extend(1.0)).xyz() + $vec3::Y,
        });
    };
}

#[test]
fn quaternions_and_matrices_agree() {
    let gpu = gpu();
    rotations!(gpu, n, |at: usize| Vec3::from_slice(&n[at..]), Quat, Mat3, Mat4, Vec3, Vec4);
    agree!(gpu, |n| {
        let (m, a) = (Mat2::from_cols_array(&[n[0], n[1], n[2], n[3]]), Vec3A::from_slice(&n[4..]));
        m * m.y_axis, m.determinant(), (m + Mat2::IDENTITY * 5.0).inverse(), Mat2::from_angle(n[4]) * m, m.abs(), m == m,
        { let mut it = m; it.x_axis.y = 1.0; it *= m; it }, Mat3A::from_cols(a, a.yzx(), Vec3A::Z) * a,
        Mat3A::from_rotation_z(a.x) * Vec3::from(a), Mat3A::from(Mat3::from_rotation_y(a.y)), Quat::from_rotation_x(a.x) * a,
    });
}

#[test]
fn types_of_f64_agree() {
    let gpu = gpu();
    if gpu.supports(&[Feature::F64, Feature::Int64]) {
        rotations!(
            gpu,
            n,
            |at: usize| dvec3(n[at].into(), n[at + 1].into(), n[at + 2].into()),
            DQuat,
            DMat3,
            DMat4,
            DVec3,
            DVec4
        );
    }
}

#[test]
fn buffers_hold_them_with_their_padding() {
    let gpu = gpu();
    let inputs =
        [1.0, -2.0].map(|it| Mat3A::from_cols_array(&std::array::from_fn(|at| it * at as f32)));
    let all = outcomes!(gpu, inputs, |m: Mat3A| -> Vec3A {
        m.y_axis;
        m * Vec3A::ONE;
        m.row(2);
        [m.x_axis, m.z_axis].into_iter().product();
    });
    check(&all, PartialEq::eq);
}
