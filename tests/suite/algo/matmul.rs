//! `matmul` in `f32` and `f16`: edges, long sums, accuracy and special values. `gemm` runs every kernel.

use half::f16;
use volten::algo::{self, Factor, Transposed};
use volten::{ArgumentProblem, Buffer, DeviceKind, Error, Fallback, Feature, Gpu, Handle, Plan};
use volten_tests::{gpu, gpu_with};

const ORDERS: [Transposed; 4] =
    [Transposed::Neither, Transposed::A, Transposed::B, Transposed::Both];

/// A batch of matrices on the host, row by row.
struct Matrices {
    rows: usize,
    columns: usize,
    batch: usize,
    values: Vec<f32>,
}

impl Matrices {
    /// `value` gets seeded random numbers from -1 to 1.
    fn random([rows, columns, batch]: [usize; 3], seed: u64, value: fn(f32) -> f32) -> Self {
        let mut state = seed;
        let mut next = || {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
            value((state >> 40) as f32 / (1 << 23) as f32 - 1.0)
        };
        Self { rows, columns, batch, values: (0..rows * columns * batch).map(|_| next()).collect() }
    }

    /// Small integers, whose products and sums are exact in any order.
    fn integers(size: [usize; 3], seed: u64) -> Self {
        Self::random(size, seed, |x| (x * 4.0).round())
    }

    fn at(&self, matrix: usize, row: usize, column: usize) -> f64 {
        self.values[(matrix % self.batch * self.rows + row) * self.columns + column].into()
    }

    fn times(&self, matrix: usize, vector: &[f64]) -> Vec<f64> {
        let row = |row| (0..self.columns).map(|i| self.at(matrix, row, i) * vector[i]).sum();
        (0..self.rows).map(row).collect()
    }

    /// Its elements between two runs of NaN, which spoil a result if they are read, and its shape.
    fn upload<T: Number>(&self, gpu: &Gpu, is_transposed: bool) -> (Buffer<T>, [usize; 3]) {
        let Self { rows, columns, batch, .. } = *self;
        let shape @ [width, height, _] =
            if is_transposed { [rows, columns, batch] } else { [columns, rows, batch] };
        let element = |i: usize| match (i / width / height, i / width % height, i % width) {
            (matrix, y, x) if is_transposed => self.at(matrix, x, y) as f32,
            _ => self.values[i],
        };
        let margin = [f32::NAN; MARGIN];
        let all = margin.into_iter().chain((0..self.values.len()).map(element)).chain(margin);
        (gpu.upload(&all.map(T::of).collect::<Vec<_>>()).unwrap(), shape)
    }
}

const MARGIN: usize = 128;

trait Number: Factor {
    fn of(value: f32) -> Self;
}

impl Number for f32 {
    fn of(value: f32) -> Self {
        value
    }
}

impl Number for f16 {
    fn of(value: f32) -> Self {
        Self::from_f32(value)
    }
}

fn product<T: Number>(gpu: &Gpu, a: &Matrices, b: &Matrices, order: Transposed) -> Matrices {
    let is = |one| order == one || order == Transposed::Both;
    let stored = [a.upload::<T>(gpu, is(Transposed::A)), b.upload(gpu, is(Transposed::B))];
    let [left, right] = stored
        .each_ref()
        .map(|(all, shape)| all.slice(MARGIN..all.len() - MARGIN).with_shape(*shape).unwrap());
    let mut c = algo::matmul_transposed(gpu, left, right, order).unwrap();
    let batch = if a.batch == 1 { b.batch } else { a.batch };
    assert_eq!(c.shape().dims(), [b.columns, a.rows, batch]);
    let values = c.read().unwrap();
    // The next product may get this memory, and must not find its answer there.
    c.fill(f32::NAN).unwrap();
    Matrices { rows: a.rows, columns: b.columns, batch, values }
}

/// Checks products of integers exactly, in the time of reading them: C v must be A (B v), for a
/// random v with no zero.
fn check<T: Number>(gpu: &Gpu, [m, n, k]: [usize; 3], batches: [usize; 2], orders: &[Transposed]) {
    let a = Matrices::integers([m, k, batches[0]], 1);
    let b = Matrices::integers([k, n, batches[1]], 2);
    let v = Matrices::random([n, 1, 1], 3, |x| (x * 1000.0).round() + 1001.0).values;
    let v: Vec<f64> = v.into_iter().map(f64::from).collect();
    let count = if a.batch == 1 { b.batch } else { a.batch };
    let expected: Vec<_> = (0..count).map(|i| a.times(i, &b.times(i, &v))).collect();
    for &order in orders {
        let c = product::<T>(gpu, &a, &b, order);
        for (i, expected) in expected.iter().enumerate() {
            let wrong = c.times(i, &v).iter().zip(expected).position(|(got, want)| got != want);
            assert_eq!(wrong, None, "a row of matrix {i}: {m}×{n}×{k}, {batches:?}, {order:?}");
        }
    }
}

