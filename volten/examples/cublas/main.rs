//! cuBLAS works on a volten buffer in place. Only a shared semaphore orders the two: the host waits for nothing
//! until it reads the result. It needs an NVIDIA GPU and cuBLAS, on Linux.

#[cfg(unix)]
mod cuda;

#[cfg(unix)]
fn main() -> anyhow::Result<()> {
    use volten::interop::{self, Timeline};
    use volten::{Gpu, closure};

    const LEN: usize = 1 << 26;
    const ROUNDS: u64 = 10;

    let gpu = Gpu::new()?;
    let (mut x, memory, info) = interop::export_buffer::<f32>(&gpu, LEN)?;
    let (timeline, semaphore) = Timeline::export(&gpu)?;
    let cuda = cuda::Importer::new(memory, info, semaphore)?;
    for round in 0..ROUNDS {
        gpu.update(&mut x, closure!(|x| *x += 1.0))?;
        // SAFETY: the values increase, and each side touches the buffer only between its wait and its signal.
        unsafe {
            interop::lend_buffer(&mut x)?;
            interop::signal(&gpu, timeline.at(2 * round + 1))?;
            cuda.double(2 * round + 1, 2 * round + 2)?;
            interop::wait(&gpu, timeline.at(2 * round + 2))?;
            interop::reclaim_buffer(&mut x);
        }
    }
    let expected = (0..ROUNDS).fold(0.0, |x, _| 2.0 * (x + 1.0));
    let wrong = x.read()?.into_iter().filter(|&it| it != expected).count();
    anyhow::ensure!(wrong == 0, "{wrong} elements are not {expected}");
    println!("volten added and cuBLAS doubled {ROUNDS} times: all are {expected}, as on the CPU");
    Ok(())
}

#[cfg(not(unix))]
fn main() -> anyhow::Result<()> {
    anyhow::bail!("this example shares file descriptors, which this system lacks")
}
