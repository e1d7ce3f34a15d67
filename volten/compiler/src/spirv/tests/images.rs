//! Images and samplers: reflection, features and guards.

use rspirv::spirv::{Decoration, GlslStd450Op, StorageClass};
use volten_types::{Feature, Format};

use super::*;
use crate::error::Error;
use crate::interface::{Access, ImageKind, Role};

pub(super) const EVERY_ACCESS: &str = "
    layout(set = 2, binding = 0, rgba8) uniform image2D canvas;
    layout(set = 1, binding = 3) uniform sampler2D photo;
    layout(set = 1, binding = 1) uniform texture2D mask;
    layout(set = 1, binding = 2) uniform sampler smoothly;
    layout(set = 3, binding = 0) buffer B { ivec2 at[]; };
    layout(push_constant) uniform P { int level; };
    void put(writeonly image2D to, vec4 pixel) { imageStore(to, at[0], pixel); }
    vec4 get(sampler2D from) { return texelFetchOffset(from, at[1], level, ivec2(1, -1)); }
    void main() {
        vec4 sum = get(photo) + imageLoad(canvas, textureSize(photo, level));
        sum += textureOffset(sampler2D(mask, smoothly), at[2], ivec2(-8, 7));
        sum += textureGatherOffset(sampler2D(mask, smoothly), level > 0 ? at[3] : at[4], at[5], 3);
        put(canvas, sum);
    }";

/// The first name, the kind and the access of each image, and whether it is filtered.
fn images(program: &Program) -> Vec<(&str, ImageKind, Access, bool)> {
    let images = program.interface.images.iter();
    images.map(|image| (&*image.names[0], image.kind, image.access, image.is_filtered)).collect()
}

fn bindings(editor: &Editor, class: StorageClass) -> Vec<u32> {
    let variables = editor.variables(class).into_iter();
    let mut all: Vec<_> =
        variables.filter_map(|v| editor.decoration(v, Decoration::Binding)).collect();
    all.sort_unstable();
    all
}

#[test]
fn images_follow_the_blocks_and_precede_what_a_variant_adds() {
    let program = glsl(EVERY_ACCESS);
    let right = [
        ("mask", ImageKind::Sampled, Access::Read, true),
        ("photo", ImageKind::Combined, Access::Read, false),
        ("canvas", ImageKind::Storage(Some(Format::Rgba8)), Access::Write, false),
    ];
    assert_eq!(images(&program), right);
    assert_eq!(program.interface.samplers[0].names, ["smoothly", "set1.binding2"]);
    assert!(program.interface.features.iter().eq([Feature::ImageGatherExtended]));

    let variant =
        Variant { guard_storage: true, spill_push: true, redirected: 1, ..Variant::default() };
    let editor = lowered(&program, Variant { redirected: 0, ..variant });
    assert_eq!(bindings(&editor, StorageClass::UniformConstant), [1, 2, 3, 4]);
    assert_eq!(bindings(&editor, StorageClass::StorageBuffer), [0, 5]);
    assert_eq!(bindings(&lowered(&program, variant), StorageClass::StorageBuffer), [0, 6]);
}

#[test]
fn each_access_by_pixel_has_a_guard_unless_the_kernel_is_unchecked() {
    let safe = editor(&glsl(EVERY_ACCESS).spirv);
    assert_eq!(count(&safe, Op::All), 3);
    let levels = |op| safe.code().filter(move |i| i.op() == op).map(|i| i.ids().last().unwrap());
    for level in levels(Op::ImageFetch).map(|level| safe.def(level)) {
        assert_eq!((level.op(), level.word(1)), (Op::ExtInst, GlslStd450Op::UMin as u32));
    }
    assert!(levels(Op::ImageQuerySizeLod).all(|level| safe.value(level) == Some(0)));
    let unchecked = prepared(&glsl_words(EVERY_ACCESS), unchecked()).unwrap();
    assert_eq!(count(&editor(&unchecked.spirv), Op::All), 0);
}

