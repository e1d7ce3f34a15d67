//! A buffer that the next kernel overwrites whole needs no fill.

use volten::{Kernel, Plan, Recorder, Result, args};
use volten_tests::gpu;

use super::Words;

#[test]
fn a_fill_is_dropped_just_if_every_element_is_sure_to_be_written() -> Result<()> {
    let builder = || Kernel::builder().input::<u32>("a").output::<u32>("to");
    let wgsl = |body: &str| builder().wgsl(&format!("fn main(gid: vec3u) {{ {body} }}"));
    let glsl = |body: &str| {
        builder().glsl(&format!("uint f(inout uint i) {{ return i++; }}\nvoid main() {{ {body} }}"))
    };
    let cases = [
        (wgsl("to[gid.x] = a[gid.x] + arrayLength(&to);"), 8, true),
        (wgsl("var i = i32(gid.x); to[i] = 5u; if a[0] > 0u { to[i] = 5u; }"), 9, true),
        (glsl("uint i = gid.x; to[i] = a[i];"), 8, true),
        (wgsl("to[gid.x] = 5u;"), 7, false),
        (wgsl("to[gid.x] += 5u;"), 8, false),
        (wgsl("to[gid.y] = 5u;"), 8, false),
        (wgsl("to[gid.x / 2u] = 5u;"), 8, false),
        (wgsl("var at = gid; at.x = 0u; to[at.x] = 5u;"), 8, false),
        (wgsl("if gid.x > 3u { return; } to[gid.x] = 5u;"), 8, false),
        (wgsl("if a[gid.x] > 3u { to[gid.x] = 5u; }"), 8, false),
        (glsl("uint i = gid.x; f(i); to[i] = 5u;"), 8, false),
    ];
    let gpu = gpu();
    let a = gpu.upload(&[1, 2, 3, 4, 5, 6, 7, 8])?;
    for (case, (kernel, threads, is_dropped)) in cases.into_iter().enumerate() {
        let (kernel, mut expected) = (kernel?, gpu.zeros::<u32>(8)?);
        gpu.run(&kernel, args! { a: &a, to: &mut expected }.threads(threads))?;
        let plan = Plan::new(move |p, a: Words| {
            let mut to = p.zeros::<u32>(8)?;
            p.run(&kernel, args! { a: &a, to: &mut to }.threads(threads)).map(|()| to)
        });
        let mut job = plan.job(&gpu);
        job.run(&a)?.fill(99)?;
        assert_eq!(
            (job.explain(&a)?.pruned() == 1, job.run(&a)?.read()?),
            (is_dropped, expected.read()?),
            "{case}"
        );
    }
    Ok(())
}
