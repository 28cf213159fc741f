//! The digest that binds a token to its call.
//!
//! JSON is digested in a canonical form, because a `HashMap` serialises in another order in each
//! process and the call is still the same. That form is written here rather than by
//! `serde_json::Value`, whose output depends on the features that other crates turn on.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use serde::de::{Deserializer as _, Error as _, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Error, Value};
use sha2::{Digest as _, Sha256};
use url::{Position, Url};

use crate::http::{Call, Payload, name_of, without_credentials};

/// The parser's own limit. A body that is nested more deeply is digested as bytes.
const MAX_DEPTH: usize = 127;

/// A digest of the method, the URL and the body. A query's signature and order do not count.
pub(crate) fn fingerprint(call: &Call<'_>) -> String {
    let mut url = without_credentials(call.url);
    let mut pairs = Vec::from_iter(url.query().into_iter().flat_map(|it| it.split('&')));
    pairs.sort_by_key(|it| name_of(it));
    let query = (!pairs.is_empty()).then(|| pairs.join("&"));
    url.set_query(query.as_deref());
    digest(call, &url, canonical)
}

/// Whether `stored` is the fingerprint of `call`, from this release or an earlier one.
pub(crate) fn is_fingerprint_of(stored: &str, call: &Call<'_>) -> bool {
    // Earlier releases digested the URL as it was.
    stored == fingerprint(call)
        || stored == digest(call, call.url, canonical)
        || stored == digest(call, call.url, as_serde_json_writes)
}

fn canonical(json: &[u8], digest: &mut Sha256) -> Result<(), Error> {
    write_canonical(serde_json::from_slice(json)?, 0, digest)
}

/// The form in version 1 tokens. It differs from the canonical one only for numbers that
/// `arbitrary_precision` keeps as written, or that the default parser rounds badly.
fn as_serde_json_writes(json: &[u8], digest: &mut Sha256) -> Result<(), Error> {
    let mut json: Value = serde_json::from_slice(json)?;
    json.sort_all_objects();
    digest.update(json.to_string());
    Ok(())
}

type WriteJson = fn(&[u8], &mut Sha256) -> Result<(), Error>;

fn digest(call: &Call<'_>, url: &Url, write_json: WriteJson) -> String {
    let url = &url[..Position::AfterQuery];
    let head = Sha256::new_with_prefix(format!("{} {url}\n", call.method));
    let whole = match call.body {
        Payload::Stream => head.chain_update("stream"),
        Payload::Bytes(bytes) => {
            let mut as_json = head.clone().chain_update("json ");
            match write_json(bytes, &mut as_json) {
                Ok(()) => as_json,
                Err(_) => head.chain_update("bytes ").chain_update(bytes),
            }
        }
    };
    BASE64.encode(&whole.finalize()[..15])
}

/// Writes `json` without spaces, with its keys in order, and with one spelling for each string
/// and number. It builds no tree, so a large body costs little memory.
fn write_canonical(json: &RawValue, depth: usize, out: &mut Sha256) -> Result<(), Error> {
    let text = json.get();
    match text.as_bytes().first() {
        Some(b'{' | b'[') if depth >= MAX_DEPTH => return Err(Error::custom("too deep")),
        Some(b'{') => {
            let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
            out.update("{");
            for (index, (key, value)) in fields.into_iter().enumerate() {
                out.update(if index == 0 { "" } else { "," });
                out.update(serde_json::to_string(&key)? + ":");
                write_canonical(value, depth + 1, out)?;
            }
            out.update("}");
        }
        Some(b'[') => Deserializer::from_str(text).deserialize_seq(Items { depth, out })?,
        Some(b'"') if text.contains('\\') => {
            out.update(serde_json::to_string(&serde_json::from_str::<String>(
                text,
            )?)?);
        }
        Some(b'-' | b'0'..=b'9') if !is_integer(text) => {
            let number = text.parse().ok().filter(|it: &f64| it.is_finite());
            let number = number.ok_or_else(|| Error::custom("out of range"))?;
            out.update(serde_json::to_string(&number)?);
        }
        _ => out.update(text),
    }
    Ok(())
}

fn is_integer(number: &str) -> bool {
    number.parse::<u64>().is_ok() || number.parse::<i64>().is_ok_and(|it| it < 0)
}

/// Writes an array one item at a time.
struct Items<'a> {
    depth: usize,
    out: &'a mut Sha256,
}

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.out.update("[");
        let mut separator = "";
        while let Some(item) = items.next_element()? {
            self.out.update(std::mem::replace(&mut separator, ","));
            write_canonical(item, self.depth + 1, self.out).map_err(A::Error::custom)?;
        }
        self.out.update("]");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(body: &str, write_json: WriteJson) -> String {
        let call = Call {
            method: &http::Method::PUT,
            url: &"https://a.test/r?v=1".parse().unwrap(),
            headers: &Default::default(),
            body: Payload::Bytes(body.as_bytes()),
        };
        digest(&call, call.url, write_json)
    }

    /// CI also runs this with serde_json's `arbitrary_precision` and `preserve_order`.
    #[test]
    fn a_fingerprint_is_the_same_in_every_build() {
        for body in [
            r#"{"b":[1.50,1e2,-0],"a":"\u00e9"}"#,
            r#"{ "a":"é", "b":[1.5,100.0,-0.0] }"#,
        ] {
            assert_eq!(of(body, canonical), "_F9ZL0Os0L0TR7CKVU2Y");
        }
    }

    #[test]
    fn a_fingerprint_matches_the_one_in_a_released_token() {
        let deep = |levels| "[".repeat(levels) + &"]".repeat(levels);
        let (deepest, too_deep) = (deep(127), deep(128));
        let nested = r#"{"z":{"y":[],"x":{}},"a":[null,true,"\n\"",-3,0.25],"a\t":1,"z":2}"#;
        for body in [
            "",
            "not JSON",
            "{",
            " 7 ",
            r#""\ud800""#,
            nested,
            &deepest,
            &too_deep,
        ] {
            assert_eq!(
                of(body, canonical),
                of(body, as_serde_json_writes),
                "{body}"
            );
        }
    }
}
