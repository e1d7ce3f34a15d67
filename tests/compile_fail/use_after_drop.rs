use volten::{Buffer, Gpu, Kernel, args};

fn after_the_drop(gpu: &Gpu, kernel: &Kernel, x: Buffer<f32>) -> volten::Result<()> {
    drop(x);
    gpu.run(kernel, args! { x: &x })
}

fn through_arguments_made_before(gpu: &Gpu, kernel: &Kernel, x: Buffer<f32>) -> volten::Result<()> {
    let args = args! { x: &x };
    drop(x);
    gpu.run(kernel, args)
}

fn through_a_slice(x: Buffer<f32>) -> volten::Result<Vec<f32>> {
    let slice = x.slice(1..);
    drop(x);
    slice.read()
}

fn main() {}
