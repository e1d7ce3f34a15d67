// Calls of each generated item. It is included beside each module `kernels`.

use half::f16;
use kernels::{Inner, Item, Pair};
use volten::{Args, Feature, Format, Kernel, Plan, Recorder, Sampler, args};

use crate::support::{Outcome, gpu};

#[test]
fn a_kernel_is_a_struct_and_a_function() -> Outcome {
    let gpu = gpu()?;
    let mut data = gpu.zeros(4)?;
    kernels::NestedCountUpPlain { data: &mut data }.run(&*gpu, 4)?;
    assert_eq!(data.read()?, [100, 101, 102, 103]);

    let args: Args<'_> = kernels::NestedCountUpWide { data: &mut data }.into_args();
    gpu.run(kernels::nested_count_up_wide()?, args.groups([1, 1, 1]))?;
    assert_eq!(data.read()?, [200, 220, 240, 260]);

    let flat: fn() -> volten::Result<&'static Kernel> = kernels::nested_count_up_flat;
    gpu.run(flat()?, args! { data: &mut data })?;
    assert_eq!((flat()?.name(), data.read()?), ("nested_count_up_flat", vec![7; 4]));
    Ok(())
}

#[test]
fn variants_have_their_own_structs_and_serve_in_plans() -> Outcome {
    let gpu = gpu()?;
    let plan = Plan::new(|p, ()| {
        let mut cells = p.upload(&[kernels::CellI32Cell { value: 7 }])?;
        kernels::CellI32 { cells: &mut cells, factor: -2 }.run(p, [1, 1, 1])?;
        Ok(cells)
    });
    assert_eq!(plan.job(&gpu).run(())?.read()?, [kernels::CellI32Cell { value: -14 }]);

    let cell = |value| kernels::CellF32Cell { value };
    let mut cells = gpu.upload(&[cell(1.0), cell(3.0)])?;
    kernels::CellF32 { cells: cells.slice_mut(1..), factor: 0.5 }.run(&*gpu, [1, 1])?;
    assert_eq!(cells.read()?, [cell(1.0), cell(1.5)]);
    Ok(())
}

#[test]
fn each_number_arrives_where_the_shader_looks() -> Outcome {
    let gpu = gpu()?;
    let last = |z| [[0.0; 4], [0.0; 4], [0.0, 0.0, z, 0.0]];
    let inner = |z| Inner { direction: [0.0, 0.0, z] };
    let item =
        Item { inner: inner(1.0), turn: last(2.0), cells: [[0, 0], [0, 3]], ..Item::default() };
    let mut found = gpu.zeros(12)?;
    kernels::Layouts {
        items: &gpu.upload(&[bytemuck::Zeroable::zeroed(), item])?,
        points: &gpu.upload(&[[0.0; 4], [0.0, 0.0, 4.0, 0.0]])?,
        four: gpu.upload(&[0.0, 0.0, 0.0, 5.0])?.as_slice(),
        pair: &gpu.upload(&[Pair { second: [0.0, 6.0], ..Pair::default() }])?,
        list: &gpu.upload(&[2, 0, 7])?,
        mixed: &gpu.upload(&[1u32.to_le_bytes(), 8f32.to_le_bytes()].concat())?,
        found: &mut found,
        spaced: [[0.0; 4], [0.0; 4], [9.0, 0.0, 0.0, 0.0]],
        whole: inner(10.0),
        rows: [[0.0; 4], [0.0; 4], [0.0, 11.0, 0.0, 0.0]],
        columns: last(12.0),
    }
    .run(&*gpu, 1)?;
    assert_eq!(found.read()?, Vec::from_iter((1..=12u8).map(f32::from)));
    Ok(())
}

#[test]
fn reserved_and_repeated_names_are_changed() -> Outcome {
    let gpu = gpu()?;
    let mut out = gpu.zeros(6)?;
    kernels::Loop {
        self_: &mut out,
        on: &gpu.upload(&[kernels::R { r#match: 1 }])?,
        left_n: 2,
        r#type: kernels::Result { Self_: 3 },
        right_n: 4,
        threads: kernels::LoopLoop { n: 5 },
        maxSpeed: 6,
    }
    .run(&*gpu, 1)?;
    kernels::Self_ {}.run(&*gpu, 1)?;
    assert_eq!(out.read()?, [1, 2, 3, 4, 5, 6]);
    assert_eq!([kernels::r#loop()?.name(), kernels::self_()?.name()], ["loop", "self"]);
    Ok(())
}

#[test]
fn numbers_of_other_sizes_need_their_features() -> Outcome {
    let gpu = gpu()?;
    let lacks = |error| match error {
        volten::Error::MissingFeature { feature, .. } => !gpu.device().has(feature),
        _ => false,
    };
    let body = kernels::Body { state: [1.0, 2.0, 3.0, 4.0], mass: 5.0, ..Default::default() };
    let mut bodies = gpu.zeros(2)?;
    match (kernels::Doubles { bodies: &mut bodies, body }).run(&*gpu, 1) {
        Ok(()) => assert_eq!(bodies.read()?, [kernels::Body::default(), body]),
        Err(error) => assert!(lacks(error) && !gpu.device().has(Feature::F64)),
    }
    let mut data = gpu.upload(&[1.0, 1.5].map(f16::from_f32))?;
    match (kernels::Halves { data: &mut data }).run(&*gpu, 2) {
        Ok(()) => assert_eq!(data.read()?, [2.0, 3.0].map(f16::from_f32)),
        Err(error) => assert!(lacks(error)),
    }
    Ok(())
}

#[test]
fn images_and_samplers_are_fields() -> Outcome {
    let gpu = gpu()?;
    let image = |value: f32| gpu.upload_image(Format::R32F, [1, 1], &[value]);
    let (combined, how, mut sum) = (image(1.0)?, Sampler::NEAREST, image(0.0)?);
    let (combined, plain, stored) = (combined.sampled(how), &image(20.0)?, &image(300.0)?);
    kernels::Blend { combined, plain, how, stored, sum: &mut sum }.run(&*gpu, 1)?;
    assert_eq!(sum.read::<f32>()?, [321.0]);
    Ok(())
}
