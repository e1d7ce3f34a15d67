//! From a kernel's parameters to the buffers, scalars and images that it declares.

use volten_types::Dimension;

use super::super::element::Element;
use super::super::linked::Linked;
use super::super::signature::Parameter;
use crate::builder::{Data, Declaration, Kind};
use crate::interface::{ImageKind, Role};
use crate::link::Coverage;

pub(super) struct Declarer {
    pub declaration: Declaration,
    /// The name of each argument so far, in the order in which a call passes them.
    pub names: Vec<String>,
    /// Those of the buffers that get hooks.
    pub streamed: Vec<(String, Coverage)>,
    /// That of the images that are taken by pixel.
    pub dimension: Dimension,
}

impl Declarer {
    /// Declares what takes an argument. Inside a [`Parameter::Items`], `items` is its coverage.
    pub(super) fn declare(&mut self, parameter: &Parameter, items: Option<Option<Coverage>>) {
        match *parameter {
            Parameter::Scalar(name, ref element) => self.add(name, Kind::Scalar, element),
            Parameter::Bool(name) | Parameter::Counter(name) => {
                self.add(name, Kind::Scalar, &Element::word());
            }
            Parameter::Each(name, ref element, is_written) if items.is_none() => {
                self.add(name, if is_written { Kind::EachMut } else { Kind::Each }, element);
            }
            Parameter::Each(name, ref element, false) if items.flatten().is_some() => {
                self.add(name, Kind::Input, element);
                self.streamed.extend(self.names.last().cloned().zip(items.flatten()));
            }
            Parameter::Each(name, ref element, is_written)
            | Parameter::Slice(name, ref element, is_written)
            | Parameter::Grid(name, ref element, is_written) => {
                self.add(name, if is_written { Kind::Output } else { Kind::Input }, element);
            }
            Parameter::Prefix(name, ref element) => {
                self.add(name, Kind::Input, element);
                self.add(&format!("{name}_len"), Kind::Scalar, &Element::word());
            }
            Parameter::Texture(name, ref channel, dimension, format) => {
                let kind = format.map_or(ImageKind::Sampled, |it| ImageKind::Storage(Some(it)));
                self.add_image(name, (kind, Role::Whole), dimension, channel);
            }
            Parameter::Pixel(name, ref channel) => {
                self.add_image(name, (ImageKind::Sampled, Role::Each), self.dimension, channel);
            }
            Parameter::Sampler(name) => {
                let name = self.unique(name);
                self.declaration.samplers.push(name);
            }
            Parameter::Linked(ref linked) => self.add_captures(linked),
            _ => {
                let items = if let Parameter::Items(_, coverage) = *parameter {
                    Some(coverage)
                } else {
                    items
                };
                parameter.parts().iter().for_each(|part| self.declare(part, items));
            }
        }
    }

    fn add_captures(&mut self, linked: &Linked) {
        let buffers = linked.whole_buffers().filter_map(|(_, it)| it.ty.open_array());
        let buffers = buffers.map(|(ty, size)| (Kind::Input, ty, size));
        let scalars = linked.function.signature.arguments.iter();
        let all = buffers.chain(scalars.map(|(_, ty)| (Kind::Scalar, ty, ty.size())));
        for (name, (kind, ty, size)) in linked.captures().zip(all) {
            let name = self.unique(name);
            self.declaration.add(name, kind, Data { ty: ty.clone(), size });
        }
    }

    fn add(&mut self, name: &str, kind: Kind, element: &Element) {
        let name = self.unique(name);
        self.declaration.add(name, kind, element.data.clone());
    }

    fn add_image(
        &mut self,
        name: &str,
        (kind, role): (ImageKind, Role),
        dimension: Dimension,
        channel: &Element,
    ) {
        let name = self.unique(name);
        self.declaration.add_image(name.clone(), kind, role);
        self.declaration.set_dimension(&name, dimension);
        self.declaration.set_channel_type(&name, &channel.data);
    }

    /// Takes the next argument, under a name that no other has.
    fn unique(&mut self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.names.contains(&name) {
            name.push('_');
        }
        self.names.push(name.clone());
        name
    }
}
