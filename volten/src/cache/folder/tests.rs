use tempfile::TempDir;

use super::*;

/// A cache of this many blocks, in a folder that it had to make.
fn cache(blocks: u64) -> (TempDir, Folder) {
    let parent = TempDir::new().unwrap();
    let folder = Folder::open(&parent.path().join("new/cache"), blocks * BLOCK).unwrap();
    (parent, folder)
}

fn key(n: u8) -> Key {
    Key([n; 32])
}

fn kept(folder: &Folder) -> Vec<u8> {
    (0..=u8::MAX).filter(|&n| folder.entry(key(n)).exists()).collect()
}

#[test]
fn any_damage_is_a_miss_that_a_store_mends() {
    let (_parent, folder) = cache(8);
    folder.store(key(0), b"contents").unwrap();
    let whole = fs::read(folder.entry(key(0))).unwrap();
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&flipped, &whole[..at], &[&whole, &whole[at..]].concat()] {
            fs::write(folder.entry(key(0)), damaged).unwrap();
            assert_eq!(folder.load(key(0)), None, "byte {at}");
        }
    }
    folder.store(key(0), b"contents").unwrap();
    assert_eq!(folder.load(key(0)).unwrap(), b"contents");

    fs::rename(folder.entry(key(0)), folder.entry(key(1))).unwrap();
    assert_eq!(folder.load(key(1)), None);
}

#[test]
fn the_least_recently_used_go_first() {
    let (_parent, folder) = cache(8);
    (0..8).for_each(|n| folder.store(key(n), &[n]).unwrap());
    assert_eq!(folder.load(key(0)).unwrap(), [0]);
    folder.store(key(8), &[8]).unwrap();
    assert_eq!(kept(&folder), [0, 4, 5, 6, 7, 8]);
}

#[test]
fn the_bound_holds_whatever_happens_to_the_ledger() {
    let (_parent, folder) = cache(8);
    let ledger = folder.path.join(LEDGER);
    for n in 0..100 {
        match n {
            30 => fs::remove_file(&ledger).unwrap(),
            50 => fs::write(&ledger, [7; 5000]).unwrap(),
            70 => fs::remove_file(&ledger).and_then(|()| fs::create_dir(&ledger)).unwrap(),
            _ => {}
        }
        let _ = folder.store(key(n), &[n]);
        assert!(kept(&folder).len() <= 8 && kept(&folder).contains(&n), "store {n}");
    }
}

#[test]
fn an_entry_too_large_evicts_nothing() {
    let (_parent, folder) = cache(8);
    folder.store(key(0), &[0]).unwrap();
    folder.store(key(1), &[0; 7 * BLOCK as usize]).unwrap_err();
    assert_eq!(kept(&folder), [0]);
}

#[test]
fn only_a_full_cache_is_listed_and_only_its_own_files_are_removed() {
    let (_parent, folder) = cache(8);
    folder.store(key(0), &[0]).unwrap();
    let hex = "a".repeat(64);
    let draft = |nonce: &str| format!("{hex}.{}.{DRAFT}", nonce.repeat(16));
    let foreign = [hex.clone(), format!("{hex}.bin"), format!("notes.{ENTRY}"), draft("x")];
    for name in foreign.iter().chain([&draft("0")]) {
        let file = File::create(folder.path.join(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    File::create(folder.path.join(draft("1"))).unwrap();
    let exists = |name: &String| folder.path.join(name).exists();

    (1..8).for_each(|n| folder.store(key(n), &[n]).unwrap());
    assert!(exists(&draft("0")), "a listing would have removed the dead draft");
    folder.store(key(8), &[8]).unwrap();
    assert!(!exists(&draft("0")) && exists(&draft("1")) && foreign.iter().all(exists));
}

#[test]
fn a_failed_store_leaves_no_draft() {
    let (_parent, folder) = cache(8);
    fs::create_dir(folder.entry(key(0))).unwrap();
    folder.store(key(0), &[0]).unwrap_err();
    assert_eq!(folder.load(key(0)), None);
    assert_eq!(fs::read_dir(&folder.path).unwrap().count(), 1);
}

#[test]
fn readers_see_whole_entries_while_others_write_and_trim() {
    let (_parent, folder) = cache(64);
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let folder = &folder;
            scope.spawn(move || {
                for n in 0..200 {
                    folder.store(key(n % 40), &[writer; 10_000]).unwrap();
                    // The raw file, since `load` would hide a torn one.
                    if let Ok(file) = fs::read(folder.entry(key((n + 39) % 40))) {
                        let (header, bytes) = file.split_at(file.len() - 10_000);
                        assert_eq!(header, header_of(key((n + 39) % 40), bytes));
                    }
                }
            });
        }
    });
    // Each writer may have one entry that the last listing missed.
    assert!(kept(&folder).len() * 3 <= 64 + 4 * 3, "{:?}", kept(&folder));
}

#[cfg(unix)]
#[test]
fn what_others_can_write_to_is_ignored() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let chmod = |path: &Path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode));
    let (_parent, folder) = cache(8);
    folder.store(key(0), &[0]).unwrap();
    assert_eq!((mode(&folder.path), mode(&folder.entry(key(0)))), (0o700, 0o600));

    for (open, trusted) in [(0o770, false), (0o702, false), (0o1777, false), (0o755, true)] {
        chmod(&folder.path, open).unwrap();
        assert_eq!(Folder::open(&folder.path, BLOCK).is_ok(), trusted, "{open:o}");
    }
    chmod(&folder.entry(key(0)), 0o666).unwrap();
    assert_eq!(folder.load(key(0)), None);
}
