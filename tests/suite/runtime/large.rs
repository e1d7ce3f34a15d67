//! Kernels on buffers that are over the storage range.

use volten::rust::Atomic;
use volten::{
    Buffer, Error, Feature, Gpu, Handle, Kernel, Plan, Recorder, Result, algo, args, closure,
};
use volten_tests::{gpu, gpu_with};

pub(crate) const ADDRESSES: &[Feature] = &[Feature::DeviceAddress, Feature::Int64];

/// An odd number of elements of this size that no binding covers.
pub(crate) fn over_the_range(gpu: &Gpu, bytes: usize) -> usize {
    (gpu.device().limits.max_storage_range as usize / bytes + 1000) | 1
}

#[volten::kernel]
fn bump(#[each] at: u32, table: &[Atomic<u32>]) -> [u32; 2] {
    [table[at as usize].fetch_add(at), table.len() as u32]
}

#[test]
fn every_language_gathers_and_scatters_with_the_usual_guards() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(ADDRESSES) {
        return Ok(());
    }
    let len = over_the_range(&gpu, 4) as u32;
    // The slice has neighbours that no index may reach, and starts where a binding can.
    let mut all = gpu.zeros::<u32>(len as usize + 128)?;
    let (first, end) = (64, 64 + len as usize);
    all.slice_mut(end..).fill(99)?;
    let places = [1, len - 1, len, len + 1, 1 << 30, 1 << 31, u32::MAX];
    let at = gpu.upload(&places)?;
    let builder = Kernel::builder().each::<u32>("at").output::<u32>("table").returns::<[u32; 2]>();
    let kernels = [
        bump::kernel()?,
        builder.wgsl(
            "let old = table[at]; table[at] = old + at; return array(old, arrayLength(&table));",
        )?,
        builder.glsl("return uint[2](atomicAdd(table[at], at), table.length());")?,
    ];
    for (round, kernel) in (0..).zip(&kernels) {
        let found =
            gpu.call::<[u32; 2]>(kernel, args! { at: &at, table: all.slice_mut(first..end) })?;
        assert_eq!(
            found.read()?,
            places.map(|at| [if at < len { round * at } else { 0 }, len]),
            "{round}"
        );
    }
    assert_eq!(all.slice(end - 2..end + 2).read()?, [0, 3 * (len - 1), 99, 99]);
    assert_eq!(algo::sum(&*gpu, &all)?.read()?, [3 * len + 99 * 64]);
    Ok(())
}

#[test]
fn a_complete_shader_keeps_its_header_its_layout_and_its_views() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(ADDRESSES) {
        return Ok(());
    }
    let kernel = Kernel::glsl(
        "#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0, row_major) buffer Data { uint len; mat2 matrices[]; } data;
        layout(binding = 0) buffer Words { float words[]; };
        void main() {
            data.len = data.matrices.length();
            data.matrices[data.len - 1u][0][1] = 5.0;
            data.matrices[data.len] = mat2(1.0);
            words[1] = float(words.length() % 1000);
        }",
    )?;
    let count = over_the_range(&gpu, 16);
    let mut data = gpu.zeros::<f32>(2 + 4 * count)?;
    gpu.run(&kernel, args! { data: &mut data }.groups([1; 3]))?;
    assert_eq!(data.slice(..2).read()?, [f32::from_bits(count as u32), (data.len() % 1000) as f32]);
    assert_eq!(data.slice(data.len() - 4..).read()?, [0.0, 0.0, 5.0, 0.0]);
    Ok(())
}

#[test]
fn narrow_elements_end_where_their_slice_does_and_checked_mode_sees_that() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(true));
    if !gpu.supports(&[ADDRESSES, &[Feature::Int8, Feature::Storage8]].concat()) {
        return Ok(());
    }
    let len = over_the_range(&gpu, 1);
    let mut bytes = gpu.zeros::<u8>(len)?;
    bytes.slice_mut(len - 1..).write(&[7])?;
    let read = |at: usize| gpu.generate(1, closure!(|_| bytes[at] as u32))?.read();
    assert_eq!(read(len - 1)?, [7]);
    let error = read(len).unwrap_err();
    assert!(error.to_string().contains(&len.to_string()), "{error}");
    Ok(())
}

fn twice_plus_one<R: Recorder>(r: &R, x: &Buffer<u32, R>) -> Result<Buffer<u32, R>> {
    r.map(&r.map(x, closure!(|x| 2 * x))?, closure!(|x| x + 1))
}

#[test]
fn maps_take_any_length_and_a_plan_still_fuses_them() -> Result<()> {
    let gpu = gpu();
    if !gpu.supports(ADDRESSES) {
        return Ok(());
    }
    let len = over_the_range(&gpu, 4);
    let (x, square) =
        (gpu.generate(len, closure!(|at| at as u32))?, (len as u32).wrapping_mul(len as u32));
    let odd = twice_plus_one(&*gpu, &x)?;
    assert_eq!(odd.slice(len - 1..).read()?, [2 * len as u32 - 1]);
    drop(odd);

    let plan = Plan::new(|p, x: Handle<u32>| algo::sum(p, &twice_plus_one(p, &x)?));
    let before = gpu.stats().dispatches;
    assert_eq!(plan.job(&gpu).run(&x)?.read()?, [square]);
    assert_eq!(gpu.stats().dispatches - before, 1);
    Ok(())
}

#[test]
fn without_addresses_a_map_runs_in_parts_and_anything_else_names_the_limit() -> Result<()> {
    let gpu = &*gpu_with(|builder| builder.imitate(&[volten_sys::Imitation::MinimumLimits]));
    let len = over_the_range(gpu, 12);
    let (mut x, table) = (gpu.zeros::<u32>(len)?.with_shape([1, len])?, gpu.upload(&[5u32, 6])?);
    x.slice_mut(len - 1..).write(&[1])?;
    let mut triples = gpu.map(&x, closure!(|x| [table[x as usize]; 3]))?;
    gpu.update((&mut triples, &x), closure!(|(it, x)| it[1] += x))?;
    assert_eq!(
        (triples.shape(), triples.slice(len - 2..).read()?),
        (x.shape(), vec![[5; 3], [6, 7, 6]])
    );
    assert_eq!(algo::sum(gpu, triples.as_slice().cast::<u32>()?)?.read()?, [15 * len as u32 + 4]);

    let before = gpu.stats().dispatches;
    for result in [
        gpu.generate(len, closure!(|at| [at as u32; 3])).map(drop),
        gpu.map(&x, closure!(|at| triples[at as usize][0])).map(drop),
    ] {
        assert!(
            matches!(result, Err(Error::Limit { limit: "max_storage_range", .. })),
            "{result:?}"
        );
    }
    assert_eq!(gpu.stats().dispatches, before);
    Ok(())
}
