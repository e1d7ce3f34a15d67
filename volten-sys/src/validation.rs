//! The validation layer: finding it, switching its synchronisation checks on, and hearing it.

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use ash::{ext, vk};

use crate::instance::lists;
use crate::{Error, Result};

pub(crate) const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// A warning that other layers draw while a device is made, as happens with NVIDIA's driver 580, by
/// looking up an instance's function on it. ash never does that.
const ANOTHER_LAYERS_LOOKUP: &CStr = c"WARNING-vkGetDeviceProcAddr-device";

/// Older layers advise against copying an image in the general layout. That is valid, and spares
/// each copy two transitions.
const LAYOUT_ADVICE: &str = "For optimal performance VkImage";

/// Takes each warning and error of the validation layer, on the thread and inside the Vulkan call
/// that caused it. It must make no Vulkan call.
pub type MessageHandler = Arc<dyn Fn(&str) + Send + Sync>;

pub(crate) struct Validation {
    /// The Vulkan version that the layer was built for. It reports later structures as errors.
    pub version: u32,
    has_layer_settings: bool,
    /// Boxed to give the callback a thin pointer that does not move.
    handler: Box<MessageHandler>,
    messenger: Option<(ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
}

impl Validation {
    pub(crate) fn find(entry: &ash::Entry, handler: MessageHandler) -> Result<Self> {
        // SAFETY: the call has no preconditions.
        let layers = unsafe { entry.enumerate_instance_layer_properties() }
            .map_err(Error::of("vkEnumerateInstanceLayerProperties"))?;
        let layer = layers.iter().find(|layer| layer.layer_name_as_c_str() == Ok(LAYER));
        let version = layer.ok_or(Error::NoValidationLayer)?.spec_version;
        // SAFETY: the layer exists.
        let offered = unsafe { entry.enumerate_instance_extension_properties(Some(LAYER)) }
            .map_err(Error::of("vkEnumerateInstanceExtensionProperties"))?;
        let has_layer_settings = lists(&offered, ext::layer_settings::NAME);
        Ok(Self { version, has_layer_settings, handler: Box::new(handler), messenger: None })
    }

    /// The instance extension that [`Self::configure`] relies on. The layer reads its settings
    /// without theirs, which older loaders refuse.
    pub(crate) fn settings_extension(&self) -> Option<&'static CStr> {
        (!self.has_layer_settings).then_some(ext::validation_features::NAME)
    }

    /// Calls `create` with `info`, which has no chain yet, extended so that hazards are reported,
    /// in shaders and between submissions too.
    pub(crate) fn configure<T>(
        &self,
        info: vk::InstanceCreateInfo<'_>,
        create: impl FnOnce(&vk::InstanceCreateInfo<'_>) -> T,
    ) -> T {
        if self.has_layer_settings {
            let on = |name| vk::LayerSettingEXT {
                value_count: 1,
                p_values: ptr::from_ref(&vk::TRUE).cast(),
                ..vk::LayerSettingEXT::default()
                    .layer_name(LAYER)
                    .setting_name(name)
                    .ty(vk::LayerSettingTypeEXT::BOOL32)
            };
            let settings = [on(c"validate_sync"), on(c"syncval_shader_accesses_heuristic")];
            let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&settings);
            return create(&info.push_next(&mut settings));
        }
        let enabled = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut features =
            vk::ValidationFeaturesEXT::default().enabled_validation_features(&enabled);
        let check = c"VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT";
        let setting = &DraftSetting::new("enables", check);
        let settings =
            DraftSettings { s_type: 0x7fff_fffe, p_next: ptr::null(), count: 1, setting };
        features.p_next = ptr::from_ref(&settings).cast();
        create(&vk::InstanceCreateInfo { p_next: ptr::from_ref(&features).cast(), ..info })
    }

    pub(crate) fn listen(&mut self, entry: &ash::Entry, instance: &ash::Instance) -> Result<()> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
        };
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(on_message))
            .user_data(ptr::from_ref(&*self.handler).cast_mut().cast());
        let functions = ext::debug_utils::Instance::new(entry, instance);
        // SAFETY: the extension is enabled, and the handler outlives the messenger.
        let messenger = unsafe { functions.create_debug_utils_messenger(&info, None) }
            .map_err(Error::of("vkCreateDebugUtilsMessengerEXT"))?;
        self.messenger = Some((functions, messenger));
        Ok(())
    }

    /// To be called before the instance is destroyed.
    pub(crate) fn stop_listening(&mut self) {
        if let Some((functions, messenger)) = self.messenger.take() {
            // SAFETY: the instance is alive, and its owner is making no other call.
            unsafe { functions.destroy_debug_utils_messenger(messenger, None) };
        }
    }
}

unsafe extern "system" fn on_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    handler: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, and the pointer that `listen` gave it.
    let (id, message, handler) = unsafe {
        let data = &*data;
        (
            data.message_id_name_as_c_str(),
            data.message_as_c_str(),
            &*handler.cast::<MessageHandler>(),
        )
    };
    let message = message.unwrap_or_default().to_string_lossy();
    let is_advice = kind == vk::DebugUtilsMessageTypeFlagsEXT::PERFORMANCE;
    if id == Some(ANOTHER_LAYERS_LOOKUP)
        || is_advice && message.contains(LAYOUT_ADVICE)
        || is_about_an_untouched_buffer(&message)
    {
        return vk::FALSE;
    }
    // A panic cannot cross the driver, and its hook has already reported it.
    let _ = catch_unwind(AssertUnwindSafe(|| handler(&message)));
    vk::FALSE
}

/// Layer 1.4.341 counts a buffer that a shader binds and never touches as written, by no access in
/// no stage, which no barrier could order. After a barrier it takes that write for a layout
/// transition, which a buffer cannot have.
fn is_about_an_untouched_buffer(message: &str) -> bool {
    message.contains("a write (VK_ACCESS_2_NONE) at VK_PIPELINE_STAGE_2_NONE")
        || message.contains("writes to VkBuffer") && message.contains("but layout transition does")
}

/// Layers older than `VK_EXT_layer_settings` read a draft of it, which no header of today has. It
/// is the only way, short of changing the environment, to make them look across submissions.
#[repr(C)]
struct DraftSettings<'a> {
    s_type: u32,
    p_next: *const c_void,
    count: u32,
    setting: &'a DraftSetting,
}

#[repr(C)]
struct DraftSetting {
    name: [u8; vk::MAX_EXTENSION_NAME_SIZE],
    value_type: u32,
    value: DraftString,
}

#[repr(C, align(8))]
struct DraftString(*const c_char, u32);

impl DraftSetting {
    fn new(key: &str, value: &'static CStr) -> Self {
        const STRING_ARRAY: u32 = 8;
        let mut name = [0; vk::MAX_EXTENSION_NAME_SIZE];
        name[..key.len()].copy_from_slice(key.as_bytes());
        let value = DraftString(value.as_ptr(), value.count_bytes() as u32);
        Self { name, value_type: STRING_ARRAY, value }
    }
}
