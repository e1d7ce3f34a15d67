//! A device that misstates its subgroup size, and workgroups that do not fill their subgroups.

use volten::algo::{self, Order};
use volten::{Error, Feature, Handle, Kernel, MatrixElement, Plan, Shader, args};
use volten_sys::Imitation::WrongSubgroupSize;
use volten_tests::{gpu_with, in_child};

use super::imitating;

#[test]
fn the_driver_has_the_profiles_subgroup_size() {
    if let Ok(expected) = std::env::var("VOLTEN_TEST_SUBGROUP_SIZE") {
        let size = volten_tests::gpu().device().limits.max_subgroup_size.to_string();
        assert_eq!(size, expected, "the driver ignores the profile's subgroup size");
    }
}

#[test]
fn the_primitives_are_right() -> volten::Result<()> {
    check_primitives()
}

/// lavapipe then has 4 lanes and states 8, which is what the tuned kernels ask for.
#[test]
fn the_primitives_are_right_on_the_narrowest_subgroups() {
    let narrow = [("LP_NATIVE_VECTOR_WIDTH", "128"), ("MESA_SHADER_CACHE_DISABLE", "1")];
    in_child(&narrow, || check_primitives().unwrap());
}

fn check_primitives() -> volten::Result<()> {
    let gpu = &*imitating(WrongSubgroupSize);
    let mut random = fastrand::Rng::with_seed(1);
    let data: Vec<u32> = (0..30_001).map(|_| random.u32(..)).collect();
    let x = gpu.upload(&data)?;
    let add = |sum: &mut u32, &item: &u32| {
        *sum = sum.wrapping_add(item);
        Some(*sum)
    };
    let sums: Vec<_> = data.iter().scan(0, add).collect();
    assert!(algo::inclusive_scan(gpu, &x)?.read()? == sums);
    let plan = Plan::new(|p, x: Handle<u32>| algo::sum(p, &x));
    for sum in [algo::sum(gpu, &x)?, plan.job(gpu).run(&x)?] {
        assert_eq!(sum.read()?, sums[data.len() - 1..]);
    }

    let mut order: Vec<_> = (0..data.len() as u32).collect();
    let (mut keys, mut places) = (x.try_clone()?, gpu.upload(&order)?);
    order.sort_by_key(|&at| data[at as usize]);
    assert_eq!(algo::argmax(gpu, &x)?.read()?, order[data.len() - 1..]);
    algo::sort_pairs(gpu, &mut keys, &mut places, Order::Ascending)?;
    assert!(places.read()? == order);

    let flags: Vec<_> = data.iter().map(|item| item % 2).collect();
    let odd: Vec<_> = data.iter().copied().filter(|item| item % 2 == 1).collect();
    let (kept, count) = algo::select(gpu, &x, &gpu.upload(&flags)?)?;
    assert!(count.read()? == [odd.len() as u32] && kept.read()?[..odd.len()] == odd);
    Ok(())
}

#[test]
fn a_users_kernel_sees_the_lanes_that_really_run_together() {
    let gpu = imitating(WrongSubgroupSize);
    if !gpu.supports(&[
        Feature::FullSubgroups,
        Feature::SubgroupBallot,
        Feature::SubgroupArithmetic,
    ]) {
        return;
    }
    let stated = gpu.device().limits.subgroup_size;
    let glsl = |width: u32| {
        Shader::glsl(format!(
            "#version 450
            #extension GL_KHR_shader_subgroup_arithmetic : require
            layout(local_size_x = {width}) in;
            layout(binding = 0) buffer Out {{ uvec4 seen[]; }};
            uint size() {{ return gl_SubgroupSize; }}
            void main() {{
                uint lanes = subgroupAdd(1u), at = gl_LocalInvocationIndex;
                if (at == 0u) seen[at] = uvec4(size(), lanes, 999u / gl_SubgroupSize, 999u % gl_SubgroupSize);
            }}"
        ))
    };
    let wgsl = Shader::wgsl(
        "@group(0) @binding(0) var<storage, read_write> seen: array<vec4u>;
        @compute @workgroup_size(128)
        fn main(@builtin(subgroup_size) size: u32, @builtin(local_invocation_index) at: u32) {
            let lanes = subgroupAdd(1u);
            if (at == 0) { seen[0] = vec4u(size, lanes, 999 / size, 999 % size); }
        }",
    );
    let seen = |kernel: Kernel| {
        let mut seen = gpu.zeros::<[u32; 4]>(1).unwrap();
        gpu.run(&kernel, args! { seen: &mut seen }.groups([1; 3])).unwrap();
        seen.read().unwrap()[0]
    };
    for shader in [glsl(128), wgsl] {
        let found @ [_, lanes, ..] = seen(shader.compile().unwrap());
        assert!(lanes < stated);
        assert_eq!(found, [lanes, lanes, 999 / lanes, 999 % lanes]);
    }
    // One thread fills no subgroup, so this is the driver's word, and shows that it is wrong.
    assert_eq!(seen(glsl(1).compile().unwrap())[..2], [stated, 1]);
}

