//! Many threads, and drops in any order.

use std::any::Any;
use std::thread;

use ash::vk;
use volten::{Args, Buffer, Error, Gpu, Kernel, Readback, Slice, SliceMut, args};
use volten_tests::{gpu, gpu_with};

use super::{add, add_in_place};

const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(Gpu, Kernel, Error, Buffer<u32>, Readback<u32>, Slice<u32>, SliceMut<u32>, Args)>(
    );
};

#[test]
fn gpu_kernel_and_buffer_drop_in_any_order_with_work_pending() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let ((gpu, _messages), kernel) = (gpu().split(), add_in_place());
        let mut buffer = gpu.zeros::<u32>(1 << 16).unwrap();
        // Enough that some is submitted and some is not.
        for _ in 0..40 {
            gpu.run(&kernel, args! { data: &mut buffer, k: 1u32 }).unwrap();
        }
        assert!(gpu.stats().submissions > 0);
        let mut owned: [Option<Box<dyn Any>>; 3] =
            [Some(Box::new(gpu)), Some(Box::new(kernel)), Some(Box::new(buffer))];
        order.into_iter().for_each(|index| owned[index] = None);
    }
}

#[test]
fn a_buffer_and_a_snapshot_outlive_the_gpu_handle() {
    let (gpu, _messages) = gpu().split();
    let buffer =
        gpu.call::<u32>(&add(), args! { x: &gpu.upload(&[1u32]).unwrap(), k: 1u32 }).unwrap();
    drop(gpu);
    assert_eq!(buffer.read().unwrap(), [2]);
    let snapshot = buffer.read_later().unwrap();
    drop(buffer);
    assert_eq!(thread::spawn(move || snapshot.wait().unwrap()).join().unwrap(), [2]);
}

/// Whether the validation layer is known to lock its table of devices. 1.3.239 does not, and may
/// crash if one thread opens or closes a device while another makes any call.
fn the_layer_locks_its_devices() -> bool {
    // SAFETY: this is the loader that volten uses, and it stays loaded while it lists its layers.
    let layers = unsafe { ash::Entry::load().unwrap().enumerate_instance_layer_properties() };
    let is_validation =
        |it: &&vk::LayerProperties| it.layer_name_as_c_str() == Ok(c"VK_LAYER_KHRONOS_validation");
    let version = layers.unwrap().iter().find(is_validation).unwrap().spec_version;
    version >= vk::make_api_version(0, 1, 4, 341)
}

#[test]
fn five_threads_make_and_drop_contexts_at_once() {
    let (add, validates) = (add(), the_layer_locks_its_devices());
    thread::scope(|scope| {
        for k in 0..5u32 {
            let add = &add;
            scope.spawn(move || {
                for _ in 0..3 {
                    let gpu = gpu_with(|builder| builder.validation(validates));
                    let result =
                        gpu.call::<u32>(add, args! { x: &gpu.upload(&[1u32]).unwrap(), k: k });
                    assert_eq!(result.unwrap().read().unwrap(), [k + 1]);
                }
            });
        }
    });
}

#[test]
fn threads_share_one_stream() {
    let (gpu, add) = (gpu(), add());
    let mut totals = gpu.zeros::<u32>(4).unwrap();
    let (mut left, mut right) = totals.split_at_mut(2);
    let ((a, b), (c, d)) = (left.split_at_mut(1), right.split_at_mut(1));
    thread::scope(|scope| {
        for (mut total, k) in [a, b, c, d].into_iter().zip(1u32..) {
            let (gpu, add) = (&*gpu, &add);
            scope.spawn(move || {
                let mut x = gpu.zeros::<u32>(100).unwrap();
                for round in 1..=200 {
                    x = gpu.call(add, args! { x: &x, k: k }).unwrap();
                    if round % 20 == 0 {
                        assert_eq!(x.read().unwrap(), [round * k; 100]);
                    }
                }
                gpu.copy(x.slice(..1), total.as_mut_slice()).unwrap();
            });
        }
    });
    assert_eq!(totals.read().unwrap(), [200, 400, 600, 800]);
}

#[test]
fn a_waiting_thread_blocks_no_other() {
    let (gpu, add) = (gpu(), add());
    let x = gpu.upload(&[1u32]).unwrap();
    let slow = gpu.call::<u32>(&add, args! { x: &x, k: 1u32 }).unwrap();
    gpu.faults().stall_fences(true);
    thread::scope(|scope| {
        let waiter = scope.spawn(|| slow.read().unwrap());
        while gpu.faults().stalled_threads() == 0 {
            thread::yield_now();
        }
        // These would never return if the waiter held a lock, or if a drop waited.
        let mut last = gpu.upload(&[0u32]).unwrap();
        for _ in 0..500 {
            last = gpu.call(&add, args! { x: &last, k: 1u32 }).unwrap();
        }
        let snapshot = last.read_later().unwrap();
        assert!(!waiter.is_finished() && !snapshot.is_ready().unwrap());
        gpu.faults().stall_fences(false);
        assert_eq!((waiter.join().unwrap(), snapshot.wait().unwrap()), (vec![2], vec![500]));
    });
}
