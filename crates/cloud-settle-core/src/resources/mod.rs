//! The resources that a call and its errors name, as keys into the client's record of writes.

mod mentions;
mod resource_id;

pub(crate) use self::mentions::operation_key;
pub use self::mentions::{Mention, Mentions, Refusal, Source, Target};
use crate::clouds;
use crate::model::{Cloud, WriteScopes};
use crate::protocols::Context;

/// Tells which resources one call has to do with.
#[derive(Clone, Copy)]
pub struct Resources<'a>(Context<'a>);

impl<'a> Resources<'a> {
    pub(crate) fn new(cx: Context<'a>) -> Self {
        Self(cx)
    }

    /// What the call has in common with other writes, if it is a write.
    pub fn write_scopes(&self) -> Option<WriteScopes> {
        let cx = &self.0;
        cx.is_write()
            .then(|| clouds::conventions(cx.cloud).write_scopes(&cx.call))
    }

    /// The resource that the call changes, if it is a write to a cloud.
    pub fn target(&self) -> Option<Target> {
        let cx = &self.0;
        (cx.is_write() && cx.cloud != Cloud::Http).then(|| mentions::target(cx))?
    }

    /// The resources that the call may have to wait for, given its refusal.
    pub fn mentions(&self, refusal: Refusal) -> Mentions {
        mentions::find(&self.0, refusal)
    }
}

impl std::fmt::Debug for Resources<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.call.fmt(f)
    }
}
