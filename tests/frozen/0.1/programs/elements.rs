//! Each form of `#[derive(Element)]`, and the element types of volten and of other crates.

use bytemuck::{Pod, Zeroable};
use half::f16;
use volten::{Element, Feature, Gpu, Kernel, Matrix, Vector, args};

use crate::support::{Outcome, gpu};

/// What `body` makes of `x`.
fn apply<T: Element, U: Element>(gpu: &Gpu, x: T, body: &str) -> Outcome<U> {
    let kernel = Kernel::builder().each::<T>("x").returns::<U>().wgsl(body)?;
    Ok(gpu.call::<U>(&kernel, args! { x: &gpu.upload(&[x])? })?.read()?[0])
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Particle {
    position: Vector<f32, 3>,
    mass: Mass,
    r#type: Range,
    history: [f32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, volten::Element)]
#[repr(transparent)]
struct Mass(f32);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, volten_derive::Element)]
#[repr(C)]
struct Range(u32, u32);

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Row<T, const N: usize>
where
    T: Copy,
{
    cells: [T; N],
}

// SAFETY: it is an array of `Zeroable`s.
unsafe impl<T: Copy + Zeroable, const N: usize> Zeroable for Row<T, N> {}
// SAFETY: it is an array of `Pod`s.
unsafe impl<T: Pod, const N: usize> Pod for Row<T, N> {}

#[test]
fn derived_structs_keep_their_names_and_fields() -> Outcome {
    let gpu = gpu()?;
    let position = Vector([1.0, 2.0, 3.0]);
    let start = Particle { position, mass: Mass(2.0), r#type: Range(3, 4), history: [0.0, 5.0] };
    let body =
        "return Particle(x.position * x.mass, x.history[1], Range(x.type._1, 0), x.history);";
    let position = Vector([2.0, 4.0, 6.0]);
    let end = Particle { position, mass: Mass(5.0), r#type: Range(4, 0), ..start };
    assert_eq!(apply::<_, Particle>(&gpu, start, body)?, end);
    assert_eq!(apply::<_, i32>(&gpu, Row { cells: [1, 2, 3] }, "return x.cells[2];")?, 3);

    let kernel = Kernel::builder().declare::<Range>().scalar::<Particle>("p").returns::<u32>();
    let kernel = kernel.glsl("return Range(1u, p.type._0)._1;")?;
    assert_eq!(gpu.call::<u32>(&kernel, args! { p: start }.threads(1))?.read()?, [3]);
    Ok(())
}

#[test]
fn vectors_and_matrices_are_arrays_on_the_host() -> Outcome {
    let (mut vector, mut matrix) = (Vector::<f32, 2>::default(), Matrix::from([[1.0f32; 3]; 2]));
    vector[1] = 2.0;
    matrix[1][2] = 7.0;
    assert_eq!(<[f32; 2]>::from(vector), [0.0, 2.0]);
    assert_eq!(<[[f32; 3]; 2]>::from(matrix), matrix.0);
    let product: Vector<f32, 3> = apply(&*gpu()?, matrix, "return x * vec2f(1.0, 2.0);")?;
    assert_eq!(product, Vector::from([3.0, 3.0, 15.0]));
    assert_eq!(Matrix([[0.0f32; 2]; 2]), Matrix::default());
    Ok(())
}

#[test]
fn glams_types_are_vectors_and_matrices() -> Outcome {
    use glam::{IVec2, Mat3, Quat, UVec4, Vec3, Vec3A};
    let gpu = gpu()?;
    let scale = Mat3::from_diagonal(Vec3::new(1.0, 2.0, 3.0));
    assert_eq!(
        apply::<_, Vec3A>(&gpu, scale, "return x * vec3f(2.0);")?,
        Vec3A::new(2.0, 4.0, 6.0)
    );
    assert_eq!(apply::<_, IVec2>(&gpu, UVec4::new(1, 2, 3, 4), "return -vec2i(x.wz);")?.x, -4);
    assert_eq!(apply::<_, f32>(&gpu, Quat::IDENTITY, "return x.w;")?, 1.0);
    Ok(())
}

#[test]
fn numbers_of_other_sizes_work_where_the_device_has_them() -> Outcome {
    let gpu = gpu()?;
    let has = |features: &[Feature]| features.iter().all(|&it| gpu.device().has(it));
    assert_eq!(apply::<_, [i32; 2]>(&gpu, 3u32, "return array(i32(x), -1);")?, [3, -1]);
    if has(&[Feature::F64]) {
        assert_eq!(apply::<_, f64>(&gpu, 1e100f64, "return x + x;")?, 2e100);
    }
    if has(&[Feature::Int64]) {
        assert_eq!(apply::<_, i64>(&gpu, 1u64 << 40, "return -i64(x);")?, -1 << 40);
    }
    if has(&[Feature::F16, Feature::Storage16, Feature::Uniform16]) {
        assert_eq!(apply::<_, f16>(&gpu, f16::ONE, "return x + x;")?.to_f32(), 2.0);
    }
    if has(&[Feature::Int8, Feature::Storage8, Feature::Int16, Feature::Storage16]) {
        let widen =
            Kernel::builder().each::<u8>("x").returns::<i16>().glsl("return -int16_t(x);")?;
        let x = gpu.upload(&[200u8, 1])?;
        assert_eq!(gpu.call::<i16>(&widen, args! { x: &x })?.read()?, [-200, -1]);
    }
    Ok(())
}
