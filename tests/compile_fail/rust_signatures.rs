use volten::{Gpu, closure};

#[volten::kernel]
fn takes_a_vec(#[each] x: u32, all: Vec<u32>) -> u32 {
    all[x as usize]
}

#[volten::kernel(threads = 64)]
fn has_an_unknown_option(#[each] x: u32) -> u32 {
    x
}

#[volten::function]
trait Shape {
    fn area(&self) -> f32 {
        0.0
    }
}

impl Shape for f32 {}

fn captures_a_vec(gpu: &Gpu, table: Vec<u32>) -> volten::Result<Vec<u32>> {
    gpu.generate(4, closure!(|at| table[at]))?.read()
}

fn main() {}
