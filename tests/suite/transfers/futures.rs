//! Reads and waits as futures.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use volten::{Error, Fallback, Gpu, Result, args};
use volten_sys::Fault;
use volten_tests::{gpu, gpu_with};

use crate::runtime::add;

/// Long enough that only a lost wake-up runs into it.
const PATIENCE: Duration = Duration::from_secs(60);

/// Reports each wake-up, and may own a `Gpu`. That drops before the channel closes, so a test that
/// waits for the channel does not end while another thread destroys the device.
struct Bell(#[expect(dead_code, reason = "it is held for its drop")] Option<Gpu>, mpsc::Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let _ = self.1.send(());
    }
}

fn bell(owned: Option<Gpu>) -> (Waker, mpsc::Receiver<()>) {
    let (sender, receiver) = mpsc::channel();
    (Arc::new(Bell(owned, sender)).into(), receiver)
}

fn poll<F: Future + Unpin>(future: &mut F, waker: &Waker) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(waker))
}

#[test]
fn reads_are_awaited_on_many_threads_and_both_queues() {
    let (gpu, add) = (gpu_with(|builder| builder.fallback(Fallback::Staging)), add());
    let task = async |k: u32, len: usize| -> Result<()> {
        for _ in 0..8 {
            let result = gpu.call::<u32>(&add, args! { x: &gpu.zeros::<u32>(len)?, k: k })?;
            assert!(result.read_later()?.await? == [k].repeat(len));
            gpu.wait_later()?.await?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        for (k, len) in [(1, 1), (2, 100), (3, 300_000)] {
            let future = task(k, len);
            scope.spawn(|| pollster::block_on(future).unwrap());
        }
    });
}

#[test]
fn the_latest_waker_is_woken_once_and_not_before_the_end() -> Result<()> {
    let gpu = gpu();
    gpu.faults().stall_fences(true);
    let mut read = gpu.upload(&[3u32])?.read_later()?;
    let ((old, stale), (new, rung)) = (bell(None), bell(None));
    assert!(poll(&mut read, &old).is_pending() && poll(&mut read, &new).is_pending());
    assert!(!read.is_ready()?);
    assert!(matches!(read.wait_timeout(Duration::from_millis(250)), Err(Error::Timeout { .. })));
    assert!(rung.try_recv().is_err());

    gpu.faults().stall_fences(false);
    rung.recv_timeout(PATIENCE).unwrap();
    assert!(matches!(poll(&mut read, &new), Poll::Ready(Ok(words)) if words == [3]));
    assert!(stale.try_recv().is_err() && rung.try_recv().is_err());
    Ok(())
}

#[test]
fn a_dropped_future_frees_its_waker_and_loses_no_work() -> Result<()> {
    let gpu = gpu();
    gpu.faults().stall_fences(true);
    let result = gpu.call::<u32>(&add(), args! { x: &gpu.upload(&[1u32])?, k: 1u32 })?;
    let (mut read, (waker, rung)) = (result.read_later()?, bell(None));
    assert!(poll(&mut read, &waker).is_pending());
    drop((read, waker));
    assert_eq!(rung.recv_timeout(PATIENCE), Err(mpsc::RecvTimeoutError::Disconnected));
    gpu.faults().stall_fences(false);
    assert_eq!(result.read()?, [2]);
    Ok(())
}

#[test]
fn a_future_ends_at_the_gpus_timeout_and_at_a_lost_device() -> Result<()> {
    let impatient = gpu_with(|builder| builder.wait_timeout(Duration::from_millis(20)));
    impatient.faults().stall_fences(true);
    let read = impatient.zeros::<u32>(1)?.read_later()?;
    assert!(matches!(pollster::block_on(read), Err(Error::Timeout { .. })));
    impatient.faults().stall_fences(false);
    impatient.wait_later()?.wait_timeout(PATIENCE)?;

    let gpu = gpu();
    gpu.faults().stall_fences(true);
    let data = gpu.zeros::<u32>(1)?;
    let mut pending = [(data.read_later()?, bell(None)), (data.read_later()?, bell(None))];
    assert!(pending.iter_mut().all(|(read, (waker, _))| poll(read, waker).is_pending()));
    gpu.faults().fail_after(0, Fault::DeviceLost);
    gpu.faults().stall_fences(false);
    for (read, (waker, rung)) in &mut pending {
        rung.recv_timeout(PATIENCE).unwrap();
        assert!(matches!(poll(read, waker), Poll::Ready(Err(Error::DeviceLost))));
    }
    Ok(())
}

#[test]
fn asking_does_not_wait_for_a_thread_that_waits_for_the_queue() -> Result<()> {
    let gpu = gpu();
    let (gpu, mut done) = (&*gpu, gpu.wait_later()?);
    let ((taken, is_taken), (release, released)) = (mpsc::channel(), mpsc::channel());
    let (waker, rung) = bell(None);
    let is_ready = std::thread::scope(|scope| {
        let hold = move |_: &_| taken.send(()).map(|()| released.recv_timeout(PATIENCE));
        let holder = scope.spawn(move || volten::interop::with_device(gpu, |device| hold(&device)));
        is_taken.recv().unwrap();
        scope.spawn(|| gpu.zeros::<u32>(1 << 20).and_then(|_| gpu.flush()).unwrap());
        let mut is_ready = false;
        for _ in 0..200 {
            std::thread::sleep(Duration::from_millis(1));
            done.is_ready().unwrap();
            is_ready = is_ready || poll(&mut done, &waker).is_ready();
        }
        _ = release.send(());
        assert_eq!(holder.join().unwrap(), Ok(Ok(())), "asking blocked");
        is_ready
    });
    // A future that found the stream locked is still woken.
    while !is_ready && poll(&mut done, &waker).is_pending() {
        rung.recv_timeout(PATIENCE).unwrap();
    }
    Ok(())
}

#[test]
fn a_waker_may_own_the_last_gpu() -> Result<()> {
    let (gpu, _messages) = gpu().split();
    gpu.faults().stall_fences(true);
    let mut read = gpu.zeros::<u32>(1)?.read_later()?;
    let (waker, rung) = bell(Some(gpu.clone()));
    assert!(poll(&mut read, &waker).is_pending());
    gpu.faults().stall_fences(false);
    drop((gpu, waker, read));
    while rung.recv_timeout(PATIENCE).is_ok() {}
    assert_eq!(rung.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    Ok(())
}
