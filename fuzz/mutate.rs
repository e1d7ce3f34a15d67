//! Changes to SPIR-V that keep its framing, so that more inputs get past the parser to the passes.

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
const HEADER_WORDS: usize = 5;

/// Changes the first `len` bytes of `data`, and gives their new number, which is at most `max`.
pub fn mutate(data: &mut [u8], len: usize, max: usize, seed: u32) -> usize {
    let start = data[..len].windows(4).position(|word| word == MAGIC).filter(|_| seed & 3 != 0);
    let changed = start.and_then(|start| {
        // A saved kernel has a count before its code, and a checksum after it.
        let end = if start < 4 { len } else { len - 4 };
        let words = data[start..end].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let words = change(&words.collect::<Vec<_>>(), seed)?;
        let mut bytes = data[..start].to_vec();
        if let Some(count) = bytes.last_chunk_mut() {
            *count = (words.len() as u32).to_le_bytes();
        }
        bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        bytes.extend(&data[end..len]);
        Some(bytes).filter(|bytes| bytes.len() <= max)
    });
    let Some(bytes) = changed else { return libfuzzer_sys::fuzzer_mutate(data, len, max) };
    data[..bytes.len()].copy_from_slice(&bytes);
    bytes.len()
}

fn change(words: &[u32], seed: u32) -> Option<Vec<u32>> {
    let mut state = u64::from(seed);
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound.max(1)
    };
    let (header, mut rest) = words.split_at_checked(HEADER_WORDS)?;
    let mut code = Vec::new();
    while let Some(first) = rest.first() {
        code.push(rest.split_off(..(first >> 16).max(1) as usize)?.to_vec());
    }
    let at = below(code.len());
    let other = code.get(below(code.len()))?.clone();
    let inst = &mut code[at];
    let word = (1 + below(inst.len() - 1)).min(inst.len() - 1);
    match below(10) {
        0..=2 => inst[word] = below(header[3] as usize) as u32,
        3 => inst[word] = other[below(other.len())],
        4 => inst[word] = [0, 1, 3, 8, 64, 1 << 16, 1 << 30, 1 << 31, u32::MAX][below(9)],
        5 => inst[0] = other[0],
        6 => inst[0] = below(400) as u32,
        7 => inst.resize(1 + below(inst.len() + 1), other[below(other.len())]),
        8 => inst.clear(),
        _ => code.insert(at, other),
    }
    let inst = &mut code[at];
    let count = inst.len() as u32;
    if let Some(first) = inst.first_mut() {
        *first = count << 16 | *first & 0xffff;
    }
    Some([header, &code.concat()].concat())
}
