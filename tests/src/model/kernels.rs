//! The kernels of the model, in every form and both languages.

use volten::{Format, Kernel, Result};

/// What most of them do to an element. It loses nothing of `x`, and shows the order of calls.
pub(super) fn mix(x: u32, k: u32) -> u32 {
    x.wrapping_mul(3).wrapping_add(k)
}

#[derive(Clone, Debug)]
pub(super) struct Kernels {
    /// `mix(x, k)`, as a value kernel.
    pub value: Kernel,
    /// `data = mix(data, k)`, as a complete shader with a uniform.
    pub in_place: Kernel,
    /// `to = mix(to, from)`, as a short kernel.
    pub blend: Kernel,
    /// `table[at % len]`, for the length given, and zero beyond the table.
    pub gather: Kernel,
    /// Counts the threads by the low 6 bits of `x`.
    pub count: Kernel,
    /// `mix(p, k)` on pixels as words, into a new image and in place.
    pub pixels: Kernel,
    pub pixels_in_place: Kernel,
}

impl Kernels {
    pub(super) fn new() -> Result<Self> {
        let new = Kernel::builder;
        let value = new()
            .each::<u32>("x")
            .scalar::<u32>("k")
            .returns::<u32>()
            .wgsl("return x * 3u + k;")?;
        let gather =
            new().each::<u32>("at").input::<u32>("table").scalar::<u32>("len").returns::<u32>();
        let pixels = new().each_pixel("p").scalar::<u32>("k").returns_image(Format::Rgba8);
        Ok(Self {
            // SAFETY: volten has just saved these bytes.
            value: unsafe { Kernel::from_bytes(&value.to_bytes()) }?,
            in_place: Kernel::glsl(
                "#version 450
                layout(local_size_x = 64) in;
                layout(binding = 0) buffer Data { uint data[]; };
                layout(binding = 1) uniform Settings { uint k; };
                void main() {
                    uint i = gl_GlobalInvocationID.x;
                    if (i < data.length()) data[i] = data[i] * 3u + k;
                }",
            )?,
            blend: (new().each::<u32>("from").output::<u32>("to").threads("from"))
                .wgsl("fn main() { to[gid.x] = to[gid.x] * 3u + from; }")?,
            gather: gather.glsl("return table[at % len];")?,
            count: (new().each::<u32>("x").output::<u32>("counts"))
                .wgsl("fn main() { atomicAdd(&counts[x & 63u], 1u); }")?,
            pixels: pixels.wgsl("return unpack4x8unorm(pack4x8unorm(p) * 3u + k);")?,
            pixels_in_place: new().output_image("p", Format::Rgba8).scalar::<u32>("k").glsl(
                "void main() {
                    uint word = packUnorm4x8(imageLoad(p, ivec2(gid)));
                    imageStore(p, ivec2(gid), unpackUnorm4x8(word * 3u + k));
                }",
            )?,
        })
    }
}
