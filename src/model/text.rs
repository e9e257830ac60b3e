//! Small pieces of wording that messages everywhere share.

use itertools::Itertools;

/// `0.25s`, `12s`, `3m05s` or `2h10m`.
pub fn duration_text(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0..10 => format!("{}s", (seconds * 100.0).round() / 100.0),
        10..60 => format!("{whole}s"),
        _ if whole.is_multiple_of(3600) => format!("{}h", whole / 3600),
        60..3600 if whole.is_multiple_of(60) => format!("{}m", whole / 60),
        60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        _ => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `1 cell`, `2 cells`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub fn listing(words: &[String]) -> String {
    match words {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => words.concat(),
    }
}

/// The first few of some items, and how many more there are.
pub fn some<T: std::fmt::Display>(items: impl ExactSizeIterator<Item = T>, shown: usize, separator: &str) -> String {
    let more = items.len().saturating_sub(shown);
    let listed = items.take(shown).join(separator);
    if more == 0 { listed } else { format!("{listed}{separator}and {more} more") }
}

/// What to tell someone who typed a word that is not among the `known`.
pub fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let distance = |word: &str| strsim::damerau_levenshtein(&typed.to_lowercase(), &word.to_lowercase());
    let close =
        known.iter().map(|word| (distance(word), *word)).filter(|(edits, word)| *edits <= word.len().div_ceil(3));
    match close.min() {
        Some((_, word)) => format!("did you mean `{word}`?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > 30 => format!("choose from: {}, ...", known[..30].join(", ")),
        None => format!("choose from: {}", known.join(", ")),
    }
}

/// A mistake in what the user gave, as opposed to a fault of floe's or of the machine's.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadInput(pub String);

impl BadInput {
    /// The exit status of a command that ends with one.
    pub const EXIT: i32 = 2;
}

/// Returns early with a [`BadInput`].
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::model::BadInput(format!($($message)*)).into()) };
}
pub(crate) use refuse;
