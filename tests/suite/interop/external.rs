//! Two `Gpu`s or processes that share memory and a semaphore by file descriptors.

use std::os::fd::AsFd;
use std::process::Command;
use std::{env, fs, io, thread};

use volten::interop::{self, MemoryInfo, Timeline};
use volten::{Buffer, DeviceChoice, Error, Feature, Result, algo, closure};
use volten_tests::{TestGpu, gpu, gpu_with, in_child};

const LEN: usize = 300_000;

/// An exporter's buffer and an importer's, whose `Gpu` is found by the UUID that travels as bytes.
fn shared(first: &TestGpu) -> Result<(TestGpu, [Buffer<u32>; 2])> {
    let (own, fd, info) = interop::export_buffer(first, LEN)?;
    let bytes = info.to_bytes();
    assert!(
        [&bytes[..52], &[&[2], &bytes[1..]].concat()]
            .iter()
            .all(|it| MemoryInfo::from_bytes(it).is_err())
    );
    let info = MemoryInfo::from_bytes(&bytes)?;
    let second = gpu_with(|builder| builder.device(DeviceChoice::Uuid(info.device_uuid)));
    // SAFETY: they are those of one export, and each test reclaims it first.
    let other = unsafe { interop::import_buffer(&second, fd, info) }?;
    Ok((second, [own, other]))
}

#[test]
fn two_gpus_take_turns_and_the_memory_outlives_its_exporter() -> Result<()> {
    let first = gpu();
    if !first.supports(&[Feature::ExternalMemory]) {
        return Ok(());
    }
    let (second, [mut own, mut other]) = shared(&first)?;
    assert!(own.read()? == [0; LEN]);
    // SAFETY: each side waits on the host before the other reclaims.
    unsafe {
        for round in 1..=3 {
            first.update(&mut own, closure!(|x| *x += round))?;
            interop::lend_buffer(&mut own)?;
            first.wait()?;
            interop::reclaim_buffer(&mut other);
            second.update(&mut other, closure!(|x| *x *= 10))?;
            interop::lend_buffer(&mut other)?;
            second.wait()?;
            interop::reclaim_buffer(&mut own);
        }
        assert!(own.read()? == [1230; LEN]);
        interop::lend_buffer(&mut own)?;
        first.wait()?;
        drop((own, first));
        interop::reclaim_buffer(&mut other);
    }
    assert_eq!(algo::sum(&*second, &other)?.read()?, [1230 * LEN as u32]);
    Ok(())
}

#[test]
fn another_process_works_on_the_memory() -> Result<()> {
    const INFO: &str = "VOLTEN_TEST_MEMORY_INFO";
    let gpu = gpu();
    if let Some(path) = env::var_os(INFO) {
        let info = MemoryInfo::from_bytes(&fs::read(path).unwrap())?;
        let fd = io::stdin().as_fd().try_clone_to_owned().unwrap();
        // SAFETY: they are those of one export, whose process has lent it and waits for this one.
        unsafe {
            let mut other = interop::import_buffer::<u32>(&gpu, fd, info)?;
            interop::reclaim_buffer(&mut other);
            gpu.update(&mut other, closure!(|x| *x *= 3))?;
            interop::lend_buffer(&mut other)?;
        }
        return gpu.wait();
    }
    if !gpu.supports(&[Feature::ExternalMemory]) {
        return Ok(());
    }
    let (mut own, fd, info) = interop::export_buffer::<u32>(&gpu, LEN)?;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, info.to_bytes()).unwrap();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args([thread::current().name().unwrap(), "--exact"]).env(INFO, file.path()).stdin(fd);
    gpu.update((&mut own, 0..LEN as u32), closure!(|(x, at)| *x = at))?;
    // SAFETY: each process waits on the host before the other reclaims.
    unsafe {
        interop::lend_buffer(&mut own)?;
        gpu.wait()?;
        let output = child.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        interop::reclaim_buffer(&mut own);
    }
    assert!(own.read()?.into_iter().eq((0..LEN as u32).map(|at| 3 * at)));
    Ok(())
}

#[test]
fn a_shared_timeline_alone_orders_two_gpus() -> Result<()> {
    let first = gpu();
    if !first.supports(&[Feature::ExternalMemory, Feature::ExternalTimelines]) {
        return Ok(());
    }
    let ((second, [mut own, mut other]), (ours, fd)) = (shared(&first)?, Timeline::export(&first)?);
    // SAFETY: each side waits for the value that the other signals when it has lent the buffer.
    unsafe {
        let theirs = Timeline::import(&second, fd)?;
        for round in 0..8 {
            (0..50).try_for_each(|_| first.update(&mut own, closure!(|x| *x += 1)))?;
            interop::lend_buffer(&mut own)?;
            interop::signal(&first, ours.at(2 * round + 1))?;
            interop::wait(&second, theirs.at(2 * round + 1))?;
            interop::reclaim_buffer(&mut other);
            second.update(&mut other, closure!(|x| *x *= 2))?;
            interop::lend_buffer(&mut other)?;
            interop::signal(&second, theirs.at(2 * round + 2))?;
            interop::wait(&first, ours.at(2 * round + 2))?;
            interop::reclaim_buffer(&mut own);
        }
    }
    assert!(own.read()? == [100 * 255; LEN]);
    Ok(())
}

#[test]
fn a_wrong_import_is_an_error_and_no_descriptor_leaks() {
    in_child(&[], || {
        let gpu = gpu();
        if !gpu.supports(&[Feature::ExternalMemory]) {
            let error = interop::export_buffer::<u32>(&gpu, 1).unwrap_err();
            return assert!(error.to_string().contains("VK_KHR_external_memory_fd"), "{error}");
        }
        let round = || {
            assert!(matches!(interop::export_buffer::<u8>(&gpu, 5), Err(Error::Cast { .. })));
            assert!(interop::export_buffer::<u8>(&gpu, 0).unwrap().0.read().unwrap().is_empty());
            let (_own, fd, info) = interop::export_buffer::<u32>(&gpu, 4).unwrap();
            let (copy, mut foreign) = (|| fd.try_clone().unwrap(), info);
            foreign.device_uuid[0] ^= 1;
            // SAFETY: the first is refused before the driver sees it, and no result is used.
            unsafe {
                assert!(matches!(
                    interop::import_buffer::<u32>(&gpu, copy(), foreign),
                    Err(Error::NoDevice { .. })
                ));
                assert!(matches!(
                    interop::import_buffer::<[u32; 3]>(&gpu, copy(), info),
                    Err(Error::Cast { .. })
                ));
                assert_eq!(interop::import_buffer::<u16>(&gpu, copy(), info).unwrap().len(), 8);
            }
        };
        let open = |rounds: usize| {
            (0..rounds).for_each(|_| round());
            gpu.wait().unwrap();
            fs::read_dir("/dev/fd").unwrap().count()
        };
        assert_eq!(open(1), open(5));
        let error =
            volten::Gpu::builder().device(DeviceChoice::Uuid([0xab; 16])).build().unwrap_err();
        assert!(error.to_string().contains("abababab"), "{error}");
    });
}
