//! Names that a language has its own use for.

use bytemuck::{Pod, Zeroable};
use volten::{Args, Element, Kernel, Result, args};
use volten_tests::gpu;

use super::both;

#[test]
fn reserved_names_work_for_buffers_and_scalars() -> Result<()> {
    let gpu = gpu();
    let x = gpu.upload(&[1.0f32, 2.0])?;
    let names = "input output in out filter target ref step length min buffer shared sample type \
                 self double array read const layout uniform vec3 image2D gl_x a__b __c größe x";
    let names: Vec<_> = names.split(' ').collect();
    for &[buffer, scalar] in names.as_chunks().0 {
        for (buffer, scalar) in [(buffer, scalar), (scalar, buffer)] {
            let builder = Kernel::builder().input::<f32>(buffer).scalar::<f32>(scalar);
            let source = format!(
                "return min({buffer}[gid.x], 9.0) * {scalar} + step(0.5, length(-{scalar}));"
            );
            for kernel in both(&builder.returns::<f32>(), &source, &source) {
                let args = Args::new().set(buffer, &x).set(scalar, 3.0f32);
                assert_eq!(gpu.call::<f32>(&kernel, args)?.read()?, [4.0, 7.0], "{source}");
            }
        }
    }
    Ok(())
}

#[test]
fn the_language_keeps_its_own_use_of_a_name() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().input::<f32>("in").output::<f32>("out").threads("in");
    let kernels = both(
        &builder.scalar::<f32>("step").scalar::<f32>("length").scalar::<f32>("private"),
        "struct Walk { step: f32, length: f32 } // in, out and step
         var<private> walk: Walk;
         fn twice(p: ptr<private, Walk>) -> f32 { return (*p).step * 2.0; }
         fn main(gid: vec3u) {
             walk = Walk(step, length);
             let length = walk.length + f32(arrayLength(&in));
             out[gid.x] = in[gid.x] * twice(&walk) + step(0.0, private) + length;
         }",
        "struct Walk { float step, length; }; // in, out and step
         #define SOURCE in
         void twice(in float a, out float b) { b = a * 2.0; }
         void main() {
             Walk walk = Walk(step, length);
             float length = walk.length + float(in.length()), factor;
             twice(walk.step, factor);
             out[gid.x] = SOURCE[gid.x] * factor + step(0.0, private) + length;
         }",
    );
    let x = gpu.upload(&[1.0f32, 2.0])?;
    for kernel in kernels {
        let mut out = gpu.zeros::<f32>(2)?;
        let args = args! { in: &x, out: &mut out, step: 5.0f32, length: 100.0f32, private: 1.0f32 };
        gpu.run(&kernel, args)?;
        assert_eq!(out.read()?, [113.0, 123.0]);
    }
    Ok(())
}

#[test]
fn a_comparison_is_not_taken_for_a_template() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().scalar::<u32>("var").scalar::<u32>("read").returns::<u32>();
    let kernel =
        builder.wgsl("var n = select(0u, 1u, read > 2u); if var < 2u { n += 2u; } return n;")?;
    assert_eq!(gpu.call::<u32>(&kernel, args! { var: 1u32, read: 3u32 }.threads(1))?.read()?, [3]);
    Ok(())
}

#[test]
fn reserved_names_work_for_fields() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
    #[repr(C)]
    struct Odd {
        r#in: u32,
        r#type: u32,
        target: u32,
        length: u32,
        default: u32,
        r#loop: u32,
        step: u32,
    }
    let gpu = gpu();
    let builder = Kernel::builder().each_mut::<Odd>("odd").scalar::<u32>("target");
    let sum = "odd.step = odd.in + odd.type + odd.target + odd.length + odd.default + odd.loop;";
    let kernels = both(
        &builder,
        &format!("switch target {{ default: {{ loop {{ {sum} break; }} }} }}"),
        &format!("switch (target) {{ default: {sum} }}"),
    );
    let odd = Odd { r#in: 1, r#type: 2, target: 4, length: 8, default: 16, r#loop: 32, step: 0 };
    for kernel in kernels {
        let mut buffer = gpu.upload(&[odd])?;
        gpu.run(&kernel, args! { odd: &mut buffer, target: 0u32 })?;
        assert_eq!(buffer.read()?, [Odd { step: 63, ..odd }]);
    }
    Ok(())
}

#[test]
fn a_declared_name_comes_before_one_that_volten_offers() -> Result<()> {
    let gpu = gpu();
    let builder = Kernel::builder().each::<u32>("x").scalar::<u32>("x_shape").scalar::<u32>("wid");
    let source = "return x + x_shape + wid;";
    let x = gpu.upload(&[1u32])?;
    for kernel in both(&builder.returns::<u32>(), source, source) {
        let got = gpu.call::<u32>(&kernel, args! { x: &x, x_shape: 10u32, wid: 100u32 })?;
        assert_eq!(got.read()?, [111]);
    }
    Ok(())
}
