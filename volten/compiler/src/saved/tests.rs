use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use volten_types::{Dimension, Feature, Format, Scalar};

use super::*;
use crate::interface::*;
use crate::types::{Field, Type};

fn array(element: Type, len: Option<u32>, stride: u32) -> Type {
    Type::Array { element: Box::new(element), len, stride }
}

/// A program with every tag of the format.
fn sample() -> Program {
    use Scalar::*;
    let matrix = Type::Matrix { scalar: F32, columns: 2, rows: 3, stride: 8, row_major: true };
    let types = [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64].map(Type::Scalar);
    let types =
        types.into_iter().chain([array(matrix, Some(2), 24), array(Type::Scalar(U8), None, 1)]);
    let fields =
        (0..).zip(types).map(|(i, ty)| Field { name: format!("f{i}"), offset: i * 48, ty });
    let header = Type::Struct { name: "Größe".to_owned(), fields: fields.collect() };
    let buffer = |name: &str, ty, access, role| Storage {
        names: vec![name.to_owned()],
        ty,
        access,
        role,
        required: role != Role::Whole,
    };
    let open = || array(Type::Scalar(F32), None, 4);
    let block = |kind, sources: &[Source]| {
        let members = (0..).zip(sources).map(|(i, &source)| {
            let ty = Type::Vector { scalar: U32, len: 3 };
            Member { name: format!("m{i}"), offset: i * 16, ty, source, required: true }
        });
        let size = sources.len() as u32 * 16 - 4;
        Block { names: vec![format!("b{size}")], kind, size, members: members.collect() }
    };
    let supplied =
        [Source::Threads, Source::Groups, Source::FirstGroup, Source::Shape(2), Source::Batch];
    let interface = Interface {
        buffers: vec![
            buffer("a", header, Access::None, Role::Whole),
            buffer("b", open(), Access::Read, Role::Each),
            buffer("c", open(), Access::Write, Role::Result),
        ],
        blocks: vec![
            block(BlockKind::Uniform, &[Source::Argument]),
            block(BlockKind::Push, &supplied),
        ],
        images: Vec::new(),
        samplers: Vec::new(),
        workgroup_size: [64, 1, 1],
        shared_bytes: 1 << 33,
        features: [Feature::F64, Feature::Subgroup].into_iter().collect(),
        grid: Grid::Linear { batch: 4 },
        threads: Some(Shaped::Buffer(1)),
    };
    let spirv = vec![rspirv::spirv::MAGIC_NUMBER, 0x10300, 0, 1, 0, 0x10000];
    Program { name: "sample".to_owned(), spirv, interface, linkage: None }
}

/// The same, with every tag of images and samplers.
fn sample_with_images() -> Program {
    let mut program = sample();
    let interface = &mut program.interface;
    let storage = Format::all()[..6].iter().map(|&format| ImageKind::Storage(Some(format)));
    let kinds = [ImageKind::Sampled, ImageKind::Combined, ImageKind::Storage(None)];
    let image = |(i, kind)| ImageSlot {
        names: vec![format!("i{i}")],
        kind,
        dimension: Dimension::D2,
        scalar: Scalar::F32,
        access: if i < 2 { Access::Read } else { Access::Write },
        role: Role::Whole,
        is_filtered: i == 1,
        required: i != 2,
    };
    interface.images = kinds.into_iter().chain(storage).enumerate().map(image).collect();
    interface.samplers = vec![SamplerSlot { names: vec!["s".to_owned()], required: true }];
    (interface.grid, interface.threads) = (Grid::Tiled, Some(Shaped::Image(1)));
    program
}

fn fault(mut program: Program, change: impl FnOnce(&mut Interface)) -> String {
    change(&mut program.interface);
    match decode(&encode(&program)) {
        Err(Error::Damaged { reason }) => reason,
        other => panic!("{other:?}"),
    }
}

