//! Telling whether a resource is ready from a read that has already been handed back.

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};
use url::Url;

use crate::call::Machine;
use crate::clouds;
use crate::http::{Call, Content, Link, Payload, Response};
use crate::model::{Cloud, Options, Settings};
use crate::readiness::ResourceState;

/// The state that one read shows, by the rules of [`Until::ready`](crate::Until::ready).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Readiness {
    /// It can be used, or it has no state. A job has ended well.
    Ready,
    /// The cloud is still working on it.
    Changing,
    /// It is stopped, paused or disabled, and stays so until someone changes it.
    Stopped,
    /// It is in a failed state. A job has failed or was stopped.
    Failed,
    /// Its state is not understood, or its body was not held in memory.
    Unknown,
}

/// A read that is kept, so that only a caller who asks for its [`Readiness`] pays to parse it.
#[derive(Clone, derive_more::Debug)]
#[debug("Snapshot(..)")]
pub struct Snapshot {
    url: Url,
    cloud: Cloud,
    is_download: bool,
    status: StatusCode,
    body: Option<Bytes>,
}

impl Snapshot {
    /// Keeps the last response of a call, if that is a GET which has succeeded.
    pub fn of(machine: &Machine<'_>, response: &Response) -> Option<Self> {
        let (cx, status) = (machine.context(), response.status());
        (cx.call.method == Method::GET && status.is_success()).then(|| Self {
            url: cx.call.url.clone(),
            cloud: cx.cloud,
            is_download: cx.is_download,
            status,
            body: (response.content == Content::Whole).then(|| response.bytes.clone()),
        })
    }

    /// What the read shows.
    pub fn readiness(&self, settings: &Settings) -> Readiness {
        let read = match &self.body {
            _ if self.is_download => return Readiness::Ready,
            Some(body) => Response::empty(self.status).with_body(body.clone()),
            None => return Readiness::Unknown,
        };
        let call = Call {
            method: &Method::GET,
            url: &self.url,
            headers: &HeaderMap::new(),
            body: Payload::Bytes(&[]),
        };
        let options = Options {
            cloud: Some(self.cloud),
            ..Options::default()
        };
        let cx = clouds::context(call, settings, &options);
        match clouds::readiness(&cx, &Link::SAME_PATH, &read).0 {
            _ if read.damage().is_some() => Readiness::Unknown,
            ResourceState::Ready => Readiness::Ready,
            ResourceState::Running => Readiness::Changing,
            ResourceState::AtRest => Readiness::Stopped,
            ResourceState::Failed => Readiness::Failed,
            _ => Readiness::Unknown,
        }
    }
}
