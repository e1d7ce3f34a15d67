//! A layer, and how the command line describes one.

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use image::RgbaImage;

use crate::files;

pub(crate) const HELP: &str = "\
A LAYER is a file, or a looping sequence such as clip/####.png, where the run of # stands for the
frame's number. Settings follow it after commas, as in actor/##.png,x=40,y=-10,key:
  x=N, y=N    the place of its top left corner [default: 0]
  depth=N     deeper layers lie below, and those of one depth in the order given [default: 0]
  opacity=F   from 0 to 1 [default: 1]
  key         makes green transparent
  mute        leaves it out";

#[derive(Clone, Debug, Default)]
pub(crate) struct Layer {
    /// One for each frame. With none, it shows `drawing`.
    files: Vec<PathBuf>,
    drawing: RgbaImage,
    pub position: [i32; 2],
    pub depth: i32,
    /// 0 is opaque, and 255 invisible.
    pub fade: u8,
    pub is_keyed: bool,
    pub is_muted: bool,
}

impl Layer {
    pub(crate) fn drawn(drawing: RgbaImage) -> Self {
        Self { drawing, ..Self::default() }
    }

    /// A file that exists is never taken for a sequence or for settings, whatever its name.
    pub(crate) fn parse(mut path: PathBuf) -> Result<Self> {
        let mut layer = Self::default();
        while !path.exists()
            && let Some((rest, setting)) = path.to_str().and_then(|text| text.rsplit_once(','))
            && layer.set(setting).map_err(|error| anyhow!("`{setting}`: {error}"))?
        {
            path = rest.into();
        }
        Ok(Self { files: files::frames(&path)?, ..layer })
    }

    /// Whether `setting` is one, and not part of a name.
    fn set(&mut self, setting: &str) -> Result<bool> {
        match setting.split_once('=').unwrap_or((setting, "")) {
            ("x", x) => self.position[0] = x.parse()?,
            ("y", y) => self.position[1] = y.parse()?,
            ("depth", depth) => self.depth = depth.parse()?,
            ("opacity", opacity) => {
                let opacity: f32 = opacity.parse()?;
                ensure!((0.0..=1.0).contains(&opacity), "opacity runs from 0 to 1");
                self.fade = 255 - (opacity * 255.0).round() as u8;
            }
            ("key", "") => self.is_keyed = true,
            ("mute", "") => self.is_muted = true,
            ("key" | "mute", _) => bail!("it takes no value"),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn picture(&self, frame: usize) -> Result<Cow<'_, RgbaImage>> {
        match frame.checked_rem(self.files.len()) {
            Some(index) => files::load(&self.files[index]).map(Cow::Owned),
            None => Ok(Cow::Borrowed(&self.drawing)),
        }
    }
}
