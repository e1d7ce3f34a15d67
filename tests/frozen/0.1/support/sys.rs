//! A volten-sys device under validation.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use volten_sys::{
    Buffer, CommandPool, Device, DeviceOptions, Encoder, Fence, Instance, InstanceOptions,
    MessageHandler, QueueKind, Reuse, Submission,
};

use super::Outcome;

/// Runs `test` on the device that the environment chooses, and fails if the layer says anything.
pub fn on_device(options: DeviceOptions, test: impl FnOnce(&Arc<Device>) -> Outcome) -> Outcome {
    let messages = Arc::new(Mutex::new(Vec::new()));
    let sink = messages.clone();
    let handler: MessageHandler = Arc::new(move |message: &str| {
        sink.lock().expect("no holder panics").push(message.to_owned());
    });
    let mut instance = InstanceOptions::default();
    // SAFETY: the handler only adds to a list.
    unsafe { instance.validate(handler) };
    let index = super::gpu()?.device().index;
    test(&Instance::new(instance)?.adapters()?[index].open(options)?)?;
    assert_eq!(*messages.lock().expect("no holder panics"), [""; 0]);
    Ok(())
}

/// Runs what `record` records on the compute queue, between full barriers, and waits for it.
///
/// # Safety
///
/// The commands are valid, and what they use is alive until this returns.
pub unsafe fn submit(
    device: &Arc<Device>,
    record: impl FnOnce(&mut Encoder<'_>) -> volten_sys::Result<()>,
) -> Outcome {
    let (mut pool, fence) = (CommandPool::new(device, QueueKind::Compute)?, Fence::new(device)?);
    let mut encoder = pool.begin(Reuse::Once)?;
    // SAFETY: the caller answers for the commands, and the pool outlives the wait.
    unsafe {
        encoder.full_barrier(None);
        record(&mut encoder)?;
        encoder.full_barrier(None);
        device.submit(QueueKind::Compute, Submission::of(&[encoder.end()?]), &fence)?;
    }
    assert!(fence.wait(Duration::MAX)?);
    Ok(())
}

/// The first words of a mapped buffer.
///
/// # Safety
///
/// They have been written, and no work on them is pending.
pub unsafe fn words<const N: usize>(buffer: &Buffer) -> Outcome<[u32; N]> {
    assert!(buffer.size() >= 4 * N as u64);
    // SAFETY: they are inside the buffer, and the caller answers for the rest.
    Ok(unsafe { buffer.mapped().ok_or("it is not mapped")?.cast().read() })
}
