//! Settings from the environment.

use volten_sys::DeviceOptions;

use crate::error::{Error, Result};
use crate::report::Caller;

/// The value of a variable, unless it is unset or blank.
pub(super) fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// Whether a variable that is a switch is on.
pub(super) fn switch(name: &'static str) -> Result<bool> {
    let Some(value) = variable(name) else { return Ok(false) };
    match &*value.to_lowercase() {
        "1" | "on" | "true" | "yes" => Ok(true),
        "0" | "off" | "false" | "no" => Ok(false),
        _ => Err(Error::Environment {
            variable: name,
            value,
            expected: "1 or 0",
            at: Caller::default(),
        }),
    }
}

/// The default options, with the imitations that `VOLTEN_IMITATE` lists.
#[cfg(feature = "faults")]
pub(super) fn device_options() -> Result<DeviceOptions> {
    const NAME: &str = "VOLTEN_IMITATE";
    let mut options = DeviceOptions::default();
    let Some(value) = variable(NAME) else { return Ok(options) };
    let named = value.split(',').map(|name| volten_sys::Imitation::named(name.trim()));
    let expected = "some of `minimum-limits`, `small-heap`, `non-coherent` and `wrong-subgroup-size` with commas between";
    let named: Option<_> = named.collect();
    options.imitations = named.ok_or(Error::Environment {
        variable: NAME,
        value,
        expected,
        at: Caller::default(),
    })?;
    Ok(options)
}

#[cfg(not(feature = "faults"))]
pub(super) fn device_options() -> Result<DeviceOptions> {
    Ok(DeviceOptions::default())
}
