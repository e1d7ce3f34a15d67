//! Contents: uploads, writes, fills, copies, slices and reads.

use std::panic::{AssertUnwindSafe, catch_unwind};

use volten::{Error, Fallback, Shape, args};
use volten_tests::{gpu, gpu_with};

use super::{add, add_in_place, shader, twice};

#[test]
fn an_empty_buffer_works_everywhere() {
    let gpu = gpu();
    let mut empty = gpu.upload::<u32>(&[]).unwrap();
    gpu.run(&add_in_place(), args! { data: &mut empty, k: 1u32 }).unwrap();
    empty.write(&[]).unwrap();
    empty.fill(1).unwrap();
    let result = gpu.call::<u32>(&add(), args! { x: &empty, k: 1u32 }).unwrap();
    for buffer in [empty.try_clone().unwrap(), gpu.zeros(0).unwrap(), result, empty] {
        assert_eq!(buffer.read().unwrap(), [0u32; 0]);
        assert_eq!(buffer.read_later().unwrap().wait().unwrap(), [0u32; 0]);
    }
    assert_eq!(gpu.stats().dispatches, 0);
}

#[test]
fn a_kernel_that_runs_sees_an_empty_slice_as_empty() {
    let gpu = gpu();
    let kernel = shader(
        "@group(0) @binding(0) var<storage, read_write> nothing: array<u32>;
         @group(0) @binding(1) var<storage, read_write> out: array<u32>;",
        "if i == 0u { nothing[0] = 9u; out[0] = arrayLength(&nothing); out[1] = nothing[0]; }",
    );
    let (mut around, mut out) = (gpu.upload(&[5u32; 8]).unwrap(), gpu.upload(&[7u32; 2]).unwrap());
    gpu.run(&kernel, args! { nothing: around.slice_mut(4..4), out: &mut out }.threads(1)).unwrap();
    assert_eq!(out.read().unwrap(), [0, 0]);
    assert_eq!(around.read().unwrap(), [5; 8]);
}

#[test]
fn bytes_round_trip_and_a_partial_write_spares_its_neighbours() {
    let gpu = gpu();
    let mut expected: Vec<u8> = (1..=25).collect();
    let mut buffer = gpu.upload(&expected).unwrap();
    assert_eq!(buffer.read().unwrap(), expected);
    buffer.slice_mut(3..6).write(&[91, 92, 93]).unwrap();
    expected[3..6].copy_from_slice(&[91, 92, 93]);
    assert_eq!(buffer.read().unwrap(), expected);
    assert_eq!(buffer.slice(5..=7).read().unwrap(), expected[5..=7]);
}

#[test]
fn a_word_kernel_on_bytes_sees_zero_padding_and_spares_neighbours() {
    let gpu = gpu();
    let flip = shader(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
         @group(0) @binding(1) var<storage, read_write> last: u32;",
        "if i < arrayLength(&data) { last = data[arrayLength(&data) - 1u]; data[i] = ~data[i]; }",
    );
    drop(gpu.upload(&[0xffu8; 64]).unwrap());
    let (mut bytes, mut last) = (gpu.upload(&[1u8, 2, 3]).unwrap(), gpu.zeros::<u32>(1).unwrap());
    gpu.run(&flip, args! { data: &mut bytes, last: &mut last }.threads(1)).unwrap();
    assert_eq!(last.read().unwrap(), [0x0003_0201]);

    let mut bytes = gpu.zeros::<u8>(8).unwrap();
    gpu.run(&flip, args! { data: bytes.slice_mut(..3), last: &mut last }.threads(1)).unwrap();
    assert_eq!(bytes.read().unwrap(), [255, 255, 255, 0, 0, 0, 0, 0]);
}

#[test]
fn a_later_call_leaves_an_earlier_result_alone() {
    let (gpu, add) = (gpu(), add());
    let zero = gpu.zeros::<u32>(1).unwrap();
    let a = gpu.call::<u32>(&add, args! { x: &zero, k: 3u32 }).unwrap();
    let b = gpu.call::<u32>(&add, args! { x: &zero, k: 7u32 }).unwrap();
    assert_eq!((a.read().unwrap(), b.read().unwrap()), (vec![3], vec![7]));
}

#[test]
fn recycled_results_do_not_disturb_later_calls() {
    let (gpu, add) = (gpu(), add());
    let k = |x: &volten::Buffer<u32>| gpu.call::<u32>(&add, args! { x: x, k: 1u32 }).unwrap();
    drop(k(&k(&gpu.upload(&[1]).unwrap())));
    assert_eq!(k(&gpu.upload(&[3]).unwrap()).read().unwrap(), [4]);
}

