//! A frame of 32 resident RGBA8 layers, blended over black and rounded to 8 bits after each.

use std::rc::Rc;

use anyhow::Result;
use volten::{Args, Format, Image, Kernel};
use wgpu::TextureUsages as Usage;
use wgpu::util::DeviceExt;

use super::{AS_FAST_AS_TUNED, random};
use crate::contender::{Expected, Output};
use crate::peers::Wait;
use crate::peers::wgpu::{PLAIN, TUNED, Wgpu};
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Effort, Race};

const LAYERS: usize = 32;
/// How many of them volten and the tuned wgpu blend in one dispatch.
const AT_ONCE: usize = 16;

/// No result lies near a half, so every device rounds alike.
const OVER: &str = "fn over(below: vec4f, top: vec4f) -> vec4f {
    return vec4(round(mix(below.rgb, top.rgb, top.a) * 255.0) / 255.0, 1.0);
}";

pub(super) fn composite(bench: &Bench) -> Result<Race<'_>> {
    let size = if bench.effort == Effort::Quick { [256, 144] } else { [3840, 2160] };
    let layers: Vec<_> = (0..LAYERS).map(|_| random(size[0] * size[1])).collect();
    let mut expected = vec![0u32; size[0] * size[1]];
    for layer in &layers {
        for (below, top) in expected.iter_mut().zip(layer) {
            let mix = |shift: u32| {
                let [below, top, alpha] =
                    [*below >> shift, top >> shift, top >> 24].map(|c| c & 255);
                ((top * alpha + below * (255 - alpha) + 127) / 255) << shift
            };
            *below = mix(0) | mix(8) | mix(16) | 255 << 24;
        }
    }
    let expected = Rc::new(expected);
    let textures = layers.iter().map(|it| texture(&bench.wgpu, size, Usage::TEXTURE_BINDING, it));
    let textures: Vec<_> = textures.collect();
    let [plain, tuned] = [(PLAIN, 1, Wait::Block), (TUNED, AT_ONCE, Wait::Spin)]
        .map(|peer| wgpu(&bench.wgpu, peer, size, &textures, &expected));
    let contenders = [volten(bench, size, &layers, &expected)?, plain, tuned];
    let work = format!("a frame of {LAYERS} resident RGBA8 layers at {}×{}", size[0], size[1]);
    Ok(Race::new(work, contenders, [Speed(&[PLAIN], AtLeast(2.0)), AS_FAST_AS_TUNED]))
}

impl Output for Image {
    fn poison(&mut self) -> Result<()> {
        Ok(self.fill([0.5; 4])?)
    }

    fn words(&self) -> Result<Vec<u32>> {
        Ok(self.read()?)
    }
}

fn volten<'a>(
    bench: &'a Bench,
    size: [usize; 2],
    layers: &[Vec<u32>],
    expected: &Expected,
) -> Result<Contender<'a>> {
    let (gpu, names) = (&bench.gpu, (0..AT_ONCE).map(|i| format!("layer{i}")).collect::<Vec<_>>());
    let builder =
        Kernel::builder().each_pixel("below").helper("over", OVER).returns_image(Format::Rgba8);
    let builder = names.iter().fold(builder, |builder, name| builder.each_pixel(name));
    let blend =
        names.iter().fold("below".to_owned(), |below, name| format!("over({below}, {name})"));
    let kernel = builder.wgsl(&format!("return {blend};"))?;
    let layers = layers.iter().map(|layer| gpu.upload_image(Format::Rgba8, size, layer));
    let (layers, black) =
        (layers.collect::<volten::Result<Vec<_>>>()?, gpu.image(Format::Rgba8, size)?);
    Ok(Contender::new("volten", expected, None, move |frame: &mut Option<Image>| {
        let watch = Stopwatch::start();
        *frame = None;
        for some in layers.chunks(AT_ONCE) {
            let args = Args::new().set("below", frame.as_ref().unwrap_or(&black));
            let args =
                names.iter().zip(some).fold(args, |args, (name, layer)| args.set(name, layer));
            *frame = Some(gpu.call_image(&kernel, args)?);
        }
        gpu.wait()?;
        Ok(watch.sample())
    }))
}

