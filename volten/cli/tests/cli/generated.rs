//! Generated code for awkward layouts and names, compiled and run. `cargo xtask shaders` keeps it
//! current.

#![forbid(unsafe_code)]

mod kernels {
    include!("compiled/kernels.rs");
}

use kernels::{CellF32, CellF32Cell, CellI32, CellI32Cell, Inner, Item, Layouts, Loop, Pair};
use volten::{Buffer, Format, Recorder, Sampler};
use volten_tests::gpu;

#[test]
fn each_number_arrives_where_the_shader_looks() {
    let gpu = gpu();
    let last = |z| [[0.0; 4], [0.0; 4], [0.0, 0.0, z, 0.0]];
    let inner = |z| Inner { direction: [0.0, 0.0, z] };
    let item =
        Item { inner: inner(1.0), turn: last(2.0), cells: [[0, 0], [0, 3]], ..Item::default() };
    let mut found = gpu.zeros(12).unwrap();
    Layouts {
        items: &gpu.upload(&[Item::default(), item]).unwrap(),
        points: &gpu.upload(&[[0.0; 4], [0.0, 0.0, 4.0, 0.0]]).unwrap(),
        four: &gpu.upload(&[0.0, 0.0, 0.0, 5.0]).unwrap(),
        pair: &gpu.upload(&[Pair { second: [0.0, 6.0], ..Pair::default() }]).unwrap(),
        list: &gpu.upload(&[2, 0, 7]).unwrap(),
        mixed: &gpu.upload(&[1u32.to_le_bytes(), 8f32.to_le_bytes()].concat()).unwrap(),
        found: &mut found,
        spaced: [[0.0; 4], [0.0; 4], [9.0, 0.0, 0.0, 0.0]],
        whole: inner(10.0),
        rows: [[0.0; 4], [0.0; 4], [0.0, 11.0, 0.0, 0.0]],
        columns: last(12.0),
    }
    .run(&*gpu, 1)
    .unwrap();
    assert_eq!(found.read().unwrap(), (1..=12).map(|n| n as f32).collect::<Vec<_>>());
}

#[test]
fn reserved_and_repeated_names_work() {
    let gpu = gpu();
    let mut out = gpu.zeros(6).unwrap();
    Loop {
        self_: &mut out,
        on: &gpu.upload(&[kernels::R { r#match: 1 }]).unwrap(),
        left_n: 2,
        r#type: kernels::Result { Self_: 3 },
        right_n: 4,
        threads: kernels::LoopLoop { n: 5 },
        maxSpeed: 6,
    }
    .run(&*gpu, 1)
    .unwrap();
    assert_eq!(out.read().unwrap(), [1, 2, 3, 4, 5, 6]);
    assert!(std::ptr::eq(kernels::r#loop().unwrap(), kernels::r#loop().unwrap()), "loaded once");

    kernels::Self_ {}.run(&*gpu, 1).unwrap();
    assert_eq!(kernels::self_().unwrap().name(), "self");
}

#[test]
fn variants_have_their_own_structs_and_serve_any_recorder() {
    fn seven<R: Recorder>(on: &R) -> volten::Result<Buffer<CellI32Cell, R>> {
        let mut cells = on.zeros(1)?;
        CellI32 { cells: &mut cells }.run(on, 1)?;
        Ok(cells)
    }
    let gpu = gpu();
    assert_eq!(seven(&*gpu).unwrap().read().unwrap(), [CellI32Cell { value: 7 }]);

    let mut cells = gpu.zeros(2).unwrap();
    CellF32 { cells: cells.slice_mut(1..) }.run(&*gpu, [1, 1]).unwrap();
    assert_eq!(cells.read().unwrap(), [0.0, 7.0].map(|value| CellF32Cell { value }));
}

#[test]
fn a_struct_is_one_type_in_a_buffer_and_as_a_value() {
    let gpu = gpu();
    if !gpu.supports(&[volten::Feature::F64]) {
        return;
    }
    let body = kernels::Body { state: [1.0, 2.0, 3.0, 4.0], mass: 5.0, ..Default::default() };
    let mut bodies = gpu.zeros(2).unwrap();
    kernels::Doubles { bodies: &mut bodies, body }.run(&*gpu, 1).unwrap();
    assert_eq!(bodies.read().unwrap(), [kernels::Body::default(), body]);
}

#[test]
fn images_and_samplers_are_fields() {
    let gpu = gpu();
    let [combined, plain, stored, mut sum] =
        [1.0f32, 20.0, 300.0, 0.0].map(|v| gpu.upload_image(Format::R32F, [1, 1], &[v]).unwrap());
    let (combined, how) = (combined.sampled(Sampler::NEAREST), Sampler::NEAREST);
    kernels::Blend { combined, plain: &plain, how, stored: &stored, sum: &mut sum }
        .run(&*gpu, 1)
        .unwrap();
    assert_eq!(sum.read::<f32>().unwrap(), [321.0]);
}
