//! An error's message without the names in it, which say nothing about the error.
//!
//! Otherwise a network named `etag-cache` would turn "not ready" into "stale".

use crate::http::text;
use crate::model::STATE_WORDS;

/// Only the start of a long message is read for phrases.
const MAX_WORDS: usize = 600;

/// Compounds that are English rather than names.
#[rustfmt::skip]
const COMPOUNDS: [&str; 9] = [
    "soft-delet", "in-use", "in-progress", "in-flight", "non-terminal", "re-", "cross-transaction",
    "long-running", "read-only",
];

/// `message` without URLs, paths, addresses, ids and quoted names.
pub(super) fn without_names(message: &str) -> String {
    let mut kept = String::with_capacity(message.len());
    for token in message.split_inclusive(char::is_whitespace) {
        let bare = token.trim_matches(|c: char| !c.is_alphanumeric());
        if is_name(token, bare) {
            // The end of the sentence stays.
            kept.push_str(if token.trim_end().ends_with('.') {
                ". "
            } else {
                " "
            });
        } else {
            kept.push_str(token);
        }
    }
    kept
}

fn is_name(token: &str, bare: &str) -> bool {
    const QUOTES: [char; 3] = ['\'', '"', '`'];
    let lower = bare.to_ascii_lowercase();
    // As `INVALID_STATE`, `generic::not_found` or `System.ArgumentException`.
    let is_code = (bare.contains('_')
        && bare.bytes().all(|it| it.is_ascii_uppercase() || it == b'_'))
        || bare.starts_with("generic::")
        || bare.ends_with("Exception");
    let is_compound =
        COMPOUNDS.iter().any(|it| lower.starts_with(it)) && bare.matches('-').count() == 1;
    if is_code || is_compound {
        return false;
    }
    let is_quoted = token.trim_start_matches(['(', '[']).starts_with(QUOTES)
        && token
            .trim_end_matches(|c: char| !c.is_alphanumeric() && !QUOTES.contains(&c))
            .ends_with(QUOTES);
    let is_state = || {
        text::words(bare)
            .next()
            .is_some_and(|it| STATE_WORDS.contains(&&*it.to_lowercase()))
    };
    bare.contains(['-', '_', '.', '@']) && !has_glued_sentences(bare)
        || bare.matches('/').count() > 1
        || token.starts_with('/')
        || (bare.contains(|c: char| c.is_ascii_digit()) && bare.contains(char::is_alphabetic))
        || (is_quoted && !is_state())
}

/// Some services leave out the space after a full stop, as in `busy.Please`.
fn has_glued_sentences(token: &str) -> bool {
    let is_word = |it: &str| it.bytes().all(|it| it.is_ascii_lowercase());
    token.split_once('.').is_some_and(|(first, second)| {
        is_word(first)
            && second.starts_with(char::is_uppercase)
            && second.get(1..).is_some_and(is_word)
    })
}

/// The words of each sentence in lower case, with camel case split and "can't" spelt "can not".
pub(super) fn sentences<'t>(texts: impl Iterator<Item = &'t str>) -> Vec<Vec<String>> {
    let (mut sentences, mut room) = (Vec::new(), MAX_WORDS);
    for sentence in texts.flat_map(|text| text.split(['.', '\n', ';', '!'])) {
        let mut words = Vec::<String>::new();
        for word in text::words(sentence).take(room) {
            match (&*word.to_lowercase(), words.last_mut()) {
                ("cannot", _) => words.extend(["can".into(), "not".into()]),
                ("t", Some(verb)) if verb.ends_with('n') => {
                    verb.truncate(verb.len() - usize::from(verb != "can"));
                    words.push("not".into());
                }
                (word, _) => words.push(word.into()),
            }
        }
        room = room.saturating_sub(words.len());
        sentences.extend(Some(words).filter(|it| !it.is_empty()));
    }
    sentences
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_go_and_state_words_stay() {
        let message = "The resource 'projects/p/networks/etag-cache' can't be used by 'etag' or \
                       vm1 at https://a.test/busy. It is soft-deleted, in state 'Creating'.";
        let prose = without_names(message);
        let sentences: Vec<_> = sentences([&*prose].into_iter())
            .iter()
            .map(|it| it.join(" "))
            .collect();
        assert_eq!(
            sentences,
            [
                "the resource can not be used by or at",
                "it is soft deleted in state creating"
            ]
        );
    }
}
