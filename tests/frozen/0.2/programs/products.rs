//! Matrix products and Fourier transforms.

use num_complex::Complex32;
use volten::algo::{self, Axis, Fft, MatrixView};
use volten::{Buffer, closure};

use crate::support::{Outcome, assert_near, on_gpu};

#[test]
fn products_take_views_and_functions() -> Outcome {
    on_gpu(|gpu| {
        let a = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?.with_shape([3, 2])?;
        let (view, bias) = (MatrixView::from(&a), gpu.upload(&[0.5f32, -100.0])?);
        assert_eq!(algo::gemm(gpu, &a, view.transposed())?.read()?, [14.0, 32.0, 32.0, 77.0]);
        let relu = closure!(|sum: f32, [column, ..]: [usize; 3]| (sum + bias[column]).max(0.0));
        let mut c = algo::gemm_map(gpu, &a, view.transposed(), relu)?;
        assert_eq!(c.read()?, [14.5, 0.0, 32.5, 0.0]);
        let (left, right) = (view.columns(..1), view.rows(..1).columns(1..));
        algo::gemm_update(gpu, left, right, &mut c, closure!(|c, sum, _| *c += sum))?;
        assert_eq!(c.read()?, [16.5, 3.0, 40.5, 12.0]);
        Ok(())
    })
}

#[test]
fn only_an_inverse_transform_is_scaled() -> Outcome {
    on_gpu(|gpu| {
        let x = gpu.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
        let half: Buffer<[f32; 2]> = algo::fft(gpu, &x, Fft::real_forward(4))?;
        assert_near(half.read()?.as_flattened(), &[10.0, 0.0, -2.0, 2.0, -2.0, 0.0]);
        let shift = closure!(|x: f32, [at, ..]: [usize; 3]| x + at as f32);
        let back = algo::fft_map(gpu, &half, Fft::real_inverse(4), shift)?;
        assert_near(&back.read()?, &[1.0, 3.0, 5.0, 7.0]);

        let z = gpu.map(&x, closure!(|x| Complex32::new(0.0, x)))?.with_shape([2, 2])?;
        let down = algo::fft(gpu, &z, Fft::forward([2, 2]).along(Axis::Y))?.read()?;
        assert_near(&Vec::from_iter(down.iter().map(|it| it.im)), &[4.0, 6.0, -2.0, -2.0]);
        Ok(())
    })
}
