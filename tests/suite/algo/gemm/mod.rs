//! Products of views, in every type and by every kernel. The factors are small integers, so every sum is exact.

mod functions;
mod kernels;
mod plans;
mod views;

use fastrand::Rng;
use half::{bf16, f16};
use volten::algo::{self, GemmFactor, MatrixView};
use volten::{Buffer, Gpu, Result, Slice};

trait Number: GemmFactor<Sum: Into<f64>> {
    /// What spoils a result if it is read.
    const POISON: Self;

    fn of(value: i8) -> Self;
}

macro_rules! numbers {
    ($($ty:ty: $poison:expr),*) => {$(
        impl Number for $ty {
            const POISON: Self = $poison;

            fn of(value: i8) -> Self {
                value.into()
            }
        }
    )*};
}

numbers!(f32: f32::NAN, f64: f64::NAN, f16: f16::NAN, bf16: bf16::NAN, i8: i8::MIN);

/// Seeded matrices, which lie among poison.
struct Factor<T> {
    /// As they are multiplied: columns, rows and batch.
    dims: [usize; 3],
    values: Vec<i8>,
    buffer: Buffer<T>,
    /// As they are stored: the start, and the strides of the rows and of the matrices.
    layout: [usize; 3],
    is_transposed: bool,
}

impl<T: Number> Factor<T> {
    /// Half of them have rows that start as evenly as their length allows.
    fn random(gpu: &Gpu, rng: &mut Rng, dims: [usize; 3]) -> Result<Self> {
        let (is_transposed, unit) = (rng.bool(), if rng.bool() { 16 } else { 1 << rng.u32(0..3) });
        let [width, height] = if is_transposed { [dims[1], dims[0]] } else { [dims[0], dims[1]] };
        let [start, row_gap, matrix_gap] = [(); 3].map(|()| unit * rng.usize(0..3));
        let layout = [start, width + row_gap, (width + row_gap) * height + matrix_gap];
        let values: Vec<_> = (0..dims.iter().product()).map(|_| rng.i8(-4..=4)).collect();
        let place = |at: usize| {
            let [x, y, z] = [at % dims[0], at / dims[0] % dims[1], at / dims[0] / dims[1]];
            let [x, y] = if is_transposed { [y, x] } else { [x, y] };
            start + z * layout[2] + y * layout[1] + x
        };
        let mut all = vec![T::POISON; place(values.len() - 1) + 1 + 70 * rng.usize(0..2)];
        values.iter().enumerate().for_each(|(at, &value)| all[place(at)] = T::of(value));
        Ok(Self { dims, values, buffer: gpu.upload(&all)?, layout, is_transposed })
    }

    fn view(&self) -> Result<MatrixView<Slice<'_, T>>> {
        let ([x, y, z], [start, row_stride, batch_stride]) = (self.dims, self.layout);
        let stored = if self.is_transposed { [y, x, z] } else { [x, y, z] };
        let view = MatrixView::from(&self.buffer).columns(start..).strided(
            stored,
            row_stride,
            batch_stride,
        )?;
        Ok(if self.is_transposed { view.transposed() } else { view })
    }

    fn times(&self, matrix: usize, vector: &[f64]) -> Vec<f64> {
        let len = self.dims[0] * self.dims[1];
        apply(&self.values[matrix % self.dims[2] * len..][..len], vector)
    }
}

fn apply<T: Copy + Into<f64>>(matrix: &[T], vector: &[f64]) -> Vec<f64> {
    let dot = |row: &[T]| row.iter().zip(vector).map(|(&x, y)| x.into() * y).sum();
    matrix.chunks(vector.len()).map(dot).collect()
}

struct Case<A, B> {
    a: Factor<A>,
    b: Factor<B>,
}

impl<A: Number, B: Number<Sum = A::Sum>> Case<A, B> {
    fn random(
        gpu: &Gpu,
        rng: &mut Rng,
        [m, n, k]: [usize; 3],
        batches: [usize; 2],
    ) -> Result<Self> {
        Ok(Self {
            a: Factor::random(gpu, rng, [k, m, batches[0]])?,
            b: Factor::random(gpu, rng, [n, k, batches[1]])?,
        })
    }

    fn shape(&self) -> [usize; 3] {
        [self.b.dims[0], self.a.dims[1], self.a.dims[2].max(self.b.dims[2])]
    }

    /// Checks in the time of reading them: C v must be A (B v), for a v with no zero.
    #[track_caller]
    fn assert_is_product<T: Copy + Into<f64>>(&self, c: &[T], what: &str) {
        let ([n, m, batch], mut rng) = (self.shape(), Rng::with_seed(1));
        assert_eq!(c.len(), n * m * batch);
        let v: Vec<_> = (0..n).map(|_| rng.u32(1..2000).into()).collect();
        for (matrix, c) in c.chunks(m * n).enumerate() {
            let expected = self.a.times(matrix, &self.b.times(matrix, &v));
            let wrong =
                apply(c, &v).iter().zip(&expected).position(|(found, expected)| found != expected);
            let [a, b] = [
                (self.a.dims, self.a.layout, self.a.is_transposed),
                (self.b.dims, self.b.layout, self.b.is_transposed),
            ];
            assert_eq!(wrong, None, "a row of matrix {matrix} of {a:?} × {b:?}: {what}");
        }
    }

    fn check(&self, gpu: &Gpu, what: &str) -> Result<()> {
        let mut c = algo::gemm(gpu, self.a.view()?, self.b.view()?)?;
        assert_eq!(c.shape().dims(), self.shape());
        self.assert_is_product(&c.read()?, what);
        // The next product may get this memory, and must not find its answer there.
        c.slice_mut(..).cast::<u32>()?.fill(u32::MAX)
    }
}
