use volten::{Args, Buffer, Gpu, Kernel, args};

fn whole(gpu: &Gpu, kernel: &Kernel, mut x: Buffer<f32>) -> volten::Result<()> {
    gpu.run(kernel, args! { input: &x, output: &mut x })
}

fn slices(gpu: &Gpu, kernel: &Kernel, mut x: Buffer<f32>) -> volten::Result<()> {
    gpu.run(kernel, args! { output: x.slice_mut(..4), input: x.slice(2..) })
}

fn one_by_one(gpu: &Gpu, kernel: &Kernel, mut x: Buffer<f32>) -> volten::Result<()> {
    let args = Args::new().set("input", &x);
    gpu.run(kernel, args.set("output", &mut x))
}

fn main() {}
