//! The resources that a call and its errors name, as keys into the client's record of writes.

mod change;
mod fields;
mod identity;
mod mentions;
mod opposites;
mod propagation;
mod resource_id;
mod target;

use self::resource_id::ResourceId;
pub use self::{
    change::Change,
    identity::Identity,
    mentions::{Mention, Mentions, Refusal, Source},
    target::Target,
};
pub(crate) use self::{
    identity::printable_url,
    mentions::operation_key,
    target::{version_read, version_sent},
};
use crate::clouds;
use crate::http::{Call, Response};
use crate::model::{Cloud, Options, Scope, Settings, WriteScopes};
use crate::protocols::Context;

/// Tells which resources one call has to do with.
#[derive(Clone, Copy, derive_more::Debug)]
#[debug("Resources({})", _0.call)]
pub struct Resources<'a>(pub(crate) Context<'a>);

impl<'a> Resources<'a> {
    /// Detects the call's cloud.
    pub fn new(call: Call<'a>, settings: &'a Settings, options: &'a Options) -> Self {
        Self(clouds::context(call, settings, options))
    }

    /// What the call has in common with other writes, if it is a write.
    pub fn write_scopes(&self) -> Option<WriteScopes> {
        let cx = &self.0;
        cx.is_write()
            .then(|| clouds::conventions(cx.cloud).write_scopes(cx))
    }

    /// The resource that the call would change, were it a write.
    pub fn target(&self) -> Target {
        Target::of(&self.0)
    }

    /// Adds to a write's `target` what its last response says, which came `elapsed` after its start.
    pub fn learn(&self, target: &mut Target, response: &Response, elapsed: std::time::Duration) {
        target.learn(&self.0, response, elapsed);
    }

    /// The resource at the call's own URL.
    pub fn identity(&self) -> Identity {
        Identity::of(&self.0, self.0.call.url)
    }

    /// The keys of the resources that the call's own is inside.
    pub fn parents(&self) -> Vec<Scope> {
        let id = ResourceId::of_url(self.0.call.host(), self.0.call.url.path());
        id.lineage().skip(1).collect()
    }

    /// The key under which the writes of the call's children are found, if it is a PUT that may hold
    /// them inline.
    pub fn children_key(&self) -> Option<Scope> {
        let call = &self.0.call;
        let may_hold = self.0.cloud == Cloud::Azure && call.method == http::Method::PUT;
        may_hold.then(|| ResourceId::of_url(call.host(), call.url.path()).children_key())
    }

    /// Stands for a resource's whole content, where a [`Target`] has a version.
    pub fn content(resource: &serde_json::Value) -> Scope {
        Scope::hashed(resource)
    }

    /// The resources that the call may have to wait for, given its refusal.
    pub fn mentions(&self, refusal: &Refusal) -> Mentions {
        mentions::find(&self.0, refusal)
    }
}
