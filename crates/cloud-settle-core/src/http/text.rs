//! Matching text against patterns in which `*` stands for any run of characters.

use percent_encoding::percent_decode_str;

/// Whether `pattern` covers the whole of `text`.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    text.strip_prefix(first)
        .and_then(|text| text.strip_suffix(last))
        .is_some_and(|text| occurs(middle, text))
}

/// Whether `pattern` occurs somewhere in `text`. It never backtracks, so the time is linear.
pub(crate) fn occurs(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    parts
        .try_fold(text, |rest, part| Some(rest.split_once(part)?.1))
        .is_some()
}

/// A URL path in the form in which two spellings of it are equal.
pub(crate) fn canonical_path(path: &str) -> String {
    percent_decode_str(path.trim_end_matches('/'))
        .decode_utf8_lossy()
        .to_lowercase()
}

/// The words of an identifier or a sentence: `AADSync_failed` has `AAD`, `Sync` and `failed`.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .flat_map(|mut rest| {
            std::iter::from_fn(move || {
                let bytes = rest.as_bytes();
                let starts_word = |at: &usize| {
                    let is_before_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                    bytes[*at].is_ascii_uppercase()
                        && (bytes[at - 1].is_ascii_lowercase() || is_before_lower)
                };
                let word;
                (word, rest) =
                    rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
                Some(word).filter(|it| !it.is_empty())
            })
        })
}

/// A field's name or path in camel case, given that or snake case.
pub(crate) fn camel_case(name: &str) -> String {
    camel_case_chars(name).collect()
}

/// Whether two names are the same, but that one may be in snake case.
pub(crate) fn is_same_name(a: &str, b: &str) -> bool {
    camel_case_chars(a).eq(camel_case_chars(b))
}

fn camel_case_chars(name: &str) -> impl Iterator<Item = char> {
    let mut chars = name.chars();
    std::iter::from_fn(move || match chars.next()? {
        '_' => Some(chars.next().map_or('_', |it| it.to_ascii_uppercase())),
        other => Some(other),
    })
}

/// Whether `host` lies under `domain`, on a label boundary.
pub(crate) fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|labels| labels.ends_with('.'))
}

/// Whether `host` is `domain`, or lies under it.
pub(crate) fn is_in_domain(host: &str, domain: &str) -> bool {
    host == domain || is_under(host, domain)
}

/// The longest start of `text` that fits in `limit` bytes.
pub(crate) fn clip(text: &str, limit: usize) -> &str {
    let mut ends = (0..=limit.min(text.len())).rev();
    &text[..ends.find(|end| text.is_char_boundary(*end)).unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_anchored_only_where_it_has_no_star() {
        assert!(matches("*busy", "serverbusy"));
        assert!(!matches("*busy", "busyserver"));
        assert!(matches("conflicting*operation", "conflictingoperation"));
        assert!(matches("a*b*c", "a-b-c"));
        assert!(!matches("a*b*c", "a-c"));
        assert!(!matches("ab*ba", "aba"));
        assert!(!matches("busy", "serverbusy"));
    }

    #[test]
    fn the_parts_of_a_pattern_occur_in_order() {
        assert!(occurs("exceed*quota", "results in exceeding cores quota."));
        assert!(!occurs("exceed*quota", "quota exceeded"));
    }

    #[test]
    fn clipping_keeps_characters_whole() {
        assert_eq!(clip("aé", 2), "a");
        assert_eq!(clip("aé", 9), "aé");
    }
}
