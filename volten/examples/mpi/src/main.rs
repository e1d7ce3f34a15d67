//! Counts primes on several GPUs. Rank 0 compiles a kernel and broadcasts its saved form, each rank
//! runs it on a shard of the numbers, and rank 0 checks the sum against a sieve.
//!
//! ```sh
//! cargo build --features mpi && mpirun -n 2 target/debug/mpi
//! ```

use anyhow::{Context, Result, ensure};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Root};
use volten::{Gpu, Kernel, algo, args};

const LIMIT: usize = 100_001;

fn main() -> Result<()> {
    // volten and the driver have threads of their own, but only this one calls MPI.
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled)
        .context("MPI has already been started")?;
    let world = universe.world();
    if let Err(error) = run(&world) {
        // Returning would leave the other ranks waiting for this one.
        eprintln!("rank {}: {error:#}", world.rank());
        world.abort(1);
    }
    Ok(())
}

fn run(world: &SimpleCommunicator) -> Result<()> {
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let root = world.process_at_rank(0);

    let mut bytes = if rank == 0 { compile()?.to_bytes() } else { Vec::new() };
    let mut len = bytes.len();
    root.broadcast_into(&mut len);
    bytes.resize(len, 0);
    root.broadcast_into(&mut bytes[..]);
    // SAFETY: rank 0 made the bytes with `to_bytes`, and the ranks of one job trust each other and
    // the network between them.
    let is_prime = unsafe { Kernel::from_bytes(&bytes) }?;

    // On a machine with several GPUs, give each rank its own `VOLTEN_DEVICE`.
    let gpu = Gpu::new()?;
    let shard = LIMIT * rank / ranks..LIMIT * (rank + 1) / ranks;
    let first = shard.start as u32;
    let flags = gpu.call::<u32>(&is_prime, args! { first }.threads(shard.len()))?;
    let count = algo::sum(&gpu, &flags)?.read()?[0];
    println!("rank {rank} found {count} primes in {shard:?} on {}", gpu.device());

    if rank != 0 {
        root.reduce_into(&count, SystemOperation::sum());
        return Ok(());
    }
    let (mut total, expected) = (0u32, sieve());
    root.reduce_into_root(&count, &mut total, SystemOperation::sum());
    ensure!(total == expected, "the ranks found {total} primes, and the CPU {expected}");
    println!("{ranks} ranks found {total} primes, as on the CPU");
    Ok(())
}

fn compile() -> volten::Result<Kernel> {
    Kernel::builder().name("is_prime").scalar::<u32>("first").returns::<u32>().wgsl(
        "let n = first + gid.x;
         for (var divisor = 2u; divisor * divisor <= n; divisor++) {
             if n % divisor == 0u { return 0u; }
         }
         return u32(n >= 2u);",
    )
}

fn sieve() -> u32 {
    let (mut struck, mut count) = (vec![false; LIMIT], 0);
    for n in 2..LIMIT {
        if !struck[n] {
            count += 1;
            (n..LIMIT).step_by(n).for_each(|multiple| struck[multiple] = true);
        }
    }
    count
}