/// A kernel `width` threads wide that stores a thread's share of an accumulator of `f32`. It is
/// built by hand, since not every shaderc knows such matrices.
fn matrix_kernel(width: u32, [rows, columns, _]: [u32; 3]) -> Kernel {
    use rspirv::binary::Assemble;
    use rspirv::spirv::*;
    let mut b = rspirv::dr::Builder::new();
    b.set_version(1, 5);
    [Capability::Shader, Capability::VulkanMemoryModel, Capability::CooperativeMatrixKHR]
        .into_iter()
        .for_each(|capability| b.capability(capability));
    b.extension("SPV_KHR_cooperative_matrix");
    b.memory_model(AddressingModel::Logical, MemoryModel::Vulkan);
    let (void, uint, float) = (b.type_void(), b.type_int(32, 0), b.type_float(32, None));
    let accumulator = CooperativeMatrixUse::MatrixAccumulatorKHR as u32;
    let [zero, scope, rows, columns, usage] =
        [0, Scope::Subgroup as u32, rows, columns, accumulator].map(|n| b.constant_bit32(uint, n));
    let matrix = b.type_cooperative_matrix_khr(float, scope, rows, columns, usage);
    let block = b.type_struct([uint]);
    b.decorate(block, Decoration::Block, []);
    b.member_decorate(block, 0, Decoration::Offset, [0u32.into()]);
    let [whole, part] =
        [block, uint].map(|ty| b.type_pointer(None, StorageClass::StorageBuffer, ty));
    let share = b.variable(whole, None, StorageClass::StorageBuffer, None);
    b.name(share, "share");
    b.decorate(share, Decoration::DescriptorSet, [0u32.into()]);
    b.decorate(share, Decoration::Binding, [0u32.into()]);
    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
    b.begin_block(None).unwrap();
    let len = b.cooperative_matrix_length_khr(uint, None, matrix).unwrap();
    let pointer = b.access_chain(part, None, share, [zero]).unwrap();
    b.store(pointer, len, None, []).unwrap();
    b.ret().unwrap();
    b.end_function().unwrap();
    b.entry_point(ExecutionModel::GLCompute, main, "main", [share]);
    b.execution_mode(main, ExecutionMode::LocalSize, [width, 1, 1]);
    // SAFETY: the module is valid.
    unsafe { Kernel::from_spirv(&b.module().assemble()) }.unwrap()
}

#[test]
fn cooperative_matrices_get_whole_subgroups_or_an_error() {
    let gpu = gpu_with(|builder| builder.imitate(&[]));
    if !gpu.supports(&[Feature::CooperativeMatrix, Feature::MemoryModel]) {
        return;
    }
    let (shapes, limits) = (&gpu.device().matrix_shapes, gpu.device().limits);
    let size = shapes.iter().find(|shape| shape.sum == MatrixElement::F32).unwrap().size;
    let share = |width| {
        let mut share = gpu.zeros::<u32>(1)?;
        gpu.run(&matrix_kernel(width, size), args! { share: &mut share }.groups([1; 3]))?;
        share.read().map(|share| share[0])
    };
    let is_refusal = |error: &Error| {
        matches!(error, Error::InvalidKernel { .. })
            && error.to_string().contains("whole subgroups")
    };
    let (least, most) = (limits.min_subgroup_size, limits.max_subgroup_size);
    for width in [least / 2, most + 1] {
        assert!(share(width).is_err_and(|error| is_refusal(&error)), "{width}");
    }
    for width in [least, most] {
        match share(width) {
            Ok(share) => assert!(share * width >= size[0] * size[1], "{width}"),
            // Not every pipeline can choose its size.
            Err(error) => assert!(width < most && is_refusal(&error), "{error}"),
        }
    }
}
