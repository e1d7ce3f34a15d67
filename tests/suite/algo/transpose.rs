//! Transposes of every size of element.

use bytemuck::Pod;
use volten::{DeviceKind, Gpu, algo};
use volten_tests::gpu;

fn check<T: Pod + PartialEq>(gpu: &Gpu, shape @ [width, height, batch]: [usize; 3]) {
    let len = width * height * batch;
    let words = algo::random_bits(gpu, 1, (len * size_of::<T>()).div_ceil(4)).unwrap().cast::<u8>();
    let matrix =
        words.slice(..len * size_of::<T>()).cast::<T>().unwrap().with_shape(shape).unwrap();
    let turned = algo::transpose(gpu, matrix).unwrap();
    assert_eq!(turned.shape().dims(), [height, width, batch]);
    let (before, after) = (matrix.read().unwrap(), turned.read().unwrap());
    let is_wrong = |&i: &usize| {
        let (z, y, x) = (i / width / height, i / width % height, i % width);
        after[(z * width + x) * height + y] != before[i]
    };
    assert_eq!((0..len).find(is_wrong), None, "{shape:?} of {} bytes", size_of::<T>());
}

#[test]
fn words_are_transposed_on_either_side_of_a_tile() {
    let gpu = gpu();
    for width in [0, 1, 63, 64, 65, 130] {
        for height in [0, 1, 63, 64, 65] {
            check::<u32>(&gpu, [width, height, 1]);
            check::<u32>(&gpu, [width, height, 3]);
        }
    }
    let is_software = gpu.device().kind == DeviceKind::Software;
    check::<u32>(&gpu, if is_software { [700, 500, 1] } else { [2500, 1700, 1] });
}

#[test]
fn elements_of_any_size_are_transposed() {
    let gpu = gpu();
    for shape in [[0, 2, 1], [1, 1, 1], [3, 5, 1], [7, 2, 3], [65, 33, 2]] {
        check::<u8>(&gpu, shape);
        check::<u16>(&gpu, shape);
        check::<[u8; 3]>(&gpu, shape);
        check::<[u16; 3]>(&gpu, shape);
        check::<u64>(&gpu, shape);
        check::<[u32; 3]>(&gpu, shape);
    }
}

#[test]
fn more_workgroups_than_one_axis_holds_still_work() {
    let gpu = gpu();
    // 65,536 workgroups of 128 words, and one word more.
    let len = (1 << 23) + 1;
    let words = algo::random_bits(&*gpu, 1, len).unwrap();
    let column = algo::transpose(&*gpu, &words).unwrap();
    assert!(column.read().unwrap() == words.read().unwrap());
}
