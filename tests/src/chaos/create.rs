//! What the ledger says of the ending of a `create()`.

use cloud_settle::{CreateEnding, Error, Outcome};
use cloud_settle_mock::{Fate, State, Write};

use super::job::Job;
use super::world::World;

/// What is wrong with `claim`, which the client has just made.
pub(super) fn judge(
    job: &Job,
    claim: Result<Outcome, &Error>,
    world: &World,
) -> Option<&'static str> {
    let (is_ours, ending) = (is_ours(job, world), claim.err().map(Error::create_ending));
    let exists = world.cloud.state(&job.subject) != State::Absent;
    match ending {
        None if exists && !is_ours => Some("took a stranger's resource"),
        None => job.judge(claim.map_err(Error::kind), world),
        Some(CreateEnding::Existed) => (is_ours || !exists).then_some("false existence"),
        Some(CreateEnding::LeftNothing) => is_ours.then_some("left a resource unreported"),
        Some(CreateEnding::LeftResource) => (!is_ours).then_some("false leftover"),
        Some(_) => None,
    }
}

/// Whether the call has written to a resource that someone else made.
pub(super) fn has_overwritten(job: &Job, world: &World) -> bool {
    !is_ours(job, world) && job.writes(world).iter().any(Write::is_applied)
}

/// Whether there is a resource, and a write of this call's is what made it.
fn is_ours(job: &Job, world: &World) -> bool {
    let exists = world.cloud.state(&job.subject) != State::Absent;
    let writes = world.cloud.ledger().writes_to(&job.subject);
    // The rival is refused if there is a resource, even a broken one.
    let maker = writes.iter().find(|it| it.is_applied());
    let maker = maker.or_else(|| writes.iter().rfind(|it| it.fate() == Fate::Failed));
    exists && !job.is_name_taken && maker.is_some_and(|it| job.has_sent(it))
}
