//! Kernels that are refused before the driver sees them.

use volten::{Error, Feature, Kernel, Shader, args};
use volten_tests::{TestGpu, gpu};

use super::{glsl, wgsl};

/// The error from running `kernel`, which must leave its buffer and the device as they were.
fn refusal(gpu: &TestGpu, kernel: &Kernel) -> Error {
    let mut data = gpu.upload(&[7u32; 4]).unwrap();
    let error = gpu.run(kernel, args! { data: &mut data }.groups([1, 1, 1])).unwrap_err();
    assert_eq!(data.read().unwrap(), [7; 4]);
    error
}

#[test]
fn shared_memory_is_limited_to_the_byte() {
    let gpu = gpu();
    let limit = u64::from(gpu.device().limits.max_shared_bytes);
    let kernel = |bytes: u64| {
        wgsl(&format!(
            "@group(0) @binding(0) var<storage, read_write> data: array<u32>;
            var<workgroup> tile: array<u32, {}>;
            @compute @workgroup_size(1) fn main() {{ data[0] = tile[data[1]] + 1; }}",
            bytes / 4
        ))
    };
    let error = refusal(&gpu, &kernel(limit + 4));
    assert!(
        matches!(error, Error::Limit { limit: "max_shared_bytes", needed, .. } if needed == limit + 4),
        "{error}"
    );
    let mut data = gpu.upload(&[7, u32::MAX]).unwrap();
    gpu.run(&kernel(limit), args! { data: &mut data }.threads(1)).unwrap();
    assert_eq!(data.read().unwrap(), [1, u32::MAX]);

    let huge = glsl(
        "layout(binding = 0) buffer Data { uint data[]; };
        shared uint tile[1 << 30][4];
        void main() { data[0] = tile[data[1]][0]; }",
    );
    assert!(matches!(refusal(&gpu, &huge), Error::Limit { needed: 0x4_0000_0000, .. }));
}

#[test]
fn a_workgroup_over_the_limit_is_refused() {
    let gpu = gpu();
    let limits = gpu.device().limits;
    let [x, y, z] = limits.max_workgroup_size;
    for size in [[x + 1, 1, 1], [1, 1, z + 1], [x, y, 1], [1 << 16, 1 << 16, 1]] {
        let shader = Shader::glsl(
            "layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
            layout(binding = 0) buffer Data { uint data[]; };
            shared uint one;
            void main() { data[0] = one; }",
        );
        let shader = (0..3).fold(shader, |shader, axis| shader.constant(axis, size[axis]));
        let error = refusal(&gpu, &shader.compile().unwrap());
        assert!(
            matches!(error, Error::Limit { limit, .. } if limit.starts_with("max_workgroup")),
            "{error}"
        );
    }
}

#[test]
fn a_kernel_runs_exactly_if_the_device_has_its_feature() {
    let gpu = gpu();
    for (feature, memory, statement) in [
        (Feature::F64, "double", "x = 2"),
        (Feature::AtomicAddF32, "float", "atomicAdd(x, 2.0)"),
        (Feature::AtomicMinMaxF32, "float", "atomicMax(x, 2.0)"),
        (Feature::AtomicAddF64, "double", "atomicAdd(x, 2.0lf)"),
        (Feature::AtomicMinMaxF64, "double", "atomicMax(x, 2.0lf)"),
    ] {
        let kernel = glsl(&format!(
            "#extension GL_EXT_shader_atomic_float : require
            #extension GL_EXT_shader_atomic_float2 : require
            layout(binding = 0) buffer Data {{ uint result; {memory} x; }} data;
            #define x data.x
            void main() {{ {statement}; data.result = uint(x); }}"
        ));
        if gpu.device().has(feature) {
            let mut data = gpu.zeros::<u32>(4).unwrap();
            gpu.run(&kernel, args! { data: &mut data }.threads(1)).unwrap();
            assert_eq!(data.read().unwrap()[0], 2, "{feature}");
        } else {
            let error = refusal(&gpu, &kernel);
            assert!(matches!(error, Error::MissingFeature { .. }), "{feature}: {error}");
            assert!(
                !gpu.device().has(Feature::F64)
                    || error.to_string().contains(feature.vulkan_name()),
                "{error}"
            );
        }
    }
}

