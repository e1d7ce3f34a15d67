//! What the primitives promise about memory and size, and how they refuse bad arguments.

use volten::algo::{self, Axis, Order};
use volten::{
    Args, ArgumentProblem, Buffer, DeviceKind, Error, Fallback, Gpu, Kernel, Result, closure,
};
use volten_tests::{gpu, gpu_with};

#[test]
fn scratch_memory_stays_within_its_bounds() {
    const BYTES: usize = 1 << 20;
    // `work` gets a buffer of `BYTES`. The budget is that, `more` such buffers, and `percent` of one.
    let fits = |more: usize, percent: usize, work: fn(&Gpu, &mut Buffer<u32>) -> Result<()>| {
        let budget = (1 + more) * BYTES + BYTES * percent / 100;
        let gpu = gpu_with(|builder| builder.memory_budget(budget as u64));
        work(&gpu, &mut algo::random_bits(&*gpu, 1, BYTES / 4).unwrap())
    };
    fits(0, 1, |gpu, x| algo::sum(gpu, &*x).and(algo::argmin(gpu, &*x)).map(drop)).unwrap();
    fits(1, 1, |gpu, x| algo::inclusive_scan(gpu, &*x).map(drop)).unwrap();
    fits(1, 1, |gpu, x| algo::select(gpu, &*x, &*x).map(drop)).unwrap();
    fits(1, 10, |gpu, x| {
        algo::sort(gpu, &mut *x, Order::Ascending)?;
        algo::sort(gpu, x.as_mut_slice().cast::<u64>()?, Order::Ascending)?;
        let (keys, values) = x.split_at_mut(BYTES / 8);
        algo::sort_pairs(gpu, keys, values, Order::Ascending)
    })
    .unwrap();
    fits(0, 1, |gpu, x| algo::reduce(gpu, &*x, 0, closure!(|a, b| a ^ b)).map(drop)).unwrap();
    fits(1, 1, |gpu, x| algo::scan(gpu, &*x, 0, closure!(|a, b| a ^ b)).map(drop)).unwrap();
    fits(1, 1, |gpu, x| algo::filter(gpu, &*x, closure!(|it| it > 9)).map(drop)).unwrap();
    fits(2, 2, |gpu, x| algo::reduce_by_key(gpu, &*x, &*x, 0, closure!(|a, b| a ^ b)).map(drop))
        .unwrap();
    fits(0, 2, |gpu, x| {
        let offsets = gpu.upload(&[0, 9, BYTES as u32 / 4])?;
        algo::reduce_segments(gpu, &*x, &offsets, 0, closure!(|a, b| a ^ b)).map(drop)
    })
    .unwrap();
    fits(0, 2, |gpu, x| {
        let matrix = x.slice(..).with_shape([256, BYTES / 1024])?;
        let along = |axis| algo::reduce_along(gpu, matrix, axis, 0, closure!(|a, b| a ^ b));
        along(Axis::X).map(drop).and(along(Axis::Y).map(drop))
    })
    .unwrap();
    fits(0, 3, |gpu, x| algo::top_k(gpu, &*x, 100, Order::Descending).map(drop)).unwrap();
    fits(3, 10, |gpu, x| algo::sort_by_key(gpu, x, Order::Ascending, closure!(|it: u32| !it)))
        .unwrap();
    let starved = fits(1, 0, |gpu, x| algo::sort(gpu, x, Order::Ascending));
    assert!(matches!(starved, Err(Error::OutOfMemory { .. })), "{starved:?}");
}

/// A buffer of `value`, which may use the index `i`, and `inputs` as `a` and `b`.
fn tabulate(gpu: &Gpu, len: usize, value: &str, inputs: &[&Buffer<u32>]) -> Buffer<u32> {
    let (mut kernel, mut args) = (Kernel::builder().returns::<u32>(), Args::new().threads(len));
    for (name, &input) in ["a", "b"].into_iter().zip(inputs) {
        (kernel, args) = (kernel.input::<u32>(name), args.set(name, input));
    }
    gpu.call(&kernel.wgsl(&format!("let i = gid.x; return {value};")).unwrap(), args).unwrap()
}

