//! Feeds the cache files that it did not write.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::{BLOCK, DRAFT, ENTRY, Folder, Key, LEDGER, header_of, private_file};

/// Fills the folder `path` from `input`, uses it as a cache, and removes it.
///
/// The input is the cache's bound in blocks, the ledger's length, how many bytes of a true header the entry
/// starts with, the length of a foreign file's name, that name, and the rest of the entry.
///
/// # Panics
///
/// If the cache returns what is not a whole entry, keeps too much or removes what is not its own.
pub fn cache(path: &Path, input: &[u8]) {
    let Some((&[blocks, ledger, mended, name], rest)) = input.split_first_chunk() else { return };
    let (name, rest) = rest.split_at(rest.len().min(name.into()));
    let (key, other) = (Key([1; 32]), Key([2; 32]));
    let header = header_of(key, &[]).len();
    let mut entry = rest.to_vec();
    let right = header_of(key, rest.get(header..).unwrap_or_default());
    entry.iter_mut().zip(&right).take(mended.into()).for_each(|(byte, right)| *byte = *right);

    let bound = u64::from(blocks % 8);
    let folder = Folder::open(path, bound * BLOCK).expect("the folder can be made");
    let write = |path: &Path, bytes: &[u8]| -> io::Result<()> {
        private_file().create_new(true).open(path)?.write_all(bytes)
    };
    write(&folder.entry(key), &entry).expect("an entry can be written");
    write(&path.join(LEDGER), &vec![0; ledger.into()]).expect("the ledger can be written");
    let name = String::from_utf8_lossy(name).replace(['/', '\\', ':'], "_");
    let is_foreign = !name.ends_with(ENTRY) && !name.ends_with(DRAFT);
    let foreign =
        Some(path.join(&name)).filter(|foreign| write(foreign, &[]).is_ok() && is_foreign);

    let is_whole = entry.starts_with(&right) && entry.len() as u64 / BLOCK <= bound;
    assert_eq!(folder.load(key).as_deref(), is_whole.then(|| &entry[header..]));
    assert_eq!(folder.load(other), None);
    if folder.store(other, rest).is_ok() {
        assert!(folder.load(other).is_none_or(|loaded| loaded == rest));
    }
    folder.trim().expect("the folder can be listed");
    let kept = [key, other].map(|key| folder.entry(key).metadata().map_or(0, |file| file.len()));
    assert!(kept.iter().sum::<u64>() <= bound * BLOCK);
    assert!(foreign.is_none_or(|foreign| foreign.exists()));
    fs::remove_dir_all(path).expect("the folder can be removed");
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_entry_with_any_part_of_its_header_right_is_whole_or_a_miss() {
        let parent = tempfile::tempdir().unwrap();
        for mended in 0..=64 {
            let input = [&[4, 200, mended, 1][..], &[b'x'; 100]].concat();
            super::cache(&parent.path().join("cache"), &input);
        }
    }
}
