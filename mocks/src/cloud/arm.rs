//! Sets up the fake Resource Manager.

use std::sync::Arc;

use serde_json::Value;

use super::operations::ArmOperations;
use crate::arm::{self, Id};
use crate::engine::{Shared, Target};
use crate::timing::{Resources, Selector};

/// Sets up the fake Resource Manager of a [`FakeCloud`](crate::FakeCloud).
///
/// It serves PUT, PATCH, GET, HEAD and DELETE of any resource id, POST actions, lists, and a
/// provider's registration. It also:
///
/// - refuses a write with `AnotherOperationInProgress` while one runs on the same top-level
///   resource or on any child of it;
/// - keeps ETags, and honours `If-Match` and `If-None-Match`;
/// - deletes a group's or a parent's children with it;
/// - while a virtual machine is being deleted, refuses writes to it, and accepts but then fails
///   updates of the NICs in its `networkProfile`, which cannot be deleted before it;
/// - keeps a deleted Recovery Services protected item for 14 days, during which its vault cannot be
///   deleted, unless the vault's `properties.securitySettings.softDeleteSettings.softDeleteState`
///   is `Disabled`.
///
/// The crate's README lists its references, its actions, and the types that answer at once.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// cloud.arm().has(VM, json!({"location": "westeurope"}));
///
/// let read = send(&cloud, "GET", VM, json!(null)).await;
/// assert_eq!(read.body()["properties"]["provisioningState"], "Succeeded");
/// assert_eq!(cloud.state(GROUP), State::Live);
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Arm {
    cloud: Arc<Shared>,
}

impl Arm {
    pub(super) fn new(cloud: Arc<Shared>) -> Self {
        Self { cloud }
    }

    /// Makes a resource or a group exist, and any missing parent too. The ledger sees no write.
    ///
    /// # Panics
    ///
    /// If `resource` is not the id or the URL of a resource or a group.
    #[track_caller]
    pub fn has(&self, resource: &str, json: Value) -> &Self {
        let target = Target::Arm(parse(resource));
        if let Err(why) = self.cloud.lock().seed(&target, json) {
            panic!("{resource:?} {why}");
        }
        self
    }

    /// The operations of every type that has no setting of its own.
    ///
    /// Resource groups, key vaults and protected items keep their usual protocols. A write that
    /// Azure answers at once is still answered at once, unless its type or its resource is given a
    /// duration.
    pub fn operations(&self) -> ArmOperations {
        self.select(Selector::Operations(Resources::All))
    }

    /// The operations of one type, such as `Microsoft.Network/virtualNetworks/subnets`. Groups are
    /// `Microsoft.Resources/resourceGroups`.
    pub fn operations_on(&self, resource_type: &str) -> ArmOperations {
        self.select(Selector::Operations(Resources::of_kind(resource_type)))
    }

    /// Only the deletes of one type.
    pub fn deletes_of(&self, resource_type: &str) -> ArmOperations {
        self.select(Selector::Deletes(Resources::of_kind(resource_type)))
    }

    /// The operations of one resource, which need not exist yet.
    #[track_caller]
    pub fn operations_on_resource(&self, resource: &str) -> ArmOperations {
        self.select(Selector::Operations(Resources::One(parse(resource).key())))
    }

    /// Only the deletes of one resource.
    #[track_caller]
    pub fn deletes_of_resource(&self, resource: &str) -> ArmOperations {
        self.select(Selector::Deletes(Resources::One(parse(resource).key())))
    }

    /// Makes a type show no ETag, and ignore `If-Match` and `If-None-Match`.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.arm().omits_etags("Microsoft.Compute/virtualMachines").has(VM, json!({}));
    ///
    /// let read = send(&cloud, "GET", VM, json!(null)).await;
    /// assert!(!read.headers().contains_key("etag") && read.body()["etag"].is_null());
    /// # }
    /// ```
    pub fn omits_etags(&self, resource_type: &str) -> &Self {
        let types = &mut self.cloud.lock().fakes.arm.types_without_etags;
        types.insert(resource_type.to_lowercase());
        self
    }

    /// Makes a type honour the `Repeatability-*` and `Operation-Id` headers, for 5 minutes.
    ///
    /// No type does by default.
    pub fn honours_repeatability(&self, resource_type: &str) -> &Self {
        let types = &mut self.cloud.lock().fakes.arm.repeatable_types;
        types.insert(resource_type.to_lowercase());
        self
    }

    /// Makes a provider unregistered in a subscription. Every provider starts as registered.
    ///
    /// A PUT of one of its types gets 409 `MissingSubscriptionRegistration` until a `register` has
    /// finished.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.arm().has(GROUP, json!({})).lacks_provider("s", "Microsoft.Compute");
    ///
    /// let refusal = send(&cloud, "PUT", VM, json!({})).await;
    /// assert_eq!(refusal.body()["error"]["code"], "MissingSubscriptionRegistration");
    /// # }
    /// ```
    pub fn lacks_provider(&self, subscription: &str, namespace: &str) -> &Self {
        let steps = arm::unregistered(subscription, namespace);
        self.cloud.lock().store.seed(&steps);
        self
    }

    /// Turns on each subscription's token buckets, at their documented sizes: 250 reads refilled at
    /// 25 a second, and 200 writes and 200 deletes refilled at 10.
    ///
    /// Responses then carry `x-ms-ratelimit-remaining-subscription-*`, and an empty bucket gives
    /// 429 `SubscriptionRequestsThrottled` with `Retry-After`.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.arm().throttles();
    ///
    /// let read = send(&cloud, "GET", VM, json!(null)).await;
    /// assert_eq!(read.headers()["x-ms-ratelimit-remaining-subscription-reads"], "249");
    /// # }
    /// ```
    pub fn throttles(&self) -> &Self {
        self.throttles_with_rival(0.0)
    }

    /// Like [`throttles`](Self::throttles), while an unseen client takes this share of every refill.
    ///
    /// # Panics
    ///
    /// Unless `share` is at least 0 and less than 1.
    #[track_caller]
    pub fn throttles_with_rival(&self, share: f64) -> &Self {
        assert!(
            (0.0..1.0).contains(&share),
            "a rival's share is from 0 to under 1, not {share}"
        );
        self.cloud.lock().fakes.arm.throttle.turn_on(share);
        self
    }

    fn select(&self, selector: Selector) -> ArmOperations {
        let cloud = self.cloud.clone();
        ArmOperations { cloud, selector }
    }
}

#[track_caller]
fn parse(resource: &str) -> Id {
    match Id::named(resource) {
        Ok(id) => id,
        Err(why) => panic!("{resource:?} names no resource: {why}"),
    }
}