#[test]
fn zeros_never_shows_an_earlier_owners_bytes() {
    let gpu = gpu();
    for (len, settle) in [(100, false), (100, true), (17 << 20, false), (17 << 20, true)] {
        let mut old = gpu.zeros::<u32>(len).unwrap();
        old.fill(0xdead_beef).unwrap();
        drop(old);
        if settle {
            gpu.wait().unwrap();
        }
        assert!(gpu.zeros::<u32>(len).unwrap().read().unwrap() == vec![0; len]);
    }
}

#[test]
fn each_kernel_sees_the_write_before_it() {
    let (gpu, add) = (gpu(), add());
    // The longer write goes through a staging block of its own.
    for len in [1, 100_000] {
        let mut x = gpu.zeros::<u32>(len).unwrap();
        let results = [1, 2].map(|value| {
            x.write(&vec![value; len]).unwrap();
            gpu.call::<u32>(&add, args! { x: &x, k: 0u32 }).unwrap()
        });
        assert!(results.map(|result| result.read().unwrap()) == [vec![1; len], vec![2; len]]);
    }
}

#[test]
fn one_kernel_serves_every_length() {
    let (gpu, twice) = (gpu(), twice());
    for len in 2..=11 {
        let input = gpu.upload(&(0..len).collect::<Vec<u32>>()).unwrap();
        let mut output = gpu.zeros::<u32>(input.len()).unwrap();
        gpu.run(&twice, args! { input: &input, output: &mut output }).unwrap();
        assert_eq!(output.read().unwrap(), (0..len).map(|x| x * 2).collect::<Vec<_>>());
    }
    assert_eq!(gpu.stats().pipelines, 1);
}

#[test]
fn a_misaligned_slice_binds_exactly_its_elements() {
    let gpu = gpu();
    let mut buffer = gpu.upload(&[1u32, 2, 3, 4, 5, 6]).unwrap();
    let read = gpu.call::<u32>(&add(), args! { x: buffer.slice(1..4), k: 0u32 }).unwrap();
    gpu.run(&add_in_place(), args! { data: buffer.slice_mut(1..4), k: 10u32 }.threads(64)).unwrap();
    assert_eq!(read.read().unwrap(), [2, 3, 4]);
    assert_eq!(buffer.read().unwrap(), [1, 12, 13, 14, 5, 6]);
}

#[test]
fn one_dispatch_reads_one_half_and_writes_the_other() {
    let (gpu, twice) = (gpu(), twice());
    for half in [3, 64] {
        let mut buffer = gpu.upload(&(0..half * 2).collect::<Vec<u32>>()).unwrap();
        let (input, output) = buffer.split_at_mut(half as usize);
        gpu.run(&twice, args! { input: &input, output: output }).unwrap();
        let expected: Vec<_> = (0..half).chain((0..half).map(|x| x * 2)).collect();
        assert_eq!(buffer.read().unwrap(), expected);
    }
}

#[test]
fn a_fill_takes_any_pattern_at_any_place() {
    fn check<T: bytemuck::Pod + PartialEq>(gpu: &volten::Gpu, value: T) {
        for (start, end) in [(0, 8), (1, 2), (1, 7), (4, 100_000), (3, 99_999)] {
            let mut buffer = gpu.zeros::<T>(100_001).unwrap();
            buffer.slice_mut(start..end).fill(value).unwrap();
            let mut expected = vec![T::zeroed(); 100_001];
            expected[start..end].fill(value);
            assert!(
                buffer.read().unwrap() == expected,
                "{} at {start}..{end}",
                std::any::type_name::<T>()
            );
        }
    }
    let gpu = gpu();
    check(&gpu, 7u8);
    check(&gpu, 0x0102u16);
    check(&gpu, 1.5f32);
    check(&gpu, [1u8, 2, 3]);
    check(&gpu, [9u32, 9]);
    check(&gpu, [1u32, 2, 3]);
}

/// Some devices give these to a kernel.
#[test]
fn long_copies_and_fills_write_their_range_and_no_more() -> volten::Result<()> {
    const LEN: usize = 300_000;
    let (gpu, first) = (gpu(), Vec::from_iter(0..2 * LEN as u32));
    for (from, to, len) in [(0, 0, 1 << 18), (1, 0, 270_001), (64, 3, 299_002), (6, 70, 262_147)] {
        let (source, mut right) = (gpu.upload(&first)?, first.clone());
        let mut buffer = gpu.upload(&first)?;
        buffer.slice_mut(LEN + to..LEN + to + len).fill(7)?;
        right[LEN + to..][..len].fill(7);
        gpu.copy(source.slice(LEN + from..LEN + from + len), buffer.slice_mut(to..to + len))?;
        right[to..][..len].copy_from_slice(&first[LEN + from..][..len]);
        assert!(buffer.read()? == right, "{from} {to} {len}");

        // Between neighbours in one buffer.
        let (front, mut back) = buffer.split_at_mut(from + len);
        gpu.copy(front.slice(from..), back.slice_mut(..len))?;
        right.copy_within(from..from + len, from + len);
        assert!(buffer.read()? == right, "{from} {len}");
    }
    Ok(())
}

