//! Features are saved by their Vulkan names, in sorted order.

use volten_types::sort::sort_by;
use volten_types::{Feature, Features};

use super::wire::{Decoder, Wire, damaged};
use crate::error::Result;

impl Wire for Features {
    fn put(&self, out: &mut Vec<u8>) {
        let mut names: Vec<_> = self.iter().map(|f| f.vulkan_name().to_owned()).collect();
        sort_by(&mut names, Ord::cmp);
        names.put(out);
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        let names: Vec<String> = decoder.get()?;
        if !names.is_sorted_by(|a, b| a < b) {
            return Err(damaged("its features are out of order"));
        }
        let find = |name: &String| {
            Feature::from_vulkan_name(name)
                .ok_or_else(|| damaged(format!("it needs an unknown feature, {name:?}")))
        };
        names.iter().map(find).collect()
    }
}