#[test]
fn access_is_told_apart_through_parameters() {
    let program = wgsl(
        "alias Plane = texture_storage_2d<r32float, read_write>;
        @group(0) @binding(0) var source: Plane;
        @group(0) @binding(1) var sink: Plane;
        @group(0) @binding(2) var measured: Plane;
        @group(0) @binding(3) var idle: texture_2d<f32>;
        @group(0) @binding(4) var spare: sampler;
        @group(0) @binding(5) var volume: texture_3d<f32>;
        override width = 8;
        fn load(plane: Plane) -> vec4f { return textureLoad(plane, textureDimensions(measured)); }
        fn carry(a: Plane, b: Plane) { textureStore(sink, vec2(0), load(a) + load(b)); }
        @compute @workgroup_size(width) fn main() { carry(source, sink); }",
    );
    let access: Vec<_> = program.interface.images.iter().map(|i| (i.access, i.required)).collect();
    let right = [(Access::Read, true), (Access::Write, true), (Access::None, true)];
    assert_eq!(access, [&right[..], &[(Access::None, false); 2]].concat());
    assert!(!program.interface.samplers[0].required);
    assert_eq!(bindings(&editor(&program.spirv), StorageClass::UniformConstant), [0, 1, 2]);
}

#[test]
fn an_image_that_cannot_be_followed_counts_as_written() {
    let words = module_with(
        "",
        "%float = OpTypeFloat 32
        %plane = OpTypeImage %float 2D 0 0 0 2 R32f
        %to_plane = OpTypePointer UniformConstant %plane
        %image = OpVariable %to_plane UniformConstant
        %takes_plane = OpTypeFunction %void %plane
        %take = OpFunction %void None %takes_plane
        %parameter = OpFunctionParameter %plane
        %start = OpLabel
        OpReturn
        OpFunctionEnd",
        "%value = OpLoad %plane %image
        %call = OpFunctionCall %void %take %value
        OpReturn",
    );
    let program = prepared(&words, Options::default()).unwrap();
    assert_eq!(program.interface.images[0].access, Access::Write);
}

#[test]
fn a_pointer_to_a_pixel_serves_guarded_atomics_alone() {
    let prepare = |access: &str| {
        let declarations = "%pair = OpTypeVector %uint 2
            %corner = OpConstantNull %pair
            %plane = OpTypeImage %uint 2D 0 0 0 2 R32ui
            %to_plane = OpTypePointer UniformConstant %plane
            %to_pixel = OpTypePointer Image %uint
            %image = OpVariable %to_plane UniformConstant";
        let body = format!(
            "%pixel = OpImageTexelPointer %to_pixel %image %corner %zero\n{access}\nOpReturn"
        );
        prepared(&module_with("", declarations, &body), Options::default())
    };
    let atomic = |pointer| format!("%old = OpAtomicIAdd %uint {pointer} %one %zero %one");
    assert_eq!(count(&editor(&prepare(&atomic("%pixel")).unwrap().spirv), Op::All), 1);
    let copied = format!("%copy = OpCopyObject %to_pixel %pixel\n{}", atomic("%copy"));
    for access in [&*copied, "%value = OpLoad %uint %pixel", "OpStore %pixel %zero"] {
        assert!(matches!(prepare(access), Err(Error::UnsafeKernel { .. })), "{access}");
    }
}

#[test]
fn variables_at_one_binding_are_one_image() {
    let source = |second: &str| {
        glsl_words(&format!(
            "layout(binding = 0) writeonly uniform image2D sink;
            layout(binding = 0, r8) uniform image2D source;
            layout(binding = 0, {second}) uniform image2D again;
            void main() {{
                imageStore(sink, ivec2(0), imageLoad(source, ivec2(1)) + imageLoad(again, ivec2(2)));
            }}"
        ))
    };
    let program = prepared(&source("r8"), Options::default()).unwrap();
    assert_eq!(
        images(&program),
        [("sink", ImageKind::Storage(Some(Format::R8)), Access::Write, false)]
    );
    assert_eq!(program.interface.images[0].names, ["sink", "source", "again", "set0.binding0"]);
    let features = [Feature::ExtendedImageFormats, Feature::ImageWriteWithoutFormat];
    assert_eq!(program.interface.features, features.into_iter().collect());
    assert_says(prepared(&source("r32f"), Options::default()), "`again` shares its binding");
}

