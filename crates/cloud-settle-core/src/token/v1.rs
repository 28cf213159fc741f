//! How version 1 stores an operation: in a shape of its own for each cloud.

use serde::Deserialize;

use crate::http::{Call, Link};
use crate::protocols::azure::{self, Monitor, Resource};
use crate::protocols::gcp::{Dns, Longrunning, SelfLink};
use crate::protocols::{Operation, Probe, Protocol, location};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AzureOperation {
    source: AzureSource,
    monitor: Option<(MonitorHeader, String)>,
    location: Option<String>,
    accepted: u16,
    seen_running: bool,
    glance: Option<Probe>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum AzureSource {
    #[default]
    Monitor,
    Location,
    Resource,
    LastResort,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum MonitorHeader {
    AsyncOperation,
    OperationLocation,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum GcpFamily {
    Linked,
    Dns,
    Longrunning,
}

impl GcpFamily {
    pub(super) fn restore(self, link: String) -> Operation {
        let protocol: &dyn Protocol = match self {
            Self::Linked => &SelfLink,
            Self::Dns => &Dns,
            Self::Longrunning => &Longrunning,
        };
        Operation::new(protocol, Link::from_stored(link))
    }
}

pub(super) fn restore_http(location: String) -> Operation {
    Operation::new(&location::PlainLocation, Link::from_stored(location))
}

impl AzureOperation {
    pub(super) fn restore(self, call: &Call<'_>) -> Operation {
        let location = self.location.map(Link::from_stored);
        let mut operation = match (self.monitor, location.clone()) {
            (Some((header, link)), location) => {
                let monitor = match header {
                    MonitorHeader::AsyncOperation => &Monitor::AsyncOperation,
                    MonitorHeader::OperationLocation => &Monitor::OperationLocation,
                };
                let mut operation = Operation::new(monitor, Link::from_stored(link));
                if let Some(location) = location {
                    operation.add_source(&azure::Location, location);
                }
                azure::with_fallback(call, operation)
            }
            (None, Some(link)) => {
                azure::with_fallback(call, Operation::new(&azure::Location, link))
            }
            (None, None) => Operation::new(&Resource::Reported, Link::to_call(call)),
        };
        match (self.source, location) {
            (AzureSource::Location, Some(link)) => operation.switch_to(&azure::Location, link),
            (AzureSource::Resource, _) => {
                operation.switch_to(&Resource::Reported, Link::to_call(call))
            }
            (AzureSource::LastResort, _) => {
                operation.switch_to(&Resource::Fallback, Link::to_call(call))
            }
            _ => {}
        }
        operation.accepted = self.accepted;
        operation.seen_running = self.seen_running;
        operation.probe = self.glance;
        operation
    }
}
