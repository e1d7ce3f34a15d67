//! Work as data: regions, calls and operations, and the passes that compile a graph of them.
//!
//! Nothing here touches a device.

mod backend;
mod call;
mod graph;
pub(crate) mod hazard;
mod image;
mod launch;
mod operation;
mod origin;
pub(crate) mod passes;
mod range_map;
mod region;
mod script;
mod sequence;
mod transfer;

pub(crate) use backend::{Backend, BackendId, FirstWriter, Memory, bytes_of};
pub(crate) use call::{BoundImage, Call};
pub(crate) use graph::{Form, Graph, Kind, Loop, Slot};
pub(crate) use image::checked_image;
pub(crate) use launch::{Groups, Launch, Unit, put_words};
pub(crate) use operation::{Operation, WORK_PER_WEIGHT};
pub(crate) use origin::Origin;
pub(crate) use range_map::RangeMap;
pub(crate) use region::{COPY_ALIGNMENT, MemoryId, Region, ResourceDesc, View};
pub(crate) use script::{Footprint, Level, Obstacle, Place, Port, Script, Stretch};