#[test]
fn copies_of_functions_are_bounded() {
    let declare = |i| format!("layout(binding = {i}) uniform sampler2D t{i};");
    let mut source: String = (0..10).map(declare).collect();
    let list = |f: &dyn Fn(usize) -> String| (0..10).map(f).collect::<Vec<_>>().join(", ");
    let parameters = list(&|i| format!("sampler2D p{i}"));
    source += &format!("void f0({parameters}) {{}}");
    for level in 0..60 {
        let turned = list(&|i| format!("p{}", (i + 1) % 10));
        let swapped = list(&|i| format!("p{}", if i < 2 { 1 - i } else { i }));
        source += &format!(
            "void f{}({parameters}) {{ f{level}({turned}); f{level}({swapped}); }}",
            level + 1
        );
    }
    source += &format!("void main() {{ f60({}); }}", list(&|i| format!("t{i}")));
    assert_says(prepared(&glsl_words(&source), Options::default()), "too many combinations");
}

#[test]
fn too_many_images_are_refused() {
    let source: String =
        (0..65).map(|i| format!("layout(binding = {i}) uniform sampler2D t{i};")).collect();
    let result = prepared(&glsl_words(&(source + "void main() {}")), Options::default());
    assert!(matches!(result, Err(Error::Limit { needed: 65, allowed: 64, .. })));
}

#[test]
fn built_kernels_are_valid_tiled_and_not_fused() {
    for &format in Format::all().iter().filter(|format| !format.is_integer()) {
        let mut declared = Declaration::default();
        declared.add_image("pixel".into(), ImageKind::Sampled, Role::Each);
        declared.add_image("photo".into(), ImageKind::Sampled, Role::Whole);
        declared.add_image("idle".into(), ImageKind::Sampled, Role::Whole);
        declared.samplers = vec!["sampler".into(), "spare".into()];
        declared.add_image("canvas".into(), ImageKind::Storage(Some(format)), Role::Whole);
        declared.add("x".into(), Kind::Each, float());
        declared.workgroup_size = Some([64, 1, 1]);
        declared.set_result_image(format);
        let wgsl = "textureStore(canvas, photo_shape.xy, textureLoad(canvas, gid.xy) * x);
            return pixel + textureSampleLevel(photo, sampler, pixel.xy, 0.0);";
        let glsl = "imageStore(canvas, ivec2(photo_shape), imageLoad(canvas, ivec2(gid)) * x);
            return pixel + texture(sampler2D(photo, sampler), pixel.xy);";
        for (language, source) in [(Language::Wgsl, wgsl), (Language::Glsl, glsl)] {
            let kernel = declared.compile(language, source, None).unwrap();
            let editor = lowered(&kernel, Variant::default());
            assert_eq!(bindings(&editor, StorageClass::UniformConstant), [1, 2, 3, 4, 5, 6, 7]);
            let storage = ImageKind::Storage(Some(format));
            let right = [
                ("pixel", ImageKind::Sampled, Access::Read, false),
                ("photo", ImageKind::Sampled, Access::Read, true),
                ("idle", ImageKind::Sampled, Access::None, false),
                ("canvas", storage, Access::Write, false),
                ("result", storage, Access::Write, false),
            ];
            assert_eq!(images(&kernel), right);
            assert_eq!(
                kernel.interface().images.iter().position(|it| it.role == Role::Result),
                Some(4)
            );
            assert_eq!(kernel.interface().grid, crate::interface::Grid::Tiled);
            assert!(!kernel.has_function());
        }
    }
}
