//! Fused kernels against their stages, run one by one on a device.

use bytemuck::{Pod, Zeroable};

use super::*;
use crate::{Args, Element, Feature, Gpu, KernelBuilder, Vector, args};
use volten_compiler::Wire::{Buffer, Internal};
use volten_compiler::interface::Grid;

/// Long enough to be batched, with a last tile that is not full.
const LARGE: usize = (1 << 18) + 300;

struct Checked(Gpu);

impl Checked {
    fn new() -> Self {
        Self(Gpu::builder().validation(true).build().expect("a device and the layer"))
    }
}

impl Drop for Checked {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.0.stats().validation_errors == 0);
    }
}

fn fuse(nodes: &[(&Kernel, &[Wire])]) -> Result<Kernel> {
    link(None, nodes)
}

fn batch(kernel: &Kernel) -> Option<u32> {
    if let Grid::Linear { batch, .. } = kernel.interface().grid { Some(batch) } else { None }
}

fn unary<In: Element, Out: Element>() -> KernelBuilder {
    Kernel::builder().each::<In>("x").returns::<Out>()
}

/// Fuses kernels that each have an `each` and a result.
fn chain(kernels: &[&Kernel]) -> Result<Kernel> {
    let wires = |place: usize| {
        let from = place.checked_sub(1).map_or(Buffer(0), Wire::Node);
        [from, if place + 1 == kernels.len() { Buffer(1) } else { Internal }]
    };
    let wires: Vec<_> = (0..kernels.len()).map(wires).collect();
    let stages = kernels.iter().zip(&wires).map(|(&kernel, wires)| (kernel, &wires[..]));
    fuse(&stages.collect::<Vec<_>>())
}

fn floats(len: usize) -> Vec<f32> {
    (0..len).map(|i| (i as f32 * 0.737).sin() * 3.3).collect()
}

fn assert_same_bits(a: &[f32], b: &[f32]) {
    assert_eq!(a.len(), b.len());
    assert_eq!(a.iter().zip(b).position(|(a, b)| a.to_bits() != b.to_bits()), None);
}

#[test]
fn one_kernel_can_be_many_stages_each_with_its_own_scalar() -> Result<()> {
    let Checked(gpu) = &Checked::new();
    let kernel = unary::<u32, u32>().scalar::<u32>("k").wgsl("return x * 3u + k;")?;
    let fused = chain(&[&kernel; 8])?;
    assert_eq!(batch(&fused), Some(4));
    assert_eq!(fused.interface().buffers.len(), 2);
    for len in [1, 129, LARGE] {
        let input: Vec<_> = (0..len as u32).collect();
        let x = gpu.upload(&input)?;
        let args = (0..8u32).fold(Args::new().set("x#0", &x), |a, k| a.set(format!("k#{k}"), k));
        let right = input.iter().map(|&x| (0..8).fold(x, |x, k| x * 3 + k));
        assert!(gpu.call::<u32>(&fused, args)?.read()?.into_iter().eq(right));
    }
    Ok(())
}

