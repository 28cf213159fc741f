//! All of a fake cloud's state, behind one lock.

mod fakes;
mod handler;
mod idempotency;
mod rivals;

use std::fmt;
use std::sync::{Mutex, MutexGuard};

use serde_json::{Value, json};
use tokio::time::Instant;

pub(crate) use fakes::Target;
pub(crate) use rivals::{RivalEdit, Trigger};

use self::fakes::Fakes;
use self::handler::{Counters, Handler};
use self::idempotency::KnownKeys;
use self::rivals::Rivals;
use crate::backend::Backend;
use crate::call::Access;
use crate::faults::Faults;
use crate::settings::Settings;
use crate::store::Store;
use crate::timeline::Recorder;
use crate::wire::{Reply, Request, lock};
use crate::write_log::WriteLog;

/// What the clones of a `FakeCloud`, its transports and its other handles share.
pub(crate) struct Shared {
    engine: Mutex<Engine>,
    pub(crate) recorder: Recorder,
}

impl Shared {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            engine: Mutex::new(Engine::new(seed)),
            recorder: Recorder::new(),
        }
    }

    /// Locks the state, and brings it up to the present.
    pub(crate) fn lock(&self) -> MutexGuard<'_, Engine> {
        self.lock_at(Instant::now())
    }

    fn lock_at(&self, at: Instant) -> MutexGuard<'_, Engine> {
        let mut engine = lock(&self.engine);
        engine.store.advance(self.recorder.since_start(at));
        engine
    }
}

/// Shows nothing of the state, which is large and holds the client's tokens.
impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeCloud").finish_non_exhaustive()
    }
}

impl Backend for Shared {
    fn refuses_connection(&self, request: &Request) -> bool {
        self.lock_at(request.at).refuses_connection(request)
    }

    fn reply(&self, request: &Request) -> Reply {
        self.lock_at(request.at).reply(request)
    }

    fn recorder(&self) -> &Recorder {
        &self.recorder
    }
}

pub(crate) struct Engine {
    pub(crate) settings: Settings,
    pub(crate) fakes: Fakes,
    pub(crate) store: Store,
    pub(crate) faults: Faults,
    pub(crate) rivals: Rivals,
    pub(crate) log: WriteLog,
    pub(crate) counters: Counters,
    known_keys: KnownKeys,
    durations: fastrand::Rng,
}

impl Engine {
    fn new(seed: u64) -> Self {
        let mut durations = fastrand::Rng::with_seed(seed);
        Self {
            settings: Settings::default(),
            fakes: Fakes::default(),
            store: Store::new(),
            faults: Faults::new(durations.fork()),
            rivals: Rivals::new(fastrand::Rng::with_seed(!seed)),
            log: WriteLog::default(),
            counters: Counters::default(),
            known_keys: KnownKeys::default(),
            durations,
        }
    }

    /// Parses the name that a test gave, and panics if it names no resource.
    #[track_caller]
    pub(crate) fn target(&self, resource: &str) -> Target {
        match self.fakes.locate(resource) {
            Ok(target) => target,
            Err(why) => panic!("{why}"),
        }
    }

    pub(crate) fn json(&self, target: &Target) -> Option<Value> {
        self.fakes.json(target, self.store.view())
    }

    /// Makes a resource exist, and any missing parent too.
    ///
    /// # Errors
    ///
    /// If `target` is a collection or an action.
    pub(crate) fn seed(&mut self, target: &Target, json: Value) -> Result<(), &'static str> {
        let parents: Vec<_> = match target {
            Target::Arm(id) if id.tail().is_none() => id.ancestors().map(Target::Arm).collect(),
            Target::Gcp(name) if name.is_resource() => {
                self.fakes.gcp.services.note(name);
                name.ancestors().map(Target::Gcp).collect()
            }
            Target::IamPolicy(name) if name.is_resource() => {
                let owners = name.ancestors().chain([name.clone()]);
                owners.map(Target::Gcp).collect()
            }
            Target::Secret(_) => Vec::new(),
            _ => return Err("names a collection or an action, not a resource"),
        };
        for parent in parents {
            if self.store.view().get(&parent.key()).is_none() {
                self.seed_one(&parent, json!({}));
            }
        }
        self.seed_one(target, json);
        Ok(())
    }

    fn seed_one(&mut self, target: &Target, json: Value) {
        let steps = (self.fakes).steps(target, json, self.store.view());
        self.store.seed(&steps);
    }

    /// Makes a rival's edit, if the target exists and is idle. Returns whether it did.
    pub(crate) fn edit_as_rival(&mut self, target: &Target, edit: impl FnOnce(&mut Value)) -> bool {
        let view = self.store.view();
        let Some(mut json) = self.json(target).filter(|_| rivals::can_edit(target, view)) else {
            return false;
        };
        edit(&mut json);
        let steps = self.fakes.steps(target, json, view);
        self.store.apply(&steps);
        self.rivals.count(target.key());
        true
    }

    fn refuses_connection(&mut self, request: &Request) -> bool {
        if !self.faults.is_active() {
            return false;
        }
        let access = match self.fakes.route(request, &self.settings, self.store.view()) {
            Ok(call) => call.access(),
            // On wiremock, one of the user's own mocks may serve what no fake understands.
            Err(_) if request.method.is_safe() => Access::Read,
            Err(_) => Access::Write,
        };
        let refused = (self.faults).refuses_connection(request, access, self.store.now());
        self.counters.faults += u64::from(refused);
        refused
    }

    fn reply(&mut self, request: &Request) -> Reply {
        self.counters.requests += 1;
        if self.rivals.is_active() {
            self.let_rivals_edit(request);
        }
        let call = match self.fakes.route(request, &self.settings, self.store.view()) {
            Ok(call) => call,
            Err(why) => return Reply::Unsupported(why),
        };
        let handler = Handler {
            request,
            call,
            settings: &self.settings,
            store: &mut self.store,
            faults: &mut self.faults,
            known_keys: &mut self.known_keys,
            durations: &mut self.durations,
            log: &mut self.log,
            counters: &mut self.counters,
        };
        handler.reply()
    }

    /// Makes the rivals' edits that are due just before this request is handled.
    fn let_rivals_edit(&mut self, request: &Request) {
        let call = self.fakes.route(request, &self.settings, self.store.view());
        let Ok((access, subjects)) = call.map(|call| (call.access(), call.subjects())) else {
            return;
        };
        let waiting = subjects.first().map(|key| self.rivals.take(key));
        for mut rival in waiting.unwrap_or_default() {
            let edited = self.rivals.fires(rival.trigger, access)
                && self.edit_as_rival(&rival.target, &mut rival.edit);
            if !edited || rival.trigger != Trigger::NextWrite {
                self.rivals.add(rival);
            }
        }
    }
}
