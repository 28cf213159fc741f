//! Making a server's text fit to print: one line, bounded, and without the call's secrets.

use http::HeaderValue;
use percent_encoding::percent_decode_str;

use super::{Call, text::clip};

/// How much of a URL a line of text shows.
pub(crate) const MAX_SHOWN_URL: usize = 600;

const MASK: &str = "[redacted]";
/// Masking anything shorter would shred ordinary words.
const MIN_SECRET: usize = 6;
/// A longer one cannot be in a message, which is clipped to this.
const MAX_SECRET: usize = 16 * 1024;
const MAX_SECRETS: usize = 256;

/// The response extension in which an auth layer names the header value that it added to the
/// request. The value must be marked as sensitive.
#[derive(Clone, Debug)]
pub struct SentCredential(pub HeaderValue);

/// Masks what a cloud echoes of the call's credentials, and the query of any URL that it quotes.
pub(crate) struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    pub(crate) fn new(call: &Call<'_>) -> Self {
        let mut secrets = Vec::new();
        for (name, value) in call.headers {
            if value.is_sensitive() || names_a_secret(name.as_str()) {
                secrets.extend(without_scheme(value));
            }
        }
        for (name, value) in call.pairs().filter_map(|pair| pair.split_once('=')) {
            if names_a_secret(name) || name == "code" {
                secrets.push(percent_decode_str(value).decode_utf8_lossy().into_owned());
                secrets.push(value.to_owned());
            }
        }
        call.visit_strings(|name, value| {
            let has_room =
                secrets.len() < MAX_SECRETS && (MIN_SECRET..=MAX_SECRET).contains(&value.len());
            if has_room && (names_a_secret(name) || name == "value") {
                secrets.push(value.to_owned());
            }
        });
        secrets.retain(|secret| secret.len() >= MIN_SECRET);
        secrets.truncate(MAX_SECRETS);
        Self { secrets }
    }

    /// Masks an auth layer's credential too.
    pub(crate) fn with(mut self, credential: Option<&SentCredential>) -> Self {
        let secret = credential.and_then(|it| without_scheme(&it.0));
        (self.secrets).extend(secret.filter(|it| it.len() >= MIN_SECRET));
        self
    }

    /// At most about `limit` bytes of `text`, fit to print.
    pub(crate) fn clean(&self, text: &str, limit: usize) -> Box<str> {
        let mut text = without_access_tokens(&without_queries(text));
        for secret in &self.secrets {
            // A secret that is part of the mask would multiply it.
            if text.contains(secret) && !MASK.contains(secret) {
                text = text.replace(secret, MASK);
            }
        }
        one_line(&text, limit)
    }
}

/// The part of a header's value that follows a scheme such as `Bearer`.
fn without_scheme(value: &HeaderValue) -> Option<String> {
    value.to_str().ok()?.rsplit(' ').next().map(str::to_owned)
}

/// Masks what looks like an access token, whichever layer added it: a long word that follows
/// `Bearer` and has a digit, a JSON web token, or one of Google's.
fn without_access_tokens(text: &str) -> String {
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && !"-._~+/".contains(c);
    let mut follows_bearer = false;
    let mask = |piece: &str| {
        let word = piece.trim_end_matches(is_gap);
        let is_token = word.len() >= 20
            && (word.starts_with("eyJ") && word.contains('.')
                || word.starts_with("ya29.")
                || follows_bearer && word.contains(|c: char| c.is_ascii_digit()));
        follows_bearer = piece.eq_ignore_ascii_case("bearer ");
        format!(
            "{}{}",
            if is_token { MASK } else { word },
            &piece[word.len()..]
        )
    };
    text.split_inclusive(is_gap).map(mask).collect()
}

fn names_a_secret(name: &str) -> bool {
    const PARTS: [&str; 9] = [
        "auth",
        "connectionstring",
        "cookie",
        "credential",
        "key",
        "password",
        "secret",
        "sig",
        "token",
    ];
    let name = name.to_ascii_lowercase();
    // `keyId` and `secretName` say which one is meant, and an operator needs to read them.
    let is_label = ["id", "name"].iter().any(|end| name.ends_with(end));
    !is_label && PARTS.iter().any(|part| name.contains(part))
}

fn without_queries(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for word in text.split_inclusive([' ', '\n', '"', '\'']) {
        match word.split_once('?') {
            Some((place, query)) if query.contains('=') && !picks_a_page(query) => {
                kept.extend([place, "?", MASK]);
                kept.extend(query.chars().last().filter(|end| " \n\"'".contains(*end)));
            }
            _ => kept.push_str(word),
        }
    }
    kept
}

/// Whether a query has only the parameters without which the clouds' help links lead nowhere.
fn picks_a_page(query: &str) -> bool {
    let mut pairs = query.split('&').map(|pair| pair.split_once('='));
    pairs.all(|pair| {
        pair.is_some_and(|(name, value)| {
            matches!(&*name.to_ascii_lowercase(), "project" | "linkid" | "hl")
                && !value.contains('=')
        })
    })
}

/// Clips `text`, and turns each run of spaces and of characters that steer a terminal into one
/// space.
pub(crate) fn one_line(text: &str, limit: usize) -> Box<str> {
    let is_gap = |c: char| {
        let is_bidi = matches!(c, '\u{200E}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        c.is_control() || c.is_whitespace() || is_bidi
    };
    let clipped = clip(text, limit);
    let words: Vec<_> = clipped.split(is_gap).filter(|it| !it.is_empty()).collect();
    let more = if clipped.len() < text.len() {
        "..."
    } else {
        ""
    };
    (words.join(" ") + more).into()
}
