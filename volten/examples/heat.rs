//! Heat spreads through an insulated plate: a 2D stencil, iterated by a plan. It writes `heat.png`.

use volten::{Format, Gpu, Handle, Kernel, Plan, Recorder, args};

const SIZE: [usize; 2] = [320, 200];
const STEPS_A_RUN: usize = 50;
const RUNS: usize = 8;

/// No heat crosses an edge, since the cell beyond it counts as the cell itself.
const AT: &str = "fn at(dx: i32, dy: i32) -> f32 {
    let cell = vec2u(clamp(vec2i(gid.xy) + vec2(dx, dy), vec2(0), vec2i(plate_shape.xy) - 1));
    return plate[cell.y * plate_shape.x + cell.x];
}";

fn main() -> anyhow::Result<()> {
    let ignite = Kernel::builder().returns::<f32>().wgsl(
        "let here = vec2f(gid.xy);
         let ring = abs(distance(here, vec2(110.0, 100.0)) - 60.0) < 9.0;
         return f32(ring || all(abs(here - vec2(250.0, 100.0)) < vec2(14.0, 70.0)));",
    )?;
    let diffuse = Kernel::builder().input::<f32>("plate").helper("at", AT).returns::<f32>();
    let diffuse =
        diffuse.wgsl("return 0.2 * (at(0, 0) + at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1));")?;
    let glow = Kernel::builder().each::<f32>("t").returns_image(Format::Rgba8);
    let glow = glow.wgsl("return vec4(t * 4.0 - vec3(0.0, 1.0, 2.0), 1.0);")?;

    // However many steps there are, they take turns in two temporaries.
    let advance = Plan::new(move |p, plate: Handle<f32>| {
        p.repeat(STEPS_A_RUN, plate, |plate| p.call::<f32>(&diffuse, args! { plate: plate }))
    });

    let gpu = Gpu::new()?;
    let total = |plate: &volten::Buffer<f32>| {
        plate.read().map(|cells| cells.into_iter().map(f64::from).sum::<f64>())
    };
    let plate = gpu.call::<f32>(&ignite, args! {}.threads(SIZE))?;
    let (before, mut job) = (total(&plate)?, advance.job(&gpu));
    // Each run's output is the next one's input.
    let plate = gpu.repeat(RUNS, plate, |plate| job.run(plate))?;
    let after = total(&plate)?;
    anyhow::ensure!((after / before - 1.0).abs() < 1e-3, "the heat went from {before} to {after}");

    let pixels = gpu.call_image(&glow, args! { t: &plate })?.read::<u8>()?;
    let [width, height] = SIZE.map(|side| side as u32);
    image::save_buffer("heat.png", &pixels, width, height, image::ColorType::Rgba8)?;
    let steps = RUNS * STEPS_A_RUN;
    println!("wrote heat.png after {steps} steps; the heat was {before:.1} and is {after:.1}");
    Ok(())
}
