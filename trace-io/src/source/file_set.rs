//! Selects the files of a directory that hold traces, and orders rotated logs oldest first.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hashbrown::HashMap;
use regex::Regex;

use crate::text::compile_constant;

/// Whether `path` names documentation or metadata that accompanies a data set.
pub(crate) fn is_auxiliary_file(path: &Path) -> bool {
    const DOCUMENT_STEMS: [&str; 6] = [
        "readme",
        "license",
        "licence",
        "copying",
        "changelog",
        "citation",
    ];
    const METADATA_NAMES: [&str; 5] = [
        "thumbs.db",
        "desktop.ini",
        "_success",
        "md5sums",
        "sha256sums",
    ];
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    matches!(extension, "md" | "rst" | "pdf" | "md5" | "sha256")
        || matches!(extension, "" | "txt" | "html" | "cff") && DOCUMENT_STEMS.contains(&stem)
        || METADATA_NAMES.contains(&name.as_str())
}

/// If the `files` below `directory` are a Parquet data set, removes its metadata and uncommitted
/// parts, whose file or directory names start with an underscore.
pub(crate) fn remove_parquet_metadata(files: &mut Vec<PathBuf>, directory: &Path) {
    let is_metadata = |path: &PathBuf| {
        // A directory such as `_day=1` is a partition.
        (path.strip_prefix(directory).unwrap_or(path).iter())
            .map(|name| name.as_encoded_bytes())
            .any(|name| name.starts_with(b"_") && !name.contains(&b'='))
    };
    let is_part = |path: &PathBuf| {
        path.extension()
            .is_some_and(|extension| extension == "parquet")
            && !is_metadata(path)
    };
    if files.iter().any(is_part) {
        files.retain(|path| !is_metadata(path));
    }
}

/// The position of a file in its rotation. Older files compare less.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Generation {
    /// The numbers of a suffix such as `-20240305` or `.2024-03-05.1`.
    Dated(Vec<u64>),
    /// The number of a suffix such as `.2`, which grows with age.
    Numbered(std::cmp::Reverse<u64>),
    Current,
}

/// Splits `path` into the path of the current log and the generation that its suffix gives.
fn parse_rotation(path: &Path) -> (PathBuf, Generation) {
    static ROTATED_NAME: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"[._-](?<date>(?:19|20)[0-9]{2}-?[01][0-9]-?[0-3][0-9][0-9T:._-]*?)";
        let number = r"\.(?<number>[0-9]{1,3})";
        let extensions = r"(?<extension>\.log)?(?:\.(?:gz|gzip|zst|zstd))?";
        compile_constant(&format!("^(?<stem>.+?)(?:{date}|{number})?{extensions}$"))
    });
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(captures) = ROTATED_NAME.captures(&name) else {
        return (path.to_owned(), Generation::Current);
    };
    let get_group = |group| captures.name(group).map_or("", |group| group.as_str());
    let generation = match (get_group("date"), get_group("number").parse()) {
        ("", Ok(number)) => Generation::Numbered(std::cmp::Reverse(number)),
        ("", Err(_)) => Generation::Current,
        (date, _) => {
            let numbers = date.split(|character: char| !character.is_ascii_digit());
            Generation::Dated(numbers.filter_map(|number| number.parse().ok()).collect())
        }
    };
    let current_name = [get_group("stem"), get_group("extension")].concat();
    (path.with_file_name(current_name), generation)
}

/// Orders the files of each rotated log oldest first, within the indices that they occupy. Items
/// for which `get_path` returns `None`, and all other files, keep their indices.
pub(crate) fn sort_rotated_files<T>(
    items: Vec<T>,
    get_path: impl Fn(&T) -> Option<&Path>,
) -> Vec<T> {
    if items.len() < 2 {
        return items;
    }
    let mut rotations: HashMap<PathBuf, Vec<(Generation, usize)>> = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        if let Some((current_path, generation)) = get_path(item).map(parse_rotation) {
            rotations
                .entry(current_path)
                .or_default()
                .push((generation, index));
        }
    }
    let mut indexed: Vec<_> = items.into_iter().enumerate().collect();
    for (current_path, mut members) in rotations {
        let target_indices: Vec<_> = members.iter().map(|&(_, index)| index).collect();
        // Without a current file, `part.1` and `part.2` are a sequence rather than a rotation.
        let is_rotation = members.iter().any(|member| member.0 == Generation::Current)
            || members.iter().all(|&(_, index)| {
                let name = get_path(&indexed[index].1).and_then(Path::file_name);
                current_path
                    .extension()
                    .is_some_and(|extension| extension == "log")
                    && name.is_some_and(|name| name.to_string_lossy().contains(".log."))
            });
        if is_rotation {
            members.sort();
            for ((_, index), target_index) in members.into_iter().zip(target_indices) {
                indexed[index].0 = target_index;
            }
        }
    }
    indexed.sort_by_key(|&(target_index, _)| target_index);
    indexed.into_iter().map(|(_, item)| item).collect()
}
