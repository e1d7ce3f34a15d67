//! k-means: a plan mixes kernels with a histogram, a scan, a sort and a sum, and runs until no
//! centre moves. Points are integers, and a tie goes to the first centre, so every device must give
//! exactly what the CPU does.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use volten::algo::{self, Order};
use volten::{Element, Gpu, Handle, Kernel, Plan, Recorder, Until, args};

const POINTS: usize = 2000;
const K: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Point {
    x: i32,
    y: i32,
}

fn main() -> Result<()> {
    let scatter = Kernel::builder()
        .each::<u32>("bits")
        .returns::<Point>()
        .wgsl("return Point(i32(bits % 1000u), i32(bits / 1000u % 600u));")?;
    let nearest =
        Kernel::builder().each::<Point>("point").input::<Point>("centres").returns::<u32>().wgsl(
            "var best = 0u;
             var least = 0x7fffffff;
             for (var i = 0u; i < arrayLength(&centres); i++) {
                 let to = vec2(centres[i].x - point.x, centres[i].y - point.y);
                 if dot(to, to) < least { best = i; least = dot(to, to); }
             }
             return best;",
        )?;
    let mean = Kernel::builder()
        .each::<Point>("centre")
        .each::<u32>("start")
        .each::<u32>("count")
        .input::<Point>("sorted")
        .returns::<Point>()
        .wgsl(
            "if count == 0u { return centre; }
             var sum = vec2(0);
             for (var i = start; i < start + count; i++) { sum += vec2(sorted[i].x, sorted[i].y); }
             return Point(sum.x / i32(count), sum.y / i32(count));",
        )?;
    let differ = Kernel::builder()
        .each::<Point>("a")
        .each::<Point>("b")
        .returns::<u32>()
        .wgsl("return u32(a.x != b.x || a.y != b.y);")?;

    let improve = Plan::new(move |p, (points, centres): (Handle<Point>, Handle<Point>)| {
        let mut labels = p.call::<u32>(&nearest, args! { point: &points, centres: &centres })?;
        let count = &algo::histogram(p, &labels, K, 0..K as u32)?;
        let start = &algo::exclusive_scan(p, count)?;
        let mut sorted = points.try_clone()?;
        algo::sort_pairs(p, &mut labels, &mut sorted, Order::Ascending)?;
        let next =
            p.call::<Point>(&mean, args! { centre: &centres, start, count, sorted: &sorted })?;
        let moved = algo::sum(p, &p.call::<u32>(&differ, args! { a: &centres, b: &next })?)?;
        Ok((next, moved))
    });

    let gpu = Gpu::new()?;
    let points =
        gpu.call::<Point>(&scatter, args! { bits: &algo::random_bits(&gpu, 1, POINTS)? })?;
    let (mut job, first) = (improve.job(&gpu), points.slice(..K).to_buffer()?);
    let settled = Until::new(200, |moved: &[u32]| moved == [0]).every(4);
    let end = gpu.repeat_until(first, settled, |centres| job.run((&points, centres)))?;
    ensure!(end.passed, "the centres still move after {} steps", end.steps);

    let (points, found) = gpu.read(&(&points, &end.state))?;
    let expected = (0..end.steps).fold(points[..K].to_vec(), |old, _| step_on_cpu(&points, &old));
    ensure!(found == expected, "the GPU has {found:?}, and the CPU {expected:?}");
    println!("{K} centres after {} steps, as on the CPU: {found:?}", end.steps);
    Ok(())
}

fn step_on_cpu(points: &[Point], centres: &[Point]) -> Vec<Point> {
    let mut sums = [(0, 0, 0); K];
    for point in points {
        let distance = |i: usize| (centres[i].x - point.x).pow(2) + (centres[i].y - point.y).pow(2);
        let nearest = (1..K).fold(0, |best, i| if distance(i) < distance(best) { i } else { best });
        let (x, y, count) = sums[nearest];
        sums[nearest] = (x + point.x, y + point.y, count + 1);
    }
    let mean = |(&old, (x, y, n))| if n == 0 { old } else { Point { x: x / n, y: y / n } };
    centres.iter().zip(sums).map(mean).collect()
}
