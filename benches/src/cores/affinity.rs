//! Sets the CPU affinity of the whole process, which Linux keeps for each thread.

use std::fs;

use anyhow::{Result, ensure};
use rustix::io::Errno;
use rustix::thread::{CpuSet, Pid, sched_getaffinity, sched_setaffinity};

/// Lets every thread run on the calling thread's cores, except for `cores`.
pub(super) fn exclude(cores: &[usize]) -> Result<()> {
    let mut allowed = sched_getaffinity(None)?;
    cores.iter().filter(|&&core| core < CpuSet::MAX_CPU).for_each(|&core| allowed.unset(core));
    ensure!(allowed.count() > 0, "the process may run only on cores {cores:?}");
    for thread in fs::read_dir("/proc/self/task")? {
        let id = Pid::from_raw(thread?.file_name().to_string_lossy().parse()?);
        match sched_setaffinity(id, &allowed) {
            // A thread may have ended since it was listed.
            Ok(()) | Err(Errno::SRCH) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;

    use super::*;

    fn allowed() -> Vec<usize> {
        let set = sched_getaffinity(None).unwrap();
        (0..CpuSet::MAX_CPU).filter(|&core| set.is_set(core)).collect()
    }

    #[test]
    fn earlier_and_later_threads_move_but_never_off_the_last_core() {
        let all = allowed();
        assert!(exclude(&all).is_err());

        let (excluded, kept) = all.split_at(all.len() / 2);
        let (go, wait) = mpsc::channel();
        let earlier = thread::spawn(move || wait.recv().map(|()| allowed()).unwrap());
        exclude(excluded).unwrap();
        go.send(()).unwrap();
        assert_eq!(earlier.join().unwrap(), kept);
        assert_eq!(thread::spawn(allowed).join().unwrap(), kept);
    }
}