#[test]
fn raw_addresses_and_instructions_need_an_unsafe_constructor() {
    let addresses = "#extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Cell { uint value; };
        layout(push_constant) uniform Push { Cell cell; };
        void main() { cell.value = 1; }";
    let injected = |declaration: &str, statement: &str| {
        format!(
            "#extension GL_EXT_spirv_intrinsics : require
            layout(binding = 0) buffer Data {{ uint data[]; }};
            {declaration}
            void main() {{ {statement}; }}"
        )
    };
    let add = injected(
        "spirv_instruction(id = 128) uint add(uint a, uint b);",
        "data[0] = add(data[0], 2)",
    );
    let kill = injected("spirv_instruction(id = 252) void kill();", "kill()");
    for source in [addresses, &add] {
        let error = Kernel::glsl(source).unwrap_err();
        assert!(matches!(error, Error::UnsafeKernel { .. }), "{error}");
    }
    assert!(Kernel::glsl(&kill).is_err());

    // SAFETY: the shader is valid, and touches only the first element of a buffer that has one.
    let kernel = unsafe { Shader::glsl(add).unchecked() }.compile().unwrap();
    let gpu = gpu();
    let mut data = gpu.upload(&[1u32]).unwrap();
    gpu.run(&kernel, args! { data: &mut data }).unwrap();
    assert_eq!(data.read().unwrap(), [3]);
}

#[test]
fn a_built_kernel_cannot_inject_instructions_either() {
    let result = Kernel::builder().output::<u32>("data").glsl(
        "#extension GL_EXT_spirv_intrinsics : require
        spirv_instruction(id = 128) uint add(uint a, float b);
        void main() { data[gid.x] = add(data[gid.x], 2.0); }",
    );
    assert!(matches!(result, Err(Error::UnsafeKernel { .. })), "{result:?}");
}

#[test]
fn turning_on_all_extensions_does_not_hide_raw_instructions() {
    let source = |all: &str| {
        format!(
            "{all}
            spirv_instruction(id = 128) uint add(uint a, float b);
            #extension all : disable
            void main() {{ data[0] = add(data[0], 2.0); }}"
        )
    };
    let block = "layout(binding = 0) buffer Data { uint data[]; };";
    let hidden = "#ifndef GL_VERTEX_SHADER\n#exten\\\nsion /* */ all:warn\n#else\n#endif";
    for all in ["#extension all : warn", hidden] {
        let source = source(all);
        for result in [
            Kernel::glsl(&format!("{block}\n{source}")),
            Kernel::builder().output::<u32>("data").glsl(&source),
        ] {
            assert!(matches!(result, Err(Error::UnsafeKernel { .. })), "{all}: {result:?}");
        }
    }
    Kernel::glsl(&format!("#extension all : warn\n{block} void main() {{ data[0] = 1; }}"))
        .unwrap();
}

#[test]
fn recursion_and_huge_local_arrays_are_refused() {
    let recursive =
        Kernel::glsl("int f(int n) { return n > 0 ? f(n - 1) : 0; } void main() { f(3); }");
    assert!(recursive.unwrap_err().to_string().to_lowercase().contains("recurs"));
    for huge in [
        Kernel::glsl("void main() { float a[10000000]; a[gl_LocalInvocationIndex] = 1; }"),
        Kernel::wgsl(
            "var<private> a: array<f32, 10000000>; @compute @workgroup_size(1) fn main() { a[0] = 1; }",
        ),
    ] {
        assert!(matches!(huge, Err(Error::Limit { needed: 40_000_000, .. })), "{huge:?}");
    }
}
