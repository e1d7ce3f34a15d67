//! Making, changing, slicing and reading buffers.

use volten::{Buffer, Recorder, Shape, Slice, SliceMut};

use crate::support::{Outcome, gpu};

#[test]
fn a_buffer_holds_what_was_last_written() -> Outcome {
    let gpu = gpu()?;
    let mut buffer: Buffer<u32> = gpu.upload(&[1, 2, 3])?;
    let copy: Buffer<u32> = buffer.try_clone()?;
    buffer.write(&[4, 5, 6])?;
    assert_eq!((buffer.len(), buffer.is_empty(), buffer.read()?), (3, false, vec![4, 5, 6]));
    buffer.fill(9)?;
    let mut out = [0; 3];
    buffer.read_into(&mut out)?;
    assert_eq!(out, [9; 3]);
    gpu.copy(&copy, &mut buffer)?;
    assert_eq!(buffer.read()?, [1, 2, 3]);
    assert_eq!(gpu.zeros::<[u8; 3]>(2)?.read()?, [[0; 3]; 2]);
    assert!(gpu.zeros::<f32>(0)?.is_empty());

    // SAFETY: every element is written before it is read.
    let mut fresh: Buffer<u32> = unsafe { gpu.uninit(3) }?;
    gpu.copy(&copy, &mut fresh)?;
    assert_eq!(fresh.read()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn slices_start_and_end_at_any_element() -> Outcome {
    let gpu = gpu()?;
    let mut buffer = gpu.upload(&[0u8, 1, 2, 3, 4, 5, 6])?;
    let middle: Slice<'_, u8> = buffer.slice(1..=5).slice(1..);
    assert_eq!((middle.len(), middle.is_empty(), middle.read()?), (4, false, vec![2, 3, 4, 5]));
    assert_eq!(middle.to_buffer()?.read()?, [2, 3, 4, 5]);

    let (left, mut right): (SliceMut<'_, u8>, SliceMut<'_, u8>) = buffer.split_at_mut(3);
    gpu.copy(left.as_slice(), right.slice_mut(..3))?;
    right.as_mut_slice().split_at_mut(3).1.fill(9)?;
    assert_eq!((right.len(), right.is_empty(), right.read()?), (4, false, vec![0, 1, 2, 9]));
    buffer.slice_mut(..1).write(&[7])?;
    let mut out = [0; 7];
    buffer.as_slice().read_into(&mut out)?;
    assert_eq!(out, [7, 1, 2, 0, 1, 2, 9]);
    Ok(())
}

#[test]
fn shapes_and_casts_move_no_data() -> Outcome {
    let gpu = gpu()?;
    let mut buffer = gpu.upload(&[1u32, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
    assert_eq!((buffer.shape().dims(), buffer.shape().count()), ([3, 2, 1], 6));
    assert_eq!(buffer.as_slice().shape(), Shape::from([3, 2, 1]));
    assert_eq!(buffer.slice(..4).with_shape([2, 2])?.shape(), Shape::from([2, 2]));
    assert_eq!(buffer.as_mut_slice().with_shape(6)?.shape(), Shape::from(6));
    buffer.reshape([1, 2, 3])?;
    assert_eq!(buffer.shape().dims(), [1, 2, 3]);

    assert_eq!(buffer.slice(..).cast::<[u32; 3]>()?.read()?, [[1, 2, 3], [4, 5, 6]]);
    buffer.slice_mut(..2).cast::<[i32; 2]>()?.fill([-1, -2])?;
    assert_eq!(buffer.cast::<i32>().read()?, [-1, -2, 3, 4, 5, 6]);
    Ok(())
}

#[test]
fn several_buffers_are_read_at_once() -> Outcome {
    let gpu = gpu()?;
    let (a, b) = (gpu.upload(&[1u32, 2])?, gpu.upload(&[0.5f32])?);
    assert_eq!(gpu.read(&(&a, &b))?, (vec![1, 2], vec![0.5]));
    assert_eq!(gpu.read(&[a.slice(..1), a.slice(1..)])?, [[1], [2]]);
    assert_eq!(gpu.read(&vec![a])?, [[1, 2]]);
    Ok(())
}

#[test]
fn a_buffer_outlives_its_thread_and_its_gpu() -> Outcome {
    let gpu = gpu()?;
    let shared = gpu.clone();
    let made = std::thread::spawn(move || shared.upload(&[7u32])).join();
    let buffer = made.map_err(|_| "the thread panicked")??;
    drop(gpu);
    assert_eq!(buffer.read()?, [7]);
    Ok(())
}
