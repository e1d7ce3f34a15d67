//! k-means: a plan mixes kernels with a histogram, a scan, a sort and a sum, and runs until no
//! centre moves. Points are integers, and a tie goes to the first centre, so every device must compute
//! exactly what the same functions do on the CPU.

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use volten::algo::{self, Order};
use volten::{Element, Gpu, Handle, Plan, Recorder, Until, closure};

const POINTS: usize = 2000;
const K: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Element)]
#[repr(C)]
struct Point {
    x: i32,
    y: i32,
}

#[volten::function]
impl Point {
    fn squared_distance(self, other: Self) -> i32 {
        (self.x - other.x).pow(2) + (self.y - other.y).pow(2)
    }

    fn mean(points: &[Self]) -> Option<Self> {
        let (x, y) = points.iter().fold((0, 0), |(x, y), point| (x + point.x, y + point.y));
        let count = points.len() as i32;
        (count > 0).then(|| Self { x: x / count, y: y / count })
    }
}

#[volten::kernel]
fn scatter(#[each] bits: u32) -> Point {
    Point { x: (bits % 1000) as i32, y: (bits / 1000 % 600) as i32 }
}

#[volten::kernel]
fn nearest(#[each] point: Point, centres: &[Point]) -> u32 {
    (0..centres.len()).min_by_key(|&at| point.squared_distance(centres[at])).unwrap_or(0) as u32
}

/// A centre's own points lie together in `sorted`.
#[volten::kernel]
fn recentre(#[each] old: Point, #[each] start: u32, #[each] count: u32, sorted: &[Point]) -> Point {
    Point::mean(&sorted[start as usize..][..count as usize]).unwrap_or(old)
}

fn main() -> Result<()> {
    let improve = Plan::new(|p, (points, centres): (Handle<Point>, Handle<Point>)| {
        let mut labels = nearest::call(p, &points, &centres)?;
        let counts = algo::histogram(p, &labels, K, 0..K as u32)?;
        let starts = algo::exclusive_scan(p, &counts)?;
        let mut sorted = points.try_clone()?;
        algo::sort_pairs(p, &mut labels, &mut sorted, Order::Ascending)?;
        let next = recentre::call(p, &centres, &starts, &counts, &sorted)?;
        let moved =
            p.map((&centres, &next), closure!(|(a, b)| u32::from(a.squared_distance(b) > 0)))?;
        Ok((next, algo::sum(p, &moved)?))
    });

    let gpu = Gpu::new()?;
    let points = scatter::call(&gpu, &algo::random_bits(&gpu, 1, POINTS)?)?;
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
    let mut groups = vec![Vec::new(); K];
    points.iter().for_each(|&point| groups[nearest(point, centres) as usize].push(point));
    centres.iter().zip(groups).map(|(&old, own)| recentre(old, 0, own.len() as u32, &own)).collect()
}
