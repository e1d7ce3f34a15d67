//! Transfers that go in chunks, on several threads and on the transfer queue.

use volten::{ArgumentProblem, Error, Fallback, Result, args};
use volten_tests::{TestGpu, gpu, gpu_with};

use crate::images::noise;
use crate::runtime::{add_in_place, blames};

const MIB: usize = 1 << 20;

fn staged() -> TestGpu {
    gpu_with(|builder| builder.fallback(Fallback::Staging))
}

#[test]
fn chunks_land_in_place_whatever_the_offset() -> Result<()> {
    for gpu in [gpu(), staged()] {
        let data = noise(21 * MIB + 3, 1);
        let mut buffer = gpu.zeros::<u8>(data.len() + 6)?;
        buffer.slice_mut(5..5 + data.len()).write(&data)?;
        let mut out = vec![255; data.len()];
        buffer.slice(5..5 + data.len()).read_into(&mut out)?;
        assert!(out == data);
        assert!(buffer.read()? == [&[0; 5][..], &data, &[0]].concat());
    }
    Ok(())
}

#[test]
fn staging_stays_bounded_however_long_the_transfer() -> Result<()> {
    let (gpu, data) = (staged(), noise(300 * MIB, 2));
    let buffer = gpu.upload(&data)?;
    assert!(buffer.read()? == data);
    assert!(gpu.stats().bytes_staging <= 140 * MIB as u64, "{:?}", gpu.stats());
    Ok(())
}

#[test]
fn program_order_holds_between_the_queues() -> Result<()> {
    const LEN: usize = MIB / 2;
    let (gpu, add) = (staged(), add_in_place());
    let mut buffers = [gpu.zeros::<u32>(LEN)?, gpu.zeros::<u32>(LEN)?];
    let mut hosts = [gpu.host_buffer::<u32>(LEN)?, gpu.host_buffer::<u32>(LEN)?];
    let (mut results, mut snapshots) = (Vec::new(), Vec::new());
    for frame in 0..12 {
        let (buffer, host) = (&mut buffers[frame as usize % 2], &mut hosts[frame as usize / 3 % 2]);
        host.as_mut_slice()?.copy_from_slice(&[frame * 100].repeat(LEN));
        buffer.write_from_host(host)?;
        for _ in 0..3 {
            gpu.run(&add, args! { data: &mut *buffer, k: 1u32 })?;
        }
        let mut result = gpu.host_buffer::<u32>(LEN)?;
        buffer.read_to_host(&mut result)?;
        results.push(result);
        gpu.run(&add, args! { data: &mut *buffer, k: 10u32 })?;
        buffer.slice_mut(..LEN / 2).write(&[7].repeat(LEN / 2))?;
        snapshots.push(buffer.read_later()?);
    }
    drop((buffers, hosts));
    for (frame, (result, snapshot)) in (0..).zip(results.iter().zip(snapshots)) {
        assert!(result.as_slice()? == [frame * 100 + 3].repeat(LEN), "frame {frame}");
        let halves = [7, frame * 100 + 13].map(|value| [value].repeat(LEN / 2));
        assert!(snapshot.wait()? == halves.concat(), "frame {frame}");
    }
    Ok(())
}

#[test]
fn pinned_memory_is_never_lent_during_a_transfer() -> Result<()> {
    let gpu = gpu_with(|builder| builder.wait_timeout(std::time::Duration::from_millis(1)));
    let (mut host, mut buffer) = (gpu.host_buffer::<u32>(4)?, gpu.zeros::<u32>(4)?);
    gpu.faults().stall_fences(true);
    host.as_mut_slice()?.fill(5);
    buffer.write_from_host(&host)?;
    assert!(matches!(host.as_mut_slice(), Err(Error::Timeout { .. })));
    buffer.read_to_host(&mut host)?;
    assert!(matches!(host.as_slice(), Err(Error::Timeout { .. })));
    drop(host);
    assert_eq!(gpu.host_buffer::<u32>(4)?.as_slice()?, [0; 4], "a busy block is not reused");
    gpu.faults().stall_fences(false);
    assert_eq!(buffer.read_later()?.wait_timeout(std::time::Duration::MAX)?, [5; 4]);
    Ok(())
}

#[test]
fn pinned_memory_starts_zeroed_and_checks_its_partner() -> Result<()> {
    let (gpu, elsewhere) = (gpu(), gpu());
    gpu.host_buffer::<u8>(99)?.as_mut_slice()?.fill(1);
    let mut host = gpu.host_buffer::<u8>(99)?;
    assert_eq!(host.as_slice()?, [0; 99]);
    assert!(matches!(gpu.zeros::<u8>(98)?.write_from_host(&host), Err(Error::Length { .. })));
    blames(elsewhere.zeros::<u8>(99)?.read_to_host(&mut host), "host", ArgumentProblem::Foreign);
    assert!(matches!(gpu.host_buffer::<u8>(1 << 60), Err(Error::OutOfMemory { .. })));

    let (mut empty, mut nothing) = (gpu.host_buffer::<u64>(0)?, gpu.zeros::<u64>(0)?);
    nothing.write_from_host(&empty)?;
    nothing.read_to_host(&mut empty)?;
    assert!(empty.as_slice()?.is_empty());
    drop((host, empty));
    gpu.trim()?;
    assert_eq!(gpu.stats().bytes_pinned, 0);
    Ok(())
}