/// Shapes at and beside each tile's edge, aligned and not, for each kernel and each order.
fn check_shapes<T: Number>(gpu: &Gpu) {
    // Each order compiles kernels of its own, which takes a software device long.
    let is_software = gpu.device().kind == DeviceKind::Software;
    let orders = if is_software { &ORDERS[1..3] } else { &ORDERS };
    let thin = [
        [1, 1, 1],
        [1, 1, 777],
        [3, 5, 7],
        [1, 130, 33],
        [129, 2, 16],
        [0, 3, 2],
        [3, 0, 2],
        [2, 3, 0],
    ];
    let small = [
        [64, 64, 16],
        [63, 65, 15],
        [65, 63, 17],
        [31, 33, 1],
        [40, 72, 88],
        [36, 20, 2],
        [128, 128, 64],
    ];
    for size in thin.into_iter().chain(small) {
        check::<T>(gpu, size, [1, 1], orders);
    }
    for size in [[3, 3, 3], [33, 35, 37], [32, 40, 24]] {
        for batches in [[3, 3], [1, 3], [3, 1], [0, 1]] {
            check::<T>(gpu, size, batches, orders);
        }
    }
    // The largest tiles are used only if there are enough of them.
    let batch = if is_software { 1 } else { 64 };
    for size in [
        [256, 256, 64],
        [255, 257, 33],
        [257, 511, 31],
        [248, 504, 72],
        [248, 504, 96],
        [251, 508, 32],
    ] {
        check::<T>(gpu, size, [batch, batch], orders);
    }
}

/// Sums that are split to fill the device, or to stay within a software driver's loop limit.
fn check_long_sums<T: Number>(gpu: &Gpu) {
    let some = [Transposed::Neither, Transposed::Both];
    for size in [[1, 1, 70_001], [2, 3, 1025], [24, 24, 5000], [17, 19, 1023]] {
        check::<T>(gpu, size, [1, 1], &some);
    }
    check::<T>(gpu, [20, 20, 2100], [5, 1], &some);
    check::<T>(gpu, [128, 128, 1100], [1, 4], &some[..1]);
    check::<T>(gpu, [128, 256, 1056], [1, 2], &some);
    // More parts than are added at once.
    check::<T>(gpu, [1, 1, 1_100_001], [1, 1], &some[..1]);
    if gpu.device().kind != DeviceKind::Software {
        check::<T>(gpu, [2040, 2056, 584], [1, 1], &ORDERS);
        check::<T>(gpu, [2040, 2056, 608], [1, 1], &ORDERS);
        check::<T>(gpu, [2049, 2047, 257], [1, 1], &some);
    }
}

/// One shape for each kernel.
fn sizes_of_each_kernel(gpu: &Gpu) -> [([usize; 3], usize); 4] {
    let batch = if gpu.device().kind == DeviceKind::Software { 2 } else { 64 };
    [([5, 3, 300], 2), ([50, 44, 300], 2), ([120, 504, 20], batch), ([120, 504, 32], batch)]
}

fn check_accuracy<T: Number>(gpu: &Gpu, value: fn(f32) -> f32) {
    for ([m, n, k], batch) in sizes_of_each_kernel(gpu) {
        let (a, b) =
            (Matrices::random([m, k, batch], 4, value), Matrices::random([k, n, 1], 5, value));
        let c = product::<T>(gpu, &a, &b, Transposed::Neither);
        let last = batch - 1;
        for (row, column) in (0..m * n).step_by(7).map(|i| (i / n, i % n)) {
            let terms = (0..k).map(|i| a.at(last, row, i) * b.at(0, i, column));
            let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), x| (sum + x, size + x.abs()));
            let error = (c.at(last, row, column) - sum).abs();
            assert!(error <= size * 2e-6, "({row}, {column}) of {m}×{n}×{k} is off by {error}");
        }
        assert!(c.values == product::<T>(gpu, &a, &b, Transposed::Neither).values);
    }
}

