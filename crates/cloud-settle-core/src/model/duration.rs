//! Durations as people write and read them.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

/// A duration written as `"90s"` or `"1h 30m"`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WrittenDuration(pub(crate) Duration);

impl<'de> Deserialize<'de> for WrittenDuration {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        const EXPECTED: &str = r#"a duration with a unit, such as "90s" or "30m""#;
        struct Visitor;
        impl serde::de::Visitor<'_> for Visitor {
            type Value = WrittenDuration;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(EXPECTED)
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<WrittenDuration, E> {
                // A bare `M` means months to some readers, and minutes to others.
                let is_ambiguous = text.split(|c: char| !c.is_alphabetic()).any(|it| it == "M");
                let span = humantime::parse_duration(&text.to_lowercase()).ok();
                let span = span.filter(|_| !is_ambiguous);
                span.map(WrittenDuration)
                    .ok_or_else(|| E::custom(format_args!("{text:?} is not {EXPECTED}")))
            }
        }
        input.deserialize_str(Visitor)
    }
}

/// Shows a duration no more exactly than a person wants it.
pub(crate) struct Rounded(pub(crate) Duration);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = match self.0.as_secs() {
            0 => self.0,
            _ => Duration::from_secs(self.0.saturating_add(Duration::from_millis(500)).as_secs()),
        };
        humantime::format_duration(rounded).fmt(f)
    }
}
