mod kernels {
    volten::include_kernels!();
}

fn main() -> volten::Result<()> {
    let gpu = volten::Gpu::new()?;
    let mut data = gpu.upload(&[1.0, 2.0, 3.0])?;
    kernels::Multiply { data: &mut data, factor: 0.5 }.run(&gpu, 3)?;
    println!("{:?}", data.read()?); // [0.5, 1.0, 1.5]
    Ok(())
}
