//! The parts of a URL that prove who is asking, and say nothing of what is asked.

use url::Url;

/// The parameters of a shared access signature. They count as one only beside `sig`.
const SHARED_ACCESS: &str = "sig sv ss srt sr sp st se sip spr si sdd scid saoid suoid sduoid \
                             skoid sktid skt ske sks skv skdutid srh srq";
/// Those of Cloud Storage's older signed URLs. They count as one only beside `Signature`.
const SIGNED_V2: &str = "signature expires googleaccessid awsaccesskeyid";
/// Those of its present signed URLs, which follow `X-Goog-` or `X-Amz-`.
const SIGNED_V4: &str = "signature algorithm credential date expires signedheaders";
const TOKENS: &str = "access_token oauth_token api-key api_key apikey subscription-key";

/// `url` without any signature, token or API key in its query. The rest keeps its spelling.
pub(crate) fn without_credentials(url: &Url) -> Url {
    let pairs = || url.query().into_iter().flat_map(|it| it.split('&'));
    let name_of = |pair: &str| super::name_of(pair).to_ascii_lowercase();
    let has = |name| pairs().any(|it| name_of(it) == name);
    let (has_sig, has_signature) = (has("sig"), has("signature"));
    let is_credential = |pair: &str| {
        let name = name_of(pair);
        let is_in = |names: &str, name: &str| names.split(' ').any(|it| it == name);
        let v4 = name.strip_prefix("x-goog-").or(name.strip_prefix("x-amz-"));
        is_in(TOKENS, &name)
            || has_sig && is_in(SHARED_ACCESS, &name)
            || has_signature && is_in(SIGNED_V2, &name)
            || v4.is_some_and(|name| is_in(SIGNED_V4, name))
            // Other services use `key` for the name of an item.
            || pair.starts_with("key=AIza")
    };
    let kept: Vec<_> = pairs().filter(|it| !is_credential(it)).collect();
    let mut url = url.clone();
    url.set_query((!kept.is_empty()).then(|| kept.join("&")).as_deref());
    url
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_credentials_are_taken_out_of_a_query() {
        for (query, kept) in [
            ("?comp=tier&sp=w&se=2030&sig=a%2B", "?comp=tier"),
            (
                "?X-Goog-Date=1&X-Goog-Signature=a&generation=2",
                "?generation=2",
            ),
            ("?Expires=1&GoogleAccessId=a&Signature=b", ""),
            ("?key=AIzaSy&access_token=a", ""),
            (
                "?key=colour&sp=1&expires=2&&a",
                "?key=colour&sp=1&expires=2&&a",
            ),
            ("?", "?"),
            ("", ""),
        ] {
            let url = format!("https://a.test/r{query}").parse().unwrap();
            let url = super::without_credentials(&url);
            assert_eq!(url.as_str(), format!("https://a.test/r{kept}"));
        }
    }
}