#[test]
fn no_operation_merges_with_one_in_another_stage() -> Result<()> {
    let Checked(gpu) = &Checked::new();
    let bodies = ["x * 1.1", "x + 0.3", "x + 4096.0", "x - 4096.0", "x * 0.7", "x * 1.3"];
    let kernels = bodies.map(|body| unary::<f32, f32>().wgsl(&format!("return {body};")).unwrap());
    let fused = chain(&kernels.each_ref())?;
    let input = floats(LARGE);
    let got = gpu.call::<f32>(&fused, Args::new().set("x#0", &gpu.upload(&input)?))?;
    let right = input.iter().map(|x| (x * 1.1 + 0.3 + 4096.0 - 4096.0) * 0.7 * 1.3);
    assert_same_bits(&got.read()?, &right.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn intermediates_are_rounded_to_their_type() -> Result<()> {
    let Checked(gpu) = &Checked::new();
    let needs = [Feature::F16, Feature::Storage16, Feature::F64];
    assert!(needs.iter().all(|&feature| gpu.device().has(feature)), "this test needs {needs:?}");
    let narrow = unary::<f32, half::f16>().wgsl("return f16(x);")?;
    let widen = unary::<half::f16, f64>().glsl("return double(x) + 1e12lf;")?;
    let back = unary::<f64, f32>().glsl("return float(x - 1e12lf);")?;
    let x = gpu.upload(&floats(1000))?;
    let halves = gpu.call::<half::f16>(&narrow, args! { x: &x })?;
    let doubles = gpu.call::<f64>(&widen, args! { x: &halves })?;
    let right = gpu.call::<f32>(&back, args! { x: &doubles })?.read()?;
    let fused = chain(&[&narrow, &widen, &back])?;
    assert_same_bits(&gpu.call::<f32>(&fused, Args::new().set("x#0", &x))?.read()?, &right);
    assert_ne!(right, x.read()?);
    Ok(())
}

#[test]
fn stages_fan_in_gather_and_share_names_across_languages() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
    #[repr(C)]
    struct Item {
        place: Vector<u32, 3>,
        tags: [u32; 2],
    }
    let Checked(gpu) = &Checked::new();
    let left = (unary::<u32, Item>().input::<u32>("table").constant("C", 5u32))
        .helper("f", "struct S { a: u32 } var<private> n = 1u; fn f() -> u32 { n += C; return n; }")
        .wgsl("return Item(gid, array(x + S(f()).a, table[x % 9u] + table_shape.x));")?;
    let right = (unary::<u32, u32>().input::<u32>("table").scalar::<u32>("k").constant("C", 7u32))
        .helper("f", "struct S { int b; }; uint n = 2u; uint f() { return n *= C; }")
        .glsl("return x * k + f() + table[gid.y];")?;
    let join = (unary::<Item, Item>().each::<u32>("y").each_mut::<u32>("z"))
        .output::<u32>("total")
        .scalar::<Vector<u32, 2>>("k")
        .glsl("z += y; atomicAdd(total[0], 1u); x.tags[1] += y * k.y + x_shape.y; return x;")?;
    let fused = fuse(&[
        (&left, &[Buffer(1), Buffer(0), Internal]),
        (&right, &[Buffer(1), Buffer(0), Internal]),
        (&join, &[Wire::Node(0), Wire::Node(1), Buffer(2), Buffer(3), Buffer(4)]),
    ])?;

    let (table, k) = (gpu.upload(&[3u32, 1, 4, 1, 5, 9, 2])?, Vector([0u32, 11]));
    for shape @ [w, h] in [[13, 5], [513, 513]] {
        let x = gpu.upload(&(0..(w * h) as u32).collect::<Vec<_>>())?.with_shape(shape)?;
        let (mut z, mut total) = (x.try_clone()?, gpu.zeros::<u32>(1)?);
        let a = gpu.call::<Item>(&left, args! { x: &x, table: &table })?;
        let b = gpu.call::<u32>(&right, args! { x: &x, table: &table, k: 3u32 })?;
        let c =
            gpu.call::<Item>(&join, args! { x: &a, y: &b, z: &mut z, total: &mut total, k: k })?;
        let unfused = (c.read()?, z.read()?, total.read()?);

        let (mut z, mut total) = (x.try_clone()?, gpu.zeros::<u32>(1)?);
        let three = gpu.upload(&[3u32])?;
        let args = Args::new().set("table#0", &table).set("x#1", &x).set("z#2", &mut z);
        let args = args.set("total#3", &mut total).set("k#0", &three).set("k#1", k);
        let c = gpu.call::<Item>(&fused, args)?;
        assert!((c.read()?, z.read()?, total.read()?) == unfused);
        assert_eq!(c.shape(), x.shape());
    }
    Ok(())
}

#[test]
fn loaded_kernels_and_loops_fuse() -> Result<()> {
    let Checked(gpu) = &Checked::new();
    let source = "uint a[4]; for (uint i = 0; i < 6; i++) a[i] += x; return a[3];";
    let bytes = unary::<u32, u32>().glsl(source)?.to_bytes();
    // SAFETY: this process has just saved these bytes.
    let loaded = unsafe { Kernel::from_bytes(&bytes) }?;
    assert!(loaded.can_be_linked());
    let ignores = unary::<u32, u32>().wgsl("return gid.x;")?;
    let fused = chain(&[&loaded, &ignores, &loaded, &loaded])?;
    assert_eq!(batch(&fused), Some(1));
    let got = gpu.call::<u32>(&fused, Args::new().set("x#0", &gpu.zeros::<u32>(3)?))?;
    assert_eq!(got.read()?, [0, 9, 18]);
    Ok(())
}

#[test]
fn only_value_kernels_in_one_row_can_be_linked() -> Result<()> {
    let wgsl = unary::<f32, f32>().wgsl("return x;")?;
    let glsl = Kernel::builder().each_mut::<f32>("x").workgroup_size([64, 1, 1]).glsl("x++;")?;
    assert!(wgsl.can_be_linked() && glsl.can_be_linked());
    let others = [
        unary::<f32, f32>().workgroup_size([8, 8, 1]).wgsl("return x;")?,
        Kernel::builder().each_mut::<f32>("x").wgsl("fn main() { x = 1.0; }")?,
        Kernel::wgsl("@compute @workgroup_size(1) fn main() {}")?,
        unary::<u32, u32>().wgsl("var a: array<u32, 999>; a[x] = 1u; return a[1];")?,
        chain(&[&wgsl, &wgsl])?,
    ];
    assert!(others.iter().all(|kernel| !kernel.can_be_linked()));
    Ok(())
}

#[test]
fn wires_that_break_the_contract_are_errors() -> Result<()> {
    let kernel = &unary::<f32, f32>().wgsl("return x;")?;
    let cases: [[&[Wire]; 2]; 4] = [
        [&[Buffer(0)], &[Wire::Node(0), Buffer(1)]],
        [&[Buffer(0), Internal], &[Wire::Node(1), Buffer(1)]],
        [&[Buffer(0), Buffer(1)], &[Wire::Node(0), Buffer(2)]],
        [&[Buffer(0), Internal], &[Wire::Node(0), Buffer(2)]],
    ];
    for wires in cases {
        let fused = fuse(&wires.map(|wires| (kernel, wires)));
        assert!(matches!(fused, Err(Error::InvalidKernel { .. })), "{wires:?}");
    }
    assert!(chain(&[kernel, &unary::<u32, u32>().wgsl("return x;")?]).is_err());
    assert!(fuse(&[]).is_err());
    Ok(())
}

#[test]
fn only_a_packed_buffer_that_is_read_in_place_needs_a_feature() -> Result<()> {
    let needs = |builder: KernelBuilder| -> Result<bool> {
        let kernel = builder.returns::<Vector<f32, 3>>().wgsl("return x[0].xyz;")?;
        Ok(kernel.interface().features.contains(Feature::ScalarBlockLayout))
    };
    assert!(needs(Kernel::builder().input::<Vector<f32, 3>>("x"))?);
    assert!(!needs(Kernel::builder().input::<Vector<f32, 4>>("x").input::<[f32; 3]>("y"))?);
    assert!(!needs(Kernel::builder().each::<[Vector<f32, 3>; 3]>("x"))?);
    assert!(!needs(Kernel::builder().scalar::<u32>("k").scalar::<[Vector<f32, 3>; 3]>("x"))?);
    Ok(())
}