struct Canvas<'a>(&'a Wgpu, wgpu::Texture);

impl Canvas<'_> {
    fn layout(&self) -> wgpu::TexelCopyBufferLayout {
        wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(self.1.width() * 4),
            ..Default::default()
        }
    }

    fn pixels(&self) -> usize {
        (self.1.width() * self.1.height()) as usize
    }
}

impl Output for Canvas<'_> {
    fn poison(&mut self) -> Result<()> {
        let grey = vec![128; self.pixels() * 4];
        self.0.queue.write_texture(self.1.as_image_copy(), &grey, self.layout(), self.1.size());
        self.0.queue.submit([]);
        self.0.wait(Wait::Block)
    }

    fn words(&self) -> Result<Vec<u32>> {
        let buffer = self.0.buffer(self.pixels());
        let mut encoder = self.0.device.create_command_encoder(&Default::default());
        let to = wgpu::TexelCopyBufferInfo { buffer: &buffer.raw, layout: self.layout() };
        encoder.copy_texture_to_buffer(self.1.as_image_copy(), to, self.1.size());
        self.0.submit(encoder);
        buffer.words()
    }
}

fn texture(wgpu: &Wgpu, size: [usize; 2], usage: Usage, pixels: &[u32]) -> wgpu::Texture {
    let [width, height] = size.map(|side| side as u32);
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let pixels = bytemuck::cast_slice(pixels);
    wgpu.device.create_texture_with_data(&wgpu.queue, &descriptor, Default::default(), pixels)
}

/// A shader that blends `layers` layers over the canvas, or in the first dispatch over black.
fn blend_in_place(layers: usize) -> String {
    let declare = |i| format!("@group(0) @binding({i}) var layer{i}: texture_2d<f32>;");
    let declarations: String = (0..layers).map(declare).collect();
    let blend = (0..layers).fold("below".to_owned(), |below, i| {
        format!("over({below}, textureLoad(layer{i}, id.xy, 0))")
    });
    format!(
        "{OVER}
        var<immediate> index: u32;
        {declarations}
        @group(0) @binding({layers}) var canvas: texture_storage_2d<rgba8unorm, read_write>;
        @compute @workgroup_size(16, 16) fn main(@builtin(global_invocation_id) id: vec3u) {{
            var below = vec4f();
            if index > 0u {{ below = textureLoad(canvas, id.xy); }}
            textureStore(canvas, id.xy, {blend});
        }}"
    )
}

/// A dispatch for every `at_once` layers, in place, with prebuilt bind groups and one submission.
fn wgpu<'a>(
    wgpu: &'a Wgpu,
    (name, at_once, wait): (&'static str, usize, Wait),
    size: [usize; 2],
    layers: &[wgpu::Texture],
    expected: &Expected,
) -> Contender<'a> {
    let [width, height] = size.map(|side| side as u32);
    let pipeline = wgpu.pipeline(&blend_in_place(at_once));
    let usage = Usage::STORAGE_BINDING | Usage::COPY_SRC | Usage::COPY_DST;
    let canvas = texture(wgpu, size, usage, &vec![0; size[0] * size[1]]);
    let bind = |layers: &[wgpu::Texture]| {
        let views = layers.iter().chain([&canvas]).map(|it| it.create_view(&Default::default()));
        let views: Vec<_> = views.collect();
        let entries = (0..).zip(&views).map(|(binding, view)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::TextureView(view),
        });
        wgpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries: &entries.collect::<Vec<_>>(),
        })
    };
    let groups: Vec<_> = layers.chunks(at_once).map(bind).collect();
    Contender::new(name, expected, Canvas(wgpu, canvas), move |_| {
        let watch = Stopwatch::start();
        wgpu.submit(wgpu.pass(&pipeline, |pass| {
            for (index, group) in (0u32..).zip(&groups) {
                pass.set_bind_group(0, group, &[]);
                pass.set_immediates(0, &index.to_ne_bytes());
                pass.dispatch_workgroups(width / 16, height / 16, 1);
            }
        }));
        wgpu.wait(wait)?;
        Ok(watch.sample())
    })
}
