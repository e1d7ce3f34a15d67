//! Memory that a job keeps from run to run, and that the allocator takes back if it would otherwise
//! run out.

use std::sync::Arc;

use super::Context;
use super::replay::BoundRegion;
use crate::error::Result;
use crate::ir::{FirstWriter, Region, ResourceDesc};
use crate::runtime::memory::Tenure;

/// A block that can be taken back while there is no [`Claim`] on it.
#[derive(Debug)]
pub(crate) struct Lease {
    context: Arc<Context>,
    desc: ResourceDesc,
    label: Arc<str>,
    held: Option<(Arc<Tenure>, Region, BoundRegion)>,
}

/// Keeps a block with its [`Lease`], which must outlive this.
#[derive(Debug)]
pub(crate) struct Claim {
    tenure: Arc<Tenure>,
    pub region: Region,
    pub bound: BoundRegion,
}

impl Lease {
    /// It takes no memory yet.
    pub(crate) fn new(context: &Arc<Context>, desc: ResourceDesc, label: &Arc<str>) -> Self {
        Self { context: context.clone(), desc, label: label.clone(), held: None }
    }

    /// The block, of which there is no other claim. If it has to take a new one, `prepare` gets that first.
    pub(crate) fn claim(
        &mut self,
        writer: FirstWriter,
        prepare: impl FnOnce(Region) -> Result<()>,
    ) -> Result<Claim> {
        let (tenure, region, bound) = match self.held.clone().filter(|(tenure, ..)| tenure.resume())
        {
            Some(held) => held,
            None => {
                let region =
                    Region::whole(self.context.allocate(self.desc, writer)?, self.desc.bytes());
                prepare(region).inspect_err(|_| self.context.release(region.memory))?;
                let tenure = Arc::<Tenure>::default();
                self.context.set_label(region.memory, self.label.clone());
                self.context.stream().allocator.pool[region.memory].tenure = Some(tenure.clone());
                self.held.insert((tenure, region, self.context.bind(region))).clone()
            }
        };
        Ok(Claim { tenure, region, bound })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((_, region, _)) = self.held.take().filter(|(tenure, ..)| tenure.end()) {
            self.context.release(region.memory);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.tenure.pause();
    }
}
