//! Five everyday kernels with loops, shared memory and atomics, each beside its CPU twin.
//!
//! All work on 1,024 integers, in workgroups of 256 or as a 32 × 32 grid.

pub(super) struct Recipe {
    pub name: &'static str,
    shared: &'static str,
    body: &'static str,
    pub cpu: fn(&[u32]) -> Vec<u32>,
}

impl Recipe {
    pub(super) fn wgsl(&self) -> String {
        let Self { shared, body, .. } = self;
        format!(
            "@group(0) @binding(0) var<storage, read> input: array<u32>;
            @group(0) @binding(1) var<storage, read_write> output: array<u32>;
            {shared}

            @compute @workgroup_size(256)
            fn main(
                @builtin(global_invocation_id) gid: vec3u,
                @builtin(local_invocation_index) lane: u32,
            ) {{
                let i = gid.x;
                {body}
            }}"
        )
    }
}

const TILE: &str = "var<workgroup> tile: array<u32, 256>;";

pub(super) const KERNELS: &[Recipe] = &[
    Recipe {
        name: "scan",
        shared: TILE,
        body: "var sum = input[i];
            for (var step = 1u; step < 256u; step *= 2u) {
                tile[lane] = sum;
                workgroupBarrier();
                if lane >= step { sum += tile[lane - step]; }
                workgroupBarrier();
            }
            output[i] = sum;",
        cpu: |input| (0..1024).map(|i| sum(input[i & !255..=i].iter().copied())).collect(),
    },
    Recipe {
        name: "bitonic sort",
        shared: TILE,
        body: "var mine = input[i];
            for (var run = 2u; run <= 256u; run *= 2u) {
                for (var gap = run / 2u; gap > 0u; gap /= 2u) {
                    tile[lane] = mine;
                    workgroupBarrier();
                    let other = tile[lane ^ gap];
                    let keeps_less = ((lane & run) == 0u) == ((lane & gap) == 0u);
                    mine = select(max(mine, other), min(mine, other), keeps_less);
                    workgroupBarrier();
                }
            }
            output[i] = mine;",
        cpu: |input| {
            let mut output = input.to_vec();
            output.chunks_mut(256).for_each(<[u32]>::sort_unstable);
            output
        },
    },
    Recipe {
        name: "histogram",
        shared: "var<workgroup> bins: array<atomic<u32>, 256>;",
        body: "let bytes = unpack4xU8(input[i]);
            for (var at = 0; at < 4; at++) { atomicAdd(&bins[bytes[at]], 1u); }
            workgroupBarrier();
            output[i] = atomicLoad(&bins[lane]);",
        cpu: |input| {
            let mut bins = vec![0; 1024];
            for (i, word) in input.iter().enumerate() {
                for byte in word.to_le_bytes() {
                    bins[(i & !255) + usize::from(byte)] += 1;
                }
            }
            bins
        },
    },
    Recipe {
        name: "matrix square",
        shared: "",
        body: "var sum = 0u;
            for (var k = 0u; k < 32u; k++) { sum += input[i / 32u * 32u + k] * input[k * 32u + i % 32u]; }
            output[i] = sum;",
        cpu: |input| {
            let term = |i: usize, k: usize| input[i / 32 * 32 + k].wrapping_mul(input[k * 32 + i % 32]);
            (0..1024).map(|i| sum((0..32).map(|k| term(i, k)))).collect()
        },
    },
    Recipe {
        name: "box blur",
        shared: "",
        body: "var sum = vec4u();
            for (var dy = -2; dy <= 2; dy++) {
                for (var dx = -2; dx <= 2; dx++) {
                    let at = clamp(vec2i(i32(i % 32u) + dx, i32(i / 32u) + dy), vec2i(0), vec2i(31));
                    sum += unpack4xU8(input[at.y * 32 + at.x]);
                }
            }
            output[i] = pack4xU8(sum / 25u);",
        cpu: |input| {
            let near = |at: usize, step: usize| (at + step).saturating_sub(2).min(31);
            let blur = |i: usize, channel: usize| {
                let pixels = (0..25).map(|n| input[near(i / 32, n / 5) * 32 + near(i % 32, n % 5)]);
                (sum(pixels.map(|pixel| pixel.to_le_bytes()[channel].into())) / 25) as u8
            };
            (0..1024).map(|i| u32::from_le_bytes([0, 1, 2, 3].map(|c| blur(i, c)))).collect()
        },
    },
];

fn sum(words: impl Iterator<Item = u32>) -> u32 {
    words.fold(0, u32::wrapping_add)
}
