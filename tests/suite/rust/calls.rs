//! Typed calls, and what their parameters can be.

use bytemuck::{Pod, Zeroable};
use volten::rust::{Thread, Threads};
use volten::{ArgumentProblem, Element, Error, Kernel, Vector, algo, args, closure};
use volten_tests::gpu;

use super::validate;

#[volten::function]
fn smooth(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

#[volten::kernel]
fn blend(gain: f32, #[each] x: f32, #[each] y: f32) -> f32 {
    gain * smooth(x) + y
}

#[volten::kernel]
fn look_up(#[each] total: &mut u32, #[each] index: u32, table: &[u32]) {
    *total += table[index as usize];
}

#[test]
fn functions_kernels_and_closures_work_together() -> volten::Result<()> {
    let tested = gpu();
    let gpu: volten::Gpu = tested.clone();
    let (x, y) = (gpu.upload(&[0.0, 0.5, 7.0])?, gpu.upload(&[1.0, 2.0, 3.0])?);
    let (indices, table) = (gpu.upload(&[1, 0, 9])?, gpu.upload(&[10, 20])?);
    let mut totals = gpu.upload(&[1, 2, 3])?;

    let z = blend::call(&gpu, 2.0, &x, &y)?;
    look_up::run(&gpu, &mut totals, &indices, &table)?;
    assert_eq!(blend(2.0, 1.0, 3.0), 5.0);

    let k = 10.0;
    let w = gpu.map(&z, closure!(|z| z * k))?;
    let d = gpu.map((&x, &y), closure!(|(x, y)| (x - y).abs()))?;
    let most = algo::reduce(&gpu, &d, 0.0, closure!(|a, b| a.max(b)))?;
    let sums = algo::scan(&gpu, &d, 0.0, closure!(|a, b| a + b))?;

    let kernel: volten::Kernel = blend::kernel()?;

    assert_eq!(totals.read()?, [21, 12, 3]);
    assert_eq!(w.read()?, [10.0, 30.0, 50.0]);
    assert_eq!((most.read()?, sums.read()?), (vec![4.0], vec![1.0, 2.5, 6.5]));
    assert_eq!(kernel.name(), "blend");
    assert_eq!(gpu.call::<f32>(&kernel, args! { gain: 2f32, x: &x, y: &y })?.read()?, z.read()?);
    Ok(())
}

#[test]
fn slices_stand_for_buffers_and_a_buffer_for_a_scalar() -> volten::Result<()> {
    let gpu = gpu();
    let (numbers, gain) = (gpu.upload(&[1.0, 1.0, 5.0, 6.0])?, gpu.upload(&[0.0, 3.0])?);
    let mut result = gpu.upload(&[0.5; 4])?;
    let (x, y) = (numbers.slice(..2), numbers.slice(2..));
    blend::run(&*gpu, gain.slice(1..), x, y, result.slice_mut(1..3))?;
    assert_eq!(result.read()?, [0.5, 8.0, 9.0, 0.5]);

    let (indices, table) = (gpu.upload(&[0, 1, 2])?, gpu.upload(&[5, 6, 7, 8])?);
    let mut totals = gpu.zeros(4)?;
    look_up::run(&*gpu, totals.slice_mut(1..), &indices, table.slice(1..3))?;
    assert_eq!(totals.read()?, [0, 6, 7, 0]);
    Ok(())
}

#[test]
fn shapes_that_disagree_are_an_error_at_the_call() {
    let gpu = gpu();
    let (x, y) = (gpu.zeros(3).unwrap(), gpu.zeros(4).unwrap());
    let (error, line) = (blend::call(&*gpu, 1.0, &x, &y).unwrap_err().to_string(), line!());
    assert!(error.contains("`blend`") && error.contains(&format!("calls.rs:{line}")), "{error}");
    let (error, line) = (gpu.map((&x, &y), closure!(|(x, y)| x + y)).unwrap_err(), line!());
    assert!(error.to_string().contains(&format!("calls.rs:{line}")), "{error}");
}

#[test]
fn empty_buffers_give_empty_results() -> volten::Result<()> {
    let gpu = gpu();
    let none = gpu.zeros::<f32>(0)?;
    assert!(blend::call(&*gpu, 1.0, &none, &none)?.is_empty());
    assert!(gpu.map(&none, closure!(|x| x as u32))?.is_empty());
    assert!(gpu.generate(0, closure!(|i| i as u32))?.is_empty());
    Ok(())
}

#[volten::kernel]
fn sizes(thread: Thread, start: usize, step: isize, is_doubled: bool) -> i32 {
    let value = start as isize + step * thread.x() as isize;
    (if is_doubled { 2 * value } else { value }) as i32
}

#[test]
fn sizes_and_flags_are_passed_if_they_fit() {
    let gpu = gpu();
    assert_eq!(sizes::call(&*gpu, 3, 5, -4, true).unwrap().read().unwrap(), [10, 2, -6]);
    assert_eq!(sizes::call(&*gpu, 3, 5, -4, false).unwrap().read().unwrap(), [5, 1, -3]);
    for (start, step, name) in [(1 << 32, 0, "start"), (0, -1 << 32, "step")] {
        let error = sizes::call(&*gpu, 3, start, step, false).unwrap_err();
        let Error::Argument { argument, problem, .. } = &error else { panic!("{error}") };
        assert_eq!((&**argument, *problem), (name, ArgumentProblem::Size));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(transparent)]
struct Metres(f32);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Span(i32, i32);

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Track {
    r#type: u32,
    at: Vector<f32, 3>,
    spans: [Span; 2],
    length: Metres,
    turn: volten::Matrix<f32, 2, 3>,
}

#[volten::kernel]
fn edit(#[each] own: &mut Track, #[each] beside: &Track, model: Track, all: &[Track]) -> Track {
    let other = &all[own.r#type as usize];
    own.at[1] += other.at[own.r#type as usize];
    own.spans[beside.r#type as usize].1 = model.spans[1].0;
    own.length.0 *= 2.0;
    own.turn[1][2] = other.turn[0][1];
    Track { length: Metres(own.length.0 + beside.length.0), ..*other }
}

#[test]
fn structs_are_read_and_written_where_rust_put_them() -> volten::Result<()> {
    let gpu = gpu();
    let track = |index: u32| {
        let number = |at: u32| (10 * index + at) as f32;
        Track {
            r#type: index % 2,
            at: Vector([1, 2, 3].map(number)),
            spans: [Span(index as i32, -1), Span(7, -2)],
            length: Metres(number(4)),
            turn: volten::Matrix([[5, 6, 7].map(number), [8, 9, 0].map(number)]),
        }
    };
    let (mut own, others) = ([0, 1, 2].map(track), [5, 4, 3].map(track));
    let (mut on_device, all) = (gpu.upload(&own)?, gpu.upload(&others)?);
    let results = edit::call(&*gpu, &mut on_device, &all, track(9), &all)?.read()?;
    let right: Vec<_> =
        own.iter_mut().zip(&others).map(|(own, it)| edit(own, it, track(9), &others)).collect();
    assert_eq!((results, on_device.read()?), (right, own.to_vec()));
    validate(edit::kernel());
    Ok(())
}

#[volten::kernel]
fn window<T: Element + std::ops::Add<Output = T>, const N: usize>(thread: Thread, x: &[T]) -> T {
    let mut sum = x[thread.x()];
    for &item in &x[thread.x() + 1..][..N - 1] {
        sum = sum + item;
    }
    sum
}

#[test]
fn each_instance_of_a_generic_kernel_is_its_own() -> volten::Result<()> {
    let gpu = gpu();
    let (floats, integers) = (gpu.upload(&[0.5, 1.5, 2.5])?, gpu.upload(&[-1, 2, -4])?);
    assert_eq!(window::<f32, 2>::call(&*gpu, 2, &floats)?.read()?, [2.0, 4.0]);
    assert_eq!(window::<i32, 2>::call(&*gpu, 2, &integers)?.read()?, [1, -2]);
    assert_eq!(window::<_, 3>::call(&*gpu, 1, &integers)?.read()?, [-3]);
    Ok(())
}

#[volten::kernel]
fn twice(#[each] x: u32, step: impl Fn(u32) -> u32, join: impl Fn(&u32, u32) -> f32) -> f32 {
    join(&x, step(step(x)))
}

#[test]
fn a_kernel_takes_closures() -> volten::Result<()> {
    let gpu = gpu();
    let (x, table, scale) = (gpu.upload(&[0, 1])?, gpu.upload(&[2u32, 3, 4, 5])?, 0.5f32);
    let join = || closure!(|a: &u32, b: u32| (*a + b) as f32 * scale);
    let found = twice::call(&*gpu, &x, closure!(|x| table[x as usize]), join())?;
    assert_eq!(found.read()?, [2.0, 3.0]);
    assert_eq!(twice::call(&*gpu, &x, closure!(|x| x + 5), join())?.read()?, [5.0, 6.0]);
    assert_eq!(twice(1, |x| x + 5, |a, b| (*a + b) as f32 * scale), 6.0);
    Ok(())
}

#[test]
fn a_saved_kernel_gives_the_same() -> volten::Result<()> {
    let gpu = gpu();
    // SAFETY: the bytes are a kernel's.
    let loaded = unsafe { Kernel::from_bytes(&sizes::kernel()?.to_bytes()) }?;
    let args = args! { start: 5u32, step: -4i32, is_doubled: 1u32 };
    assert_eq!(gpu.call::<i32>(&loaded, args.threads(3))?.read()?, [10, 2, -6]);
    assert_eq!(loaded.to_bytes(), sizes::kernel()?.to_bytes());
    Ok(())
}

#[test]
fn threads_that_first_call_a_kernel_together_all_get_it() {
    #[volten::kernel]
    fn offset<const N: u32>(thread: Thread) -> u32 {
        N + thread.x() as u32
    }

    let gpu = gpu();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let first = offset::<10>::call(&*gpu, Threads::new(2)).unwrap();
                let second = offset::<20>::call(&*gpu, Threads::new(2)).unwrap();
                assert_eq!(gpu.read(&(first, second)).unwrap(), (vec![10, 11], vec![20, 21]));
            });
        }
    });
}
