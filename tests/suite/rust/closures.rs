//! `closure!`, with `map`, `update` and `generate`.

use volten::{Buffer, Element, Gpu, Result, closure};
use volten_tests::gpu;

#[test]
fn a_new_captured_value_compiles_nothing() -> Result<()> {
    let gpu = gpu();
    let (x, mut pipelines) = (gpu.upload(&[1, 2])?, Vec::new());
    for (k, len) in [(3u32, 1), (4, 2), (5, 3)] {
        let table = gpu.upload(&vec![k; len])?;
        let found = gpu.map(&x, closure!(|x: u32| x * k + table[len - 1] + table.len() as u32))?;
        assert_eq!(found.read()?, [1, 2].map(|x| x * k + k + len as u32));
        pipelines.push(gpu.stats().pipelines);
    }
    assert_eq!(pipelines, [pipelines[0]; 3]);
    Ok(())
}

#[test]
fn a_closure_captures_values_fields_and_references() -> Result<()> {
    struct Model {
        _name: String,
        bias: [i32; 2],
        inner: (i32, bool),
        weights: Buffer<i32>,
    }

    impl Model {
        fn apply(&self, gpu: &Gpu, x: &Buffer<i32>, extra: &i32) -> Result<Buffer<i32>> {
            let extra = *extra;
            gpu.map(
                x,
                closure!(|x| {
                    let sum: i32 = self.weights.iter().map(|weight| weight * x).sum();
                    if self.inner.1 { sum + self.bias[1] * self.inner.0 + extra } else { 0 }
                }),
            )
        }
    }

    let gpu = gpu();
    let weights = gpu.upload(&[1, 2, 3])?;
    let model = Model { _name: "a".into(), bias: [0, 10], inner: (10, true), weights };
    assert_eq!(model.apply(&gpu, &gpu.upload(&[1, -1])?, &1000)?.read()?, [1106, 1094]);

    let (part, whole) = (model.weights.slice(1..), &model.weights);
    let both =
        gpu.generate(3, closure!(move |at| [part.get(at).copied().unwrap_or(-1), whole[at]]))?;
    assert_eq!(both.read()?, [[2, 1], [3, 2], [-1, 3]]);
    Ok(())
}

#[test]
fn a_closure_in_a_generic_function_has_a_kernel_for_each_type() -> Result<()> {
    fn gather<T: Element, const STEP: usize>(gpu: &Gpu, items: &Buffer<T>) -> Result<Vec<T>> {
        gpu.generate(items.len() / STEP, closure!(|at| items[at * STEP]))?.read()
    }

    let gpu = gpu();
    assert_eq!(gather::<_, 2>(&gpu, &gpu.upload(&[1u32, 2, 3, 4])?)?, [1, 3]);
    assert_eq!(gather::<_, 1>(&gpu, &gpu.upload(&[1u32, 2, 3, 4])?)?, [1, 2, 3, 4]);
    assert_eq!(gather::<_, 2>(&gpu, &gpu.upload(&[[0.5f32; 3]; 2])?)?, [[0.5; 3]]);
    Ok(())
}

#[test]
fn a_map_takes_tuples_and_keeps_their_shape() -> Result<()> {
    let gpu = gpu();
    let a = gpu.upload(&[1u32, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
    let b = gpu.map(&a, closure!(|a| a as f32 / 2.0))?;
    let c = gpu.map((&a, (&b, &a), &b), closure!(|(a, (b, c), d)| (a + c) as f32 + b * d))?;
    assert_eq!((c.shape(), c.read()?), (a.shape(), vec![2.25, 5.0, 8.25, 12.0, 16.25, 21.0]));
    Ok(())
}

#[test]
fn an_update_changes_buffers_in_place() -> Result<()> {
    let gpu = gpu();
    let (mut a, mut b) = (gpu.upload(&[1, 9, 3])?, gpu.upload(&[4, 5, 6])?);
    let (steps, k) = (gpu.upload(&[10, 20, 30])?, 100);
    gpu.update(a.slice_mut(1..), closure!(|a| *a += k))?;
    gpu.update(
        (&mut a, &mut b, &steps),
        closure!(|(a, b, step)| {
            if *a > *b {
                std::mem::swap(a, b);
                return;
            }
            *b += step;
        }),
    )?;
    assert_eq!(gpu.read(&(a, b))?, (vec![1, 5, 6], vec![14, 109, 103]));
    Ok(())
}

#[test]
fn generate_gives_an_index_or_coordinates() -> Result<()> {
    let gpu = gpu();
    assert_eq!(gpu.generate(3, closure!(|at| at as u32))?.read()?, [0, 1, 2]);
    let plane = gpu.generate([3, 2], closure!(|[x, y]| (10 * y + x) as u32))?;
    assert_eq!((plane.shape(), plane.read()?), ([3, 2].into(), vec![0, 1, 2, 10, 11, 12]));
    let solid = gpu.generate([1, 2, 2], closure!(|[x, y, z]| (100 * z + 10 * y + x) as u32))?;
    assert_eq!(solid.read()?, [0, 10, 100, 110]);
    let counted = gpu.generate(solid.shape(), closure!(|at| at as u32))?;
    assert_eq!((counted.shape(), counted.read()?), (solid.shape(), vec![0, 1, 2, 3]));
    Ok(())
}

#[test]
fn a_capture_may_have_the_name_of_a_parameter() -> Result<()> {
    let gpu = gpu();
    let (input, result, gid, first) = (1u32, 20u32, 300u32, 4000u32);
    let x = gpu.upload(&[50_000u32])?;
    assert_eq!(gpu.map(&x, closure!(|x| x + input + result + gid))?.read()?, [50_321]);
    assert_eq!(gpu.map((&x, &x), closure!(|(x, _)| x + first))?.read()?, [54_000]);
    Ok(())
}

#[test]
fn a_closure_captures_more_than_push_constants_hold() -> Result<()> {
    let gpu = gpu();
    let table: [u32; 200] = std::array::from_fn(|at| (at * at) as u32);
    assert_eq!(gpu.generate(200, closure!(|at| table[at]))?.read()?, table);
    Ok(())
}

#[test]
fn a_closure_captures_a_buffer_as_a_grid() -> Result<()> {
    let gpu = gpu();
    let matrix = gpu.upload(&[1, 2, 3, 4, 5, 6])?.with_shape([3, 2])?;
    let grid = matrix.as_grid();
    let transposed = gpu.generate([3, 3], closure!(|[x, y]| grid[[y, x]]))?;
    assert_eq!(transposed.read()?, [1, 4, 0, 2, 5, 0, 3, 6, 0]);
    Ok(())
}
