//! How long operations take, and how they are reported.

use std::collections::HashMap;
use std::time::Duration;

const DEFAULT_DURATION: Duration = Duration::from_secs(10);

/// How Resource Manager tells a client that a write is still running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// It does not: the write is done when it is answered, whatever duration is set.
    Synchronous,
    /// An `Azure-AsyncOperation` header names a status monitor. A delete or an action also gets a
    /// `Location`.
    #[default]
    AsyncOperation,
    /// An `Operation-Location` header names a status monitor.
    OperationLocation,
    /// An empty 202, whose `Location` answers 202 until the end.
    Location,
    /// No header: only the resource's `provisioningState` shows the end. Actions use `Location`.
    ProvisioningState,
}

/// The resources that a setting is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Resources {
    All,
    /// An ARM type or a GCP collection, in lower case.
    OfKind(String),
    /// The resource with this key.
    One(String),
}

impl Resources {
    pub(crate) fn of_kind(kind: &str) -> Self {
        Self::OfKind(kind.to_lowercase())
    }
}

/// The operations that a setting is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Selector {
    Operations(Resources),
    Deletes(Resources),
}

/// The settings of one selector. What is not set falls back to a wider selector.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Timing {
    /// The two ends of the range that durations are drawn from.
    pub(crate) range: Option<(Duration, Duration)>,
    pub(crate) protocol: Option<Protocol>,
    pub(crate) retry_after: Option<Duration>,
}

impl Timing {
    pub(crate) fn with_protocol(protocol: Option<Protocol>) -> Self {
        Self {
            protocol,
            ..Self::default()
        }
    }

    fn or(self, wider: Self) -> Self {
        Self {
            range: self.range.or(wider.range),
            protocol: self.protocol.or(wider.protocol),
            retry_after: self.retry_after.or(wider.retry_after),
        }
    }

    pub(crate) fn is_synchronous(&self) -> bool {
        self.protocol == Some(Protocol::Synchronous)
    }

    pub(crate) fn draw(&self, rng: &mut fastrand::Rng) -> Duration {
        match self.range {
            _ if self.is_synchronous() => Duration::ZERO,
            None => DEFAULT_DURATION,
            Some((least, most)) => {
                let spread = u64::try_from(most.abs_diff(least).as_millis()).unwrap_or(u64::MAX);
                least.min(most) + Duration::from_millis(rng.u64(0..=spread))
            }
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Timings(HashMap<Selector, Timing>);

impl Timings {
    pub(crate) fn entry(&mut self, selector: &Selector) -> &mut Timing {
        self.0.entry(selector.clone()).or_default()
    }

    /// Whether a duration is set for this resource or for its kind, and not only for all.
    pub(crate) fn is_timed(&self, key: &str, kind: &str, deletes: bool) -> bool {
        let mut narrow = [Resources::One(key.to_owned()), Resources::of_kind(kind)].into_iter();
        narrow.any(|resources| self.set_for(resources, deletes).range.is_some())
    }

    fn set_for(&self, resources: Resources, deletes: bool) -> Timing {
        let get = |selector| self.0.get(&selector).copied().unwrap_or_default();
        let narrower = deletes.then(|| get(Selector::Deletes(resources.clone())));
        (narrower.unwrap_or_default()).or(get(Selector::Operations(resources)))
    }

    /// The settings for one operation. The narrowest selector wins.
    ///
    /// `usual` is the protocol that the real service uses for this operation. It overrides the
    /// setting for all resources, but not a setting for the kind or for the resource.
    pub(crate) fn of(
        &self,
        key: &str,
        kind: &str,
        deletes: bool,
        usual: Option<Protocol>,
    ) -> Timing {
        let of = |resources| self.set_for(resources, deletes);
        of(Resources::One(key.to_owned()))
            .or(of(Resources::of_kind(kind)))
            .or(Timing::with_protocol(usual))
            .or(of(Resources::All))
    }
}