#[test]
fn format_1_never_changes() {
    let mut checksums = Vec::new();
    for grid in [Grid::Unguarded, Grid::Tiled, Grid::Linear { batch: 4 }] {
        let mut program = sample();
        program.interface.grid = grid;
        let bytes = encode(&program);
        assert_eq!(decode(&bytes).unwrap(), program);
        checksums.push(crc32fast::hash(&bytes[..bytes.len() - CHECKSUM_BYTES]));
    }
    assert_eq!(checksums, [2_546_281_091, 513_331_659, 599_593_789]);
}

#[test]
fn an_interface_that_contradicts_itself_is_refused() {
    type Case = (fn(&mut Interface), &'static str);
    const BYTE: Type = Type::Scalar(Scalar::U8);
    let cases: [Case; 19] = [
        (|i| i.workgroup_size[2] = 0, "no threads"),
        (|i| i.workgroup_size[1] = 2, "not in a row"),
        (|i| i.grid = Grid::Linear { batch: 0 }, "batch size"),
        (|i| i.grid = Grid::Linear { batch: u32::MAX }, "batch size"),
        (|i| i.threads = Some(Shaped::Buffer(3)), "thread count has no buffer"),
        (|i| i.buffers.resize(MAX_BUFFERS + 1, i.buffers[0].clone()), "too many buffers"),
        (|i| i.buffers[1].role = Role::Result, "several results"),
        (|i| i.buffers[1].names.clear(), "buffer 1 has no name"),
        (|i| i.buffers[1].ty = BYTE, "no element for each thread"),
        (|i| i.buffers[1].ty = array(BYTE, None, 0), "overlap"),
        (|i| i.buffers[0].ty = array(BYTE, Some(0), 1), "empty array"),
        (|i| i.buffers[0].ty = array(BYTE, Some(u32::MAX), u32::MAX), "too large"),
        (|i| i.buffers[0].ty = array(array(BYTE, None, 1), None, 1), "open array"),
        (|i| i.buffers[0].ty = Type::Vector { scalar: Scalar::F64, len: u32::MAX }, "vector"),
        (|i| i.buffers[0].ty = (0..300).fold(BYTE, |ty, _| array(ty, Some(1), 1)), "too deeply"),
        (|i| i.blocks.reverse(), "push block is not last"),
        (|i| i.blocks[0].members[0].offset = u32::MAX, "does not end with its members"),
        (|i| i.blocks[1].members[0].ty = BYTE, "no room"),
        (|i| i.blocks[1].members[0].source = Source::Shape(3), "shape of no buffer"),
    ];
    for (change, expected) in cases {
        let reason = fault(sample(), change);
        assert!(reason.contains(expected), "`{reason}` lacks `{expected}`");
    }
}

#[test]
fn images_keep_their_tags_and_are_checked() {
    let bytes = encode(&sample_with_images());
    assert_eq!(decode(&bytes).unwrap(), sample_with_images());
    assert_eq!(crc32fast::hash(&bytes[..bytes.len() - CHECKSUM_BYTES]), 883_209_839);

    type Case = (fn(&mut Interface), &'static str);
    let cases: [Case; 9] = [
        (|i| i.grid = Grid::Linear { batch: 1 }, "in a row"),
        (|i| i.threads = Some(Shaped::Image(9)), "thread count has no image"),
        (|i| i.images.resize(MAX_IMAGES + 1, i.images[0].clone()), "too many images"),
        (|i| i.images[3].role = Role::Result, "several results"),
        (|i| (i.buffers[2].role, i.images[2].role) = (Role::Each, Role::Result), "of no format"),
        (|i| i.images[0].access = Access::Write, "sampled and written"),
        (|i| i.images[3].is_filtered = true, "filtered storage"),
        (|i| i.images[1].names.clear(), "image 1 has no name"),
        (|i| i.samplers[0].names.clear(), "sampler has no name"),
    ];
    for (change, expected) in cases {
        let reason = fault(sample_with_images(), change);
        assert!(reason.contains(expected), "`{reason}` lacks `{expected}`");
    }
}

/// A program with every tag that format 2 adds.
fn sample_of_format_2() -> Program {
    let mut program = sample_with_images();
    let (plain, dimensions) = (program.interface.images[3].clone(), Dimension::ALL.iter().cycle());
    program.interface.images.extend(Format::all().iter().zip(dimensions).map(
        |(&format, &dimension)| {
            let (kind, scalar) = (ImageKind::Storage(Some(format)), format.sampled_type());
            ImageSlot { kind, dimension, scalar, ..plain.clone() }
        },
    ));
    program
}

#[test]
fn format_2_never_changes_and_is_written_only_where_it_is_needed() {
    let mut bytes = encode(&sample_of_format_2());
    assert_eq!(decode(&bytes).unwrap(), sample_of_format_2());
    bytes.truncate(bytes.len() - CHECKSUM_BYTES);
    assert_eq!(crc32fast::hash(&bytes), 0xdd8f_4977);
    bytes[MAGIC.len()] = 1;
    crc32fast::hash(&bytes).put(&mut bytes);
    assert!(matches!(decode(&bytes), Err(Error::Damaged { .. })));

    let changes: [fn(&mut Interface); 4] = [
        |i| i.images[0].dimension = Dimension::D3,
        |i| i.images[0].scalar = Scalar::I32,
        |i| i.images[3].kind = ImageKind::Storage(Some(Format::Rg8)),
        |i| i.features.insert(Feature::CooperativeMatrixBf16),
    ];
    for change in changes {
        let mut program = sample_with_images();
        change(&mut program.interface);
        assert_eq!(encode(&program)[MAGIC.len()], 2);
    }
    for (index, scalar) in [(0, Scalar::F64), (3, Scalar::U32)] {
        assert!(
            fault(sample_with_images(), |i| i.images[index].scalar = scalar).contains("channels")
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// The checksum is put right, so that the damage reaches the body.
    #[test]
    fn what_loads_can_be_measured_and_saved_again(
        edits in prop::collection::vec(any::<Index>().prop_flat_map(|at| {
            (Just(at), prop_oneof![0..12u8, Just(0xff), any::<u8>()])
        }), 1..4),
        with_images: bool,
    ) {
        let mut bytes = encode(&if with_images { sample_of_format_2() } else { sample() });
        bytes.truncate(bytes.len() - CHECKSUM_BYTES);
        edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes[HEADER_BYTES..]) = *byte);
        crc32fast::hash(&bytes).put(&mut bytes);
        match decode(&bytes) {
            Ok(kernel) => {
                for block in &kernel.interface().blocks {
                    prop_assert!(block.members.iter().all(|m| m.offset + m.ty.size() <= block.size));
                }
                for buffer in &kernel.interface().buffers {
                    // Both would overflow on a type that is too large.
                    let _ = (buffer.ty.size(), buffer.ty.to_string());
                }
                prop_assert_eq!(kernel.to_bytes(), bytes);
            }
            Err(error) => prop_assert!(matches!(error, Error::Damaged { .. }), "{error}"),
        }
    }
}

#[test]
#[cfg(feature = "wgsl")]
fn a_value_kernel_loads_with_its_function() {
    use crate::builder::{Data, Declaration, Kind};

    let word = || Data::of::<u32>(&volten_types::Layout::Scalar(Scalar::U32));
    let mut declared = Declaration::default();
    declared.add("x".into(), Kind::Each, word());
    declared.add("k".into(), Kind::Scalar, word());
    declared.returns = Some(word());
    let source = "return x + k + x_shape.x + gid.y + thread_count.z;";
    let program = declared.compile(crate::frontend::Language::Wgsl, source, None).unwrap();
    assert_eq!(program.linkage.as_ref().map(|linkage| linkage.ports.len()), Some(6));
    assert_eq!(decode(&encode(&program)).unwrap(), program);
}
