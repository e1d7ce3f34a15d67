//! From a copy of a section of the debug buffer to its records.

use std::sync::Arc;

use volten_compiler::debug_buffer::{HEADER_WORDS, Number, Section, Site, Style, Subject};

use crate::error::Error;
use crate::ir::Origin;
use crate::report::Caller;
use crate::report::{Log, LogRecord, LogValue, StrayAccess, StrayIndex, format_as_rust};

struct Record<'a> {
    site: &'a Site,
    thread: [u32; 3],
    values: Vec<LogValue>,
}

/// Adds at most `room` records to `log`, and counts the others as dropped.
pub(super) fn log(words: &[u32], sites: &[Arc<Site>], room: usize, log: &mut Log) {
    let (wanted, records) = section(Section::LOG, words, sites);
    let before = log.records.len();
    log.records.extend(records.take(room).filter_map(|Record { site, thread, values }| {
        let Subject::Log { message, style, .. } = &site.subject else { return None };
        Some(LogRecord {
            kernel: site.kernel.clone(),
            thread,
            message: message.clone(),
            values,
            is_from_rust: *style == Style::Rust,
        })
    }));
    log.dropped += wanted.saturating_sub((log.records.len() - before) as u64);
}

pub(super) fn error(words: &[u32], sites: &[Arc<Site>]) -> Option<Error> {
    let (count, mut records) = section(Section::ERROR, words, sites);
    let Record { site, thread, values } = records.next()?;
    let numbers: Vec<_> = values.iter().flat_map(integers).collect();
    let at = Caller(Origin::find(*words.last()?, Some(&site.kernel)).and_then(|it| it.location));
    let (name, writes, position) = match (&site.subject, &numbers[..]) {
        (Subject::OutOfBounds { name, writes, position, .. }, _) => {
            (name, writes, position.clone())
        }
        (Subject::Panic { position, message, .. }, _) => {
            let (position, message) =
                (position.as_str().into(), format_as_rust(message, &values).into());
            return Some(Error::Panic {
                kernel: site.kernel.clone(),
                thread,
                position,
                message,
                at,
            });
        }
        (Subject::TooManyThreads, &[x, y, z, call]) => {
            let reason = format!(
                "a buffer held {x}×{y}×{z} as its count, which is more threads or workgroups than a \
                 `u32` can count, so none ran; check the kernel that computed it"
            );
            let Origin { kernel, location } = Origin::find(call as u32, None)?;
            return Some(Error::Threads { kernel, reason, at: Caller(location) });
        }
        (Subject::LoopsCut, _) => {
            let reason = format!(
                "the driver ended the loops of `{}` early in thread {thread:?}, so its results are \
                 wrong; lavapipe before Mesa 26 allows about 65,535 iterations in all, so shorten \
                 the loops or use another driver",
                site.kernel
            );
            return Some(Error::Driver { reason, at });
        }
        _ => return None,
    };
    let index = match numbers[..] {
        [index, len] => StrayIndex::Element { index, len: len as u32 },
        [x, y, width, height] => {
            StrayIndex::Pixel { at: [x, y], size: [width as u32, height as u32] }
        }
        [x, y, z, width, height, depth] => {
            StrayIndex::Voxel { at: [x, y, z], size: [width, height, depth].map(|it| it as u32) }
        }
        _ => return None,
    };
    let (kernel, binding) = (site.kernel.clone(), name.clone());
    Some(Error::OutOfRange(Box::new(StrayAccess {
        kernel,
        binding,
        index,
        thread,
        writes: *writes,
        count,
        position,
        at,
    })))
}

/// How many records threads wanted to leave, and those that they did.
fn section<'a>(
    section: Section,
    words: &'a [u32],
    sites: &'a [Arc<Site>],
) -> (u64, impl Iterator<Item = Record<'a>>) {
    let (header, records) = words.split_at(HEADER_WORDS as usize);
    let records = records.chunks_exact(section.record_words as usize).take(header[0] as usize);
    let records = records.filter_map(|record| {
        let (&[site, x, y, z], rest) = record.split_first_chunk()?;
        let (site, mut rest) = (sites.get(site as usize)?, rest.iter().copied());
        let values = site.values.iter().map(|ty| value(ty.number, ty.len, &mut rest));
        Some(Record { site, thread: [x, y, z], values: values.collect::<Option<_>>()? })
    });
    (u64::from(header[2]) << 32 | u64::from(header[1]), records)
}

fn value(number: Number, len: u32, words: &mut impl Iterator<Item = u32>) -> Option<LogValue> {
    if len > 1 {
        let parts = (0..len).map(|_| value(number, 1, words));
        return parts.collect::<Option<_>>().map(LogValue::Vector);
    }
    let low = words.next()?;
    let high = if number.words() == 2 { words.next()? } else { 0 };
    let wide = u64::from(high) << 32 | u64::from(low);
    Some(match number {
        Number::Bool => LogValue::Bool(low != 0),
        Number::U32 => LogValue::U32(low),
        Number::I32 => LogValue::I32(low.cast_signed()),
        Number::F32 => LogValue::F32(f32::from_bits(low)),
        Number::U64 => LogValue::U64(wide),
        Number::I64 => LogValue::I64(wide.cast_signed()),
        Number::F64 => LogValue::F64(f64::from_bits(wide)),
        _ => return None,
    })
}

fn integers(value: &LogValue) -> Vec<i64> {
    match *value {
        LogValue::U32(value) => vec![value.into()],
        LogValue::I32(value) => vec![value.into()],
        LogValue::U64(value) => vec![value.cast_signed()],
        LogValue::I64(value) => vec![value],
        LogValue::Vector(ref parts) => parts.iter().flat_map(integers).collect(),
        LogValue::Bool(_) | LogValue::F32(_) | LogValue::F64(_) => Vec::new(),
    }
}
