//! The model-based test, and proof that it catches what it is meant to.

use volten_sys::Faults;
use volten_tests::gpu;
use volten_tests::model::{World, run_together};

fn run(seeds: std::ops::Range<u64>, steps: u64) -> anyhow::Result<()> {
    let gpu = gpu();
    let world = World::new(&gpu)?;
    let mut programs = seeds.map(|seed| world.program(seed)).collect::<Result<Vec<_>, _>>()?;
    run_together(&mut programs, steps)?;
    drop(programs);
    drop(world);
    assert_eq!(gpu.stats().bytes_in_use, 0);
    Ok(())
}

#[test]
fn a_random_program_matches_the_model() -> anyhow::Result<()> {
    run(0..1, 5000)
}

#[test]
fn random_programs_on_several_threads_match_the_model() -> anyhow::Result<()> {
    run(1..5, 1000)
}

/// The first complaint of the model or of the validation layer, with `fault` switched on.
fn first_complaint(fault: unsafe fn(&Faults)) -> String {
    let (gpu, messages) = gpu().split();
    let world = World::new(&gpu).unwrap();
    let mut program = world.program(0).unwrap();
    // SAFETY: the kernels are hardened, cached memory does not age in a test, and this stops at the
    // first complaint, before any trim.
    unsafe { fault(gpu.faults()) };
    let complaint = (0..1000).find_map(|_| {
        let error = program.step().err().map(|error| format!("{error:#}"));
        error.or_else(|| messages.take().into_iter().next())
    });
    drop(program);
    drop((world, gpu));
    messages.take();
    complaint.expect("the fault went unnoticed")
}

#[test]
fn the_model_catches_a_dropped_barrier() {
    let complaint = first_complaint(Faults::drop_barriers);
    assert!(complaint.to_lowercase().contains("hazard"), "{complaint}");
}

#[test]
fn the_model_catches_an_early_free() {
    let complaint = first_complaint(Faults::free_early).to_lowercase();
    assert!(complaint.contains("a wrong result") || complaint.contains("hazard"), "{complaint}");
}