fn check_special_values<T: Number>(gpu: &Gpu) {
    for ([m, n, k], batch) in sizes_of_each_kernel(gpu) {
        // The largest f16, whose square only an f32 sum can hold.
        let mut a = Matrices::random([m, k, batch], 0, |_| 65_504.0);
        let mut b = Matrices::random([k, n, batch], 0, |_| 0.0);
        b.values.chunks_mut(k * n).for_each(|matrix| matrix[..n].fill(65_504.0));
        // Each lies just past the end of another row, and of another matrix.
        a.values[m * k] = f32::NAN;
        b.values[k * n] = f32::INFINITY;
        let c = product::<T>(gpu, &a, &b, Transposed::Neither);
        for (i, &got) in c.values[..2 * m * n].iter().enumerate() {
            match (i / n / m, i / n % m, i % n) {
                (1, 0, _) => assert!(got.is_nan(), "element {i} of {m}×{n}×{k} is {got}"),
                (1, _, 0) => assert_eq!(got, f32::INFINITY, "element {i} of {m}×{n}×{k}"),
                _ => assert_eq!(got, 65_504.0 * 65_504.0, "element {i} of {m}×{n}×{k}"),
            }
        }
    }
}

fn check_all_of_f16(gpu: &Gpu) {
    check_shapes::<f16>(gpu);
    check_long_sums::<f16>(gpu);
    check_accuracy::<f16>(gpu, |x| f16::from_f32(x).to_f32());
    check_special_values::<f16>(gpu);
}

#[test]
fn products_of_f32_are_right() {
    let gpu = gpu();
    check_shapes::<f32>(&gpu);
    check_long_sums::<f32>(&gpu);
    check_accuracy::<f32>(&gpu, |x| x);
    check_special_values::<f32>(&gpu);
}

#[test]
fn products_of_f16_are_right_without_cooperative_matrices() {
    let plain = gpu();
    // Only a device with no such matrices keeps its vendor's tiles as well.
    if plain.device().has(Feature::CooperativeMatrix) {
        check_all_of_f16(&gpu_with(|builder| builder.fallback(Fallback::PortableAlgorithms)));
    } else {
        check_all_of_f16(&plain);
    }
}

#[test]
fn products_of_f16_are_right_on_cooperative_matrices() {
    let gpu = gpu();
    if gpu.supports(&[Feature::CooperativeMatrix]) {
        check_all_of_f16(&gpu);
    }
}

#[test]
fn a_factor_may_start_and_end_anywhere() {
    let gpu = gpu();
    let all = gpu.upload(&[9.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 9.0].map(f16::from_f32)).unwrap();
    let dot = algo::matmul_transposed(&*gpu, all.slice(1..4), all.slice(4..7), Transposed::B);
    assert_eq!(dot.unwrap().read().unwrap(), [32.0]);
}

#[test]
fn a_plan_multiplies_new_contents() {
    let gpu = gpu();
    let plan = Plan::new(|p, x: Handle<f32>| {
        let gram = algo::matmul_transposed(p, &x, &x, Transposed::B)?;
        algo::matmul(p, &gram, &algo::transpose(p, &gram)?)
    });
    let mut job = plan.job(&gpu);
    for value in [1.0, 2.0] {
        let x = gpu.upload(&[value; 2 * 1100]).unwrap().with_shape([1100, 2]).unwrap();
        let expected = 2.0 * (1100.0f32 * value * value).powi(2);
        assert_eq!(job.run(&x).unwrap().read().unwrap(), [expected; 4]);
    }
}

#[test]
fn shapes_that_do_not_fit_are_errors() {
    let gpu = gpu();
    let zeros = |shape: [usize; 3]| {
        gpu.zeros::<f32>(shape.iter().product()).unwrap().with_shape(shape).unwrap()
    };
    let fail =
        |a, b, order| algo::matmul_transposed(&*gpu, &zeros(a), &zeros(b), order).unwrap_err();
    for (a, b, order, words) in [
        (
            [3, 2, 1],
            [3, 2, 1],
            Transposed::Neither,
            "3 rows, one for each column of `a`, and got 2",
        ),
        ([3, 2, 1], [3, 2, 1], Transposed::Both, "2 columns, one for each row of `a`, and got 3"),
        ([2, 2, 2], [2, 2, 3], Transposed::Neither, "a batch of 2 or of 1, and got 3"),
    ] {
        let error = fail(a, b, order);
        assert!(matches!(error, Error::Argument { problem: ArgumentProblem::Size, .. }), "{error}");
        assert!(error.to_string().contains(words), "{error}");
    }
    let huge = fail([0, 1 << 30, 1], [1 << 30, 0, 1], Transposed::Neither);
    assert!(matches!(huge, Error::Limit { limit: "max_storage_range", .. }), "{huge}");
}