#[test]
fn copies_and_clones_are_independent_of_their_source() {
    let gpu = gpu();
    let mut a = gpu.upload(&[1u16, 2, 3, 4, 5, 6]).unwrap().with_shape([3, 2]).unwrap();
    let mut b = a.try_clone().unwrap();
    gpu.copy(a.slice(..3), b.slice_mut(3..)).unwrap();
    let (front, back) = a.split_at_mut(3);
    gpu.copy(back, front).unwrap();
    assert_eq!(a.read().unwrap(), [4, 5, 6, 4, 5, 6]);
    assert_eq!(b.read().unwrap(), [1, 2, 3, 1, 2, 3]);
    assert_eq!(b.shape(), Shape::from([3, 2]));
}

#[test]
fn long_transfers_cross_staging_chunks_intact() {
    let gpu = gpu_with(|builder| builder.fallback(Fallback::Staging));
    let data: Vec<u32> = (0..(11 << 20) + 3).collect();
    let buffer = gpu.upload(&data).unwrap();
    assert!(buffer.read().unwrap() == data);
    let mut tail = vec![0; data.len() - 1];
    buffer.slice(1..).read_into(&mut tail).unwrap();
    assert!(tail == data[1..]);
}

#[test]
fn a_snapshot_outlives_later_writes_and_its_buffer() {
    let (gpu, add) = (gpu(), add_in_place());
    let mut buffer = gpu.upload(&[0u32; 3]).unwrap();
    let snapshots = [1, 2, 3].map(|_| {
        gpu.run(&add, args! { data: &mut buffer, k: 1u32 }).unwrap();
        buffer.slice(1..).read_later().unwrap()
    });
    drop(buffer);
    for (snapshot, value) in snapshots.iter().zip([1, 2, 3]).rev() {
        assert_eq!(snapshot.wait().unwrap(), [value; 2]);
        assert!(snapshot.is_ready().unwrap());
    }
}

#[test]
fn a_wrong_length_is_an_error_and_changes_nothing() {
    let gpu = gpu();
    let mut buffer = gpu.upload(&[1u32, 2, 3]).unwrap();
    let short = gpu.upload(&[9u32, 9]).unwrap();
    let results = [
        buffer.write(&[9, 9]),
        buffer.read_into(&mut [0; 2]),
        gpu.copy(&short, &mut buffer),
        buffer.reshape([2, 1]),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::Length { expected: 3, found: 2, .. })), "{result:?}");
    }
    assert_eq!(buffer.read().unwrap(), [1, 2, 3]);
    assert!(matches!(gpu.zeros::<()>(3), Err(Error::ZeroSized { .. })));
}

#[test]
fn slicing_out_of_range_panics() {
    let gpu = gpu();
    let mut buffer = gpu.zeros::<u32>(4).unwrap();
    let mut panics = |f: &dyn Fn(&mut volten::Buffer<u32>) -> usize| {
        catch_unwind(AssertUnwindSafe(|| f(&mut buffer))).is_err()
    };
    assert!(panics(&|buffer| buffer.slice(..5).len()));
    assert!(panics(&|buffer| buffer.slice(..=usize::MAX).len()));
    assert!(panics(&|buffer| buffer.slice_mut(5..).len()));
    assert!(panics(&|buffer| buffer.slice(..2).slice(..3).len()));
    assert!(panics(&|buffer| buffer.split_at_mut(5).0.len()));
    assert!(!panics(&|buffer| buffer.split_at_mut(4).1.len()));
}

#[test]
fn a_cast_shows_the_same_bytes_as_another_type() {
    let gpu = gpu();
    let mut bytes = gpu.upload(&[0x0403_0201u32, 0x0807_0605]).unwrap().cast::<u8>();
    assert_eq!(bytes.slice(1..5).cast::<u32>().unwrap().read().unwrap(), [0x0504_0302]);
    let word = bytes.slice_mut(2..6).cast::<u32>().unwrap();
    gpu.run(&add_in_place(), args! { data: word, k: 0x1010_1010u32 }).unwrap();
    assert_eq!(bytes.read().unwrap(), [1, 2, 0x13, 0x14, 0x15, 0x16, 7, 8]);
    assert!(matches!(bytes.slice(..7).cast::<u32>(), Err(Error::Cast { bytes: 7, .. })));
    assert!(matches!(bytes.slice(..0).cast::<()>(), Err(Error::Cast { .. })));
    let grid = gpu.zeros::<u32>(6).unwrap().with_shape([3, 2]).unwrap();
    assert_eq!(grid.cast::<f32>().shape(), [3, 2].into());
}
