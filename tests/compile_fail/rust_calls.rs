use volten::{Gpu, closure};

#[volten::kernel]
fn add(#[each] total: &mut f32, #[each] x: f32, k: f32) {
    *total += k * x;
}

fn wrong_calls(gpu: &Gpu) -> volten::Result<()> {
    let (mut total, x, words) = (gpu.zeros::<f32>(1)?, gpu.zeros::<f32>(1)?, gpu.zeros::<u32>(1)?);
    add::run(gpu, &mut total, &words, 1.0)?;
    add::run(gpu, &total, &x, 1.0)?;
    add::run(gpu, &mut total, &x)?;
    gpu.map(&x, |x: f32| x)?;
    Ok(())
}

fn one_buffer_twice(gpu: &Gpu) -> volten::Result<()> {
    let mut x = gpu.zeros::<f32>(1)?;
    add::run(gpu, &mut x, &x, 1.0)?;
    gpu.update(&mut x, closure!(|own| *own += x[0]))
}

fn main() {}