/// The results are too long for the host to check quickly, so the device does.
#[test]
fn the_longest_input_works() {
    let gpu = &*gpu();
    let limits = gpu.device().limits;
    let most_memory = limits.max_buffer_bytes.min(limits.memory_bytes / 8);
    // Odd, so that its square does not wrap round to zero.
    let len = (limits.max_storage_range.min(most_memory) / 4 - 1) as usize | 1;
    let one = |result: Result<Buffer<u32>>| result.unwrap().read().unwrap()[0];
    let holds = |len, claim: &str, buffers: &[&Buffer<u32>]| {
        let truths = tabulate(gpu, len, &format!("u32({claim})"), buffers);
        assert_eq!(one(algo::sum(gpu, &truths)), len as u32, "{claim}");
    };
    let mut odd = tabulate(gpu, len, "2 * i + 1", &[]);

    assert_eq!(one(algo::sum(gpu, &odd)), (len as u32).wrapping_mul(len as u32));
    assert_eq!(one(algo::argmax(gpu, &odd)), len as u32 - 1);
    assert_eq!(one(algo::histogram(gpu, &odd, 1, 2..)), len as u32 - 1);
    holds(len, "a[i] == i * i", &[&algo::exclusive_scan(gpu, &odd).unwrap()]);
    {
        let (kept, count) = algo::select(gpu, &odd, &tabulate(gpu, len, "i % 2", &[])).unwrap();
        assert_eq!(count.read().unwrap(), [len as u32 / 2]);
        holds(len, "a[i] == select(0, 4 * i + 3, i < b[0])", &[&kept, &count]);
    }

    // A software device would take a minute to sort it all.
    let len = if gpu.device().kind == DeviceKind::Software { len / 128 } else { len };
    let mut keys = tabulate(gpu, len, "(2 * i + 1) * 0x9e3779b9u", &[]);
    let mut alone = keys.try_clone().unwrap();
    algo::sort_pairs(gpu, &mut keys, odd.slice_mut(..len), Order::Ascending).unwrap();
    holds(len, "a[i] == b[i] * 0x9e3779b9u && (i == 0 || a[i - 1] < a[i])", &[&keys, &odd]);
    algo::sort(gpu, &mut alone, Order::Ascending).unwrap();
    holds(len, "a[i] == b[i]", &[&keys, &alone]);
}

#[test]
fn a_slice_may_start_anywhere() {
    let gpu = &*gpu();
    let mut all = gpu.upload(&[9u32, 3, 0, 2, 1]).unwrap();
    assert_eq!(algo::sum(gpu, all.slice(1..4)).unwrap().read().unwrap(), [5]);
    assert_eq!(algo::inclusive_scan(gpu, all.slice(1..4)).unwrap().read().unwrap(), [3, 3, 5]);
    let (kept, _) = algo::select(gpu, all.slice(2..), all.slice(1..4)).unwrap();
    assert_eq!(kept.read().unwrap(), [0, 1, 0]);
    algo::sort(gpu, all.slice_mut(1..4), Order::Ascending).unwrap();
    assert_eq!(all.read().unwrap(), [9, 0, 2, 3, 1]);
}

#[test]
fn only_the_tuned_sort_takes_a_dispatch_a_pass() {
    let dispatches = |gpu: &Gpu| {
        let plan = volten::Plan::new(|p, mut keys: volten::Handle<u32>| {
            algo::sort(p, &mut keys, Order::Ascending)
        });
        plan.job(gpu).run(&mut gpu.zeros::<u32>(10_000).unwrap()).unwrap();
        gpu.stats().dispatches
    };
    let portable = gpu_with(|builder| builder.fallback(Fallback::PortableAlgorithms));
    assert!(dispatches(&portable) >= 24);
    // Forcing the fallback hides the vendor. An imitation may leave too little for the tuned sort.
    let gpu = gpu_with(|builder| builder.imitate(&[]));
    if matches!(gpu.device().vendor, volten::Vendor::Mesa | volten::Vendor::Nvidia) {
        // The tuned sort needs subgroups of at least 8.
        match gpu.device().limits.min_subgroup_size {
            8.. => assert_eq!(dispatches(&gpu), 6),
            _ => assert!(dispatches(&gpu) >= 24),
        }
    }
}

#[test]
fn arguments_that_do_not_fit_are_errors() {
    use ArgumentProblem::{Size, Type};
    let gpu = &*gpu();
    let [mut two, mut three] = [2, 3].map(|len| gpu.zeros::<u32>(len).unwrap());
    let mut shorts = gpu.zeros::<u16>(2).unwrap();
    let order = Order::Ascending;
    for (result, expected) in [
        (algo::dot(gpu, &two, &three).map(drop), ("dot", "b", Size)),
        (algo::select(gpu, &two, &three).map(drop), ("select", "flags", Size)),
        (algo::select(gpu, &shorts, &two).map(drop), ("select", "input", Type)),
        (algo::select_into(gpu, &two, &two, &mut three).map(drop), ("select_into", "output", Size)),
        (algo::sort_pairs(gpu, &mut two, &mut three, order), ("sort_pairs", "values", Size)),
        (algo::sort_pairs(gpu, &mut two, &mut shorts, order), ("sort_pairs", "values", Type)),
    ] {
        let error = result.unwrap_err();
        let Error::Argument { kernel, argument, problem, .. } = &error else { panic!("{error}") };
        assert_eq!((&**kernel, &**argument, *problem), expected);
    }
    assert_eq!(gpu.stats().dispatches, 0);
}
