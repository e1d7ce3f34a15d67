//! The cooperative matrices that a device multiplies.

use std::ffi::c_void;
use std::ptr;

use ash::{khr, vk};

use crate::{Feature, Features, Instance};

/// The type of a matrix's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the Rust type of its name")]
pub enum MatrixElement {
    F16,
    F32,
    F64,
    I8,
    I32,
    U8,
    U32,
    Bf16,
}

/// A product of an M×K and a K×N matrix that the device can add to an M×N one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixShape {
    /// M, N and K. Among [`WorkgroupMatrices::shapes`], any multiples of them.
    pub size: [u32; 3],
    /// The type of both factors.
    pub factors: MatrixElement,
    /// The type of the addend and of the result.
    pub sum: MatrixElement,
    /// The threads that share the work: a subgroup, or a workgroup of just this size.
    pub threads: u32,
}

/// The matrices that a whole workgroup shares, with [`Feature::CooperativeMatrixNv2`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorkgroupMatrices {
    /// The products.
    pub shapes: Vec<MatrixShape>,
    /// The most rows or columns.
    pub max_dimension: u32,
    /// The shared memory that the driver keeps for itself in a kernel that has such matrices.
    pub reserved_shared_bytes: u32,
}

/// `VkCooperativeMatrixFlexibleDimensionsPropertiesNV`, which is newer than ash's headers.
#[derive(Clone, Copy)]
#[repr(C)]
struct Flexible {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    granularity: [u32; 3],
    types: [vk::ComponentTypeKHR; 4],
    saturates: vk::Bool32,
    scope: vk::ScopeKHR,
    threads: u32,
}

/// `VkPhysicalDeviceCooperativeMatrix2PropertiesNV`.
#[repr(C)]
struct Properties2 {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    max_threads: u32,
    max_dimension: u32,
    reserved_shared_bytes: u32,
}

// SAFETY: it begins with `sType` and `pNext`, and the specification lets it extend this structure.
unsafe impl vk::ExtendsPhysicalDeviceProperties2 for Properties2 {}

type ListFlexible =
    unsafe extern "system" fn(vk::PhysicalDevice, *mut u32, *mut Flexible) -> vk::Result;

/// What subgroups of `threads` multiply on `device`, which belongs to `instance` and has `features`.
pub(crate) fn subgroup_shapes(
    instance: &Instance,
    device: vk::PhysicalDevice,
    features: Features,
    threads: u32,
) -> Vec<MatrixShape> {
    if !features.contains(Feature::CooperativeMatrix) {
        return Vec::new();
    }
    let functions = khr::cooperative_matrix::Instance::new(instance.entry(), instance.raw());
    // SAFETY: the device has the extension.
    let listed = unsafe { functions.get_physical_device_cooperative_matrix_properties(device) };
    let listed = listed.unwrap_or_default().into_iter();
    listed
        .filter(|it| it.scope == vk::ScopeKHR::SUBGROUP && it.saturating_accumulation == vk::FALSE)
        .filter_map(|it| {
            let types = [it.a_type, it.b_type, it.c_type, it.result_type];
            shape([it.m_size, it.n_size, it.k_size], types, threads)
        })
        .collect()
}

/// What workgroups multiply on `device`, which belongs to `instance` and has `features`.
pub(crate) fn workgroup_matrices(
    instance: &Instance,
    device: vk::PhysicalDevice,
    features: Features,
) -> Option<WorkgroupMatrices> {
    if !features.contains(Feature::CooperativeMatrixNv2) {
        return None;
    }
    let name = c"vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV";
    // SAFETY: the device has the extension, whose structures and function have these layouts and
    // this signature. All zeros is a value of each structure, and `listed` has room for `count`.
    let (properties, listed) = unsafe {
        let s_type = vk::StructureType::from_raw(1_000_593_002);
        let mut properties = Properties2 { s_type, ..std::mem::zeroed() };
        let mut head = vk::PhysicalDeviceProperties2::default().push_next(&mut properties);
        instance.raw().get_physical_device_properties2(device, &mut head);

        let list =
            instance.entry().get_instance_proc_addr(instance.raw().handle(), name.as_ptr())?;
        let list = std::mem::transmute::<unsafe extern "system" fn(), ListFlexible>(list);
        let mut count = 0;
        list(device, &mut count, ptr::null_mut()).result().ok()?;
        let s_type = vk::StructureType::from_raw(1_000_593_001);
        let mut listed = vec![Flexible { s_type, ..std::mem::zeroed() }; count as usize];
        list(device, &mut count, listed.as_mut_ptr()).result().ok()?;
        (properties, listed)
    };
    let shapes = listed
        .iter()
        .filter(|it| it.scope == vk::ScopeKHR::WORKGROUP && it.saturates == vk::FALSE)
        .filter(|it| it.threads <= properties.max_threads)
        .filter_map(|it| shape(it.granularity, it.types, it.threads));
    let Properties2 { max_dimension, reserved_shared_bytes, .. } = properties;
    Some(WorkgroupMatrices { shapes: shapes.collect(), max_dimension, reserved_shared_bytes })
}

fn shape(
    size: [u32; 3],
    [a, b, c, result]: [vk::ComponentTypeKHR; 4],
    threads: u32,
) -> Option<MatrixShape> {
    use vk::ComponentTypeKHR as Type;
    let element = |ty| match ty {
        Type::FLOAT16 => Some(MatrixElement::F16),
        Type::FLOAT32 => Some(MatrixElement::F32),
        Type::FLOAT64 => Some(MatrixElement::F64),
        Type::SINT8 => Some(MatrixElement::I8),
        Type::SINT32 => Some(MatrixElement::I32),
        Type::UINT8 => Some(MatrixElement::U8),
        Type::UINT32 => Some(MatrixElement::U32),
        _ if ty == Type::from_raw(1_000_141_000) => Some(MatrixElement::Bf16),
        _ => None,
    };
    let shape = MatrixShape { size, factors: element(a)?, sum: element(c)?, threads };
    (a == b && c == result).then_some(shape)
}
