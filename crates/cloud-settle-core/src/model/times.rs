//! Every default time, with its reason. The curves of back-off and polling are in `schedule`.

use std::time::Duration;

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

const fn minutes(count: u64) -> Duration {
    seconds(count * 60)
}

// The deadline

/// The time that a call may take. Most providers allow a resource as much.
pub const DEADLINE: Duration = minutes(30);
/// Resource Manager gives a provider 60 s, and then answers for it.
pub const ATTEMPT_TIMEOUT: Duration = seconds(100);
/// Thirty years: as good as for ever, and within what any clock can add.
pub const LONGEST_DEADLINE: Duration = minutes(30 * 365 * 24 * 60);
/// How long before the deadline the final request is made.
pub const FINAL_MARGIN: Duration = seconds(1);
/// The same for a write that is not safe to repeat, whose response must not be missed.
pub const WRITE_MARGIN: Duration = seconds(5);

// Retries

/// The patience with an error that may be either a race or a mistake. The longest recorded run of
/// server errors that cleared took 182 s.
pub const PATIENT: Duration = minutes(5);
/// The patience with an error whose usual cause is a mistake.
pub const BRIEF: Duration = minutes(2);
/// The patience with an error that says only in words that the cloud is busy. Those can mislead.
pub const BUSY_PROSE: Duration = minutes(10);
/// A `RetryInfo` longer than this is for a quota that refills daily, or never.
pub const LONGEST_RATE_DELAY: Duration = minutes(60);
/// The longest that a blocker is watched between two attempts. Some hang, and block nothing.
pub const LONGEST_WATCH: Duration = seconds(90);
/// The least time for which Azure remembers a repeatable request. Nothing says how long another
/// server keeps an `Idempotency-Key`, so that is trusted for as long.
pub const HEADER_KEY_LIFE: Duration = minutes(5);
/// How long Google remembers a `requestId`, unless its method says. Nearly all that say, say this.
pub const REQUEST_ID_LIFE: Duration = minutes(60);
/// A slot's failed call is tried again after this long, and after twice as long each further time.
pub const FIRST_SLOT_RETRY: Duration = seconds(10);
/// Where that doubling stops, so that a cause which someone has mended is soon noticed.
pub const LONGEST_SLOT_RETRY: Duration = minutes(5);

// Polls and reads

/// How much earlier than its request a new resource may say that it was made. Of 1,503 recorded on
/// Azure, 2 were more than 2 s early.
pub const CREATION_SLACK: Duration = seconds(5);
/// How long a read that should work may keep failing.
pub const GRACE: Duration = minutes(2);
/// The longest between polls while other calls wait for this one.
pub const AWAITED_POLL: Duration = seconds(5);
/// How long a poll may answer 5xx, where that could be the operation's result.
pub const LONGEST_SERVER_ERRORS: Duration = minutes(10);
/// How long a long poll may be held. Compute's `wait` takes no limit, and holds one for this long.
pub const LONG_POLL: Duration = minutes(2);
/// How much later than that its response may come.
pub const LONG_POLL_MARGIN: Duration = seconds(10);
/// A long poll that is held for less than this saves nothing over ordinary polls.
pub const SHORTEST_LONG_POLL: Duration = seconds(10);
/// When a host that did not hold a long poll gets another. It may only have been overloaded.
pub const LONG_POLL_RETRY: Duration = minutes(60);
/// The pause between polls that do the work themselves.
pub const STEP_GAP: Duration = Duration::from_millis(200);
/// How long reads may lag behind a write, or a new grant take to reach them.
pub const LONGEST_LAG: Duration = minutes(5);
/// How long a read vouches for a repeat of a lost write. Someone else may write at any moment.
pub const CHECK_LIFE: Duration = seconds(1);
/// The time between two reads that are to agree.
pub const AGREEMENT_GAP: Duration = seconds(2);
/// How long a read that does not show a write is taken for a stale one. A write that failed and was
/// rolled back looks the same, so its failure can be reported this much later.
pub const FINAL_STATE_LAG: Duration = minutes(1);
/// How long after a delete the record of the deleted resource may take to appear.
pub const RECORD_LAG: Duration = seconds(30);
/// How long an update reads a resource that shows none of its edit, before it says so.
pub const EDIT_LAG: Duration = seconds(30);
/// How long an update waits for work that may be under way, where nothing proves that it is.
pub const UNPROVEN_WORK: Duration = minutes(2);

// Rate limits

/// Any bucket is full again after this, so there is nothing to remember about it.
pub const LIMITER_IDLE: Duration = minutes(1);
/// The longest that a limit of unknown size holds a request, as the longest back-off does.
pub const LONGEST_GUESS: Duration = minutes(1);
/// A no-wait call can always come back, so only this bounds how long a rate limit holds it.
pub const LONGEST_RESERVATION: Duration = minutes(24 * 60);

// The client's other writes

/// How long a finished write is remembered. No change takes longer to spread.
pub const REMEMBERED: Duration = MANAGEMENT_GROUP_SPREAD;
/// How long after our write a read may still find no resource, or after our delete still find one.
/// Google says that a new service account can take a minute.
pub const READ_LAG: Duration = minutes(1);
/// How long other services may take to see a new resource or principal.
pub const CREATE_SPREAD: Duration = minutes(5);
/// How long a name may stay taken after its resource was deleted or purged.
pub const NAME_RELEASE: Duration = minutes(5);
/// How long a provider or an API may take to be switched on in every region.
pub const SWITCH_SPREAD: Duration = minutes(10);
/// How long a role may take to count. Azure says up to 10 minutes, and Google about 7.
pub const GRANT_SPREAD: Duration = minutes(10);
/// The same for a role at a management group.
pub const MANAGEMENT_GROUP_SPREAD: Duration = minutes(15);
/// How long any other write may explain a refusal that has to do with its resource.
pub const RECENT: Duration = seconds(30);
/// How long a write waits for another before it tries again anyway, if the cloud has only said
/// that it is busy. This doubles each time.
pub const FIRST_CHECK: Duration = minutes(2);
/// How long a write that is clearly blocked by another of ours waits before it tries anyway.
pub const LONGEST_CHECK: Duration = minutes(20);
/// How long a write waits for others that are themselves being refused, before it tries anyway.
pub const STALLED_CHECK: Duration = minutes(1);
/// The least time between two steps of a no-wait call that waits for another. It cannot be woken.
pub const SHORTEST_LOOK: Duration = seconds(5);
/// The most time between them. A call that can be woken looks no sooner than this.
pub const LONGEST_LOOK: Duration = minutes(1);
/// How late a no-wait call may come back before it is taken to have been abandoned.
pub const LEASE: Duration = minutes(1);
/// The longest that a no-wait call keeps its place, however long it was told to wait.
pub const LONGEST_LEASE: Duration = minutes(60);
/// The longest that the queue stands still for one call's back-off or absence.
pub const QUEUE_PAUSE: Duration = seconds(15);
/// How late a no-wait call may come back and still be the head of its queue.
pub const QUEUE_GRACE: Duration = seconds(5);
/// A call whose deadline is nearer than this goes ahead of those that have more time.
pub const QUEUE_HORIZON: Duration = minutes(30);
/// How long a queue may stand still, with no operation of ours running, before a call tries out of turn.
pub const QUEUE_STALL: Duration = minutes(1);
/// Stands for "until it is woken", for a call in a queue.
pub const QUEUE_SLEEP: Duration = minutes(24 * 60);
/// How long the queue believes that operations of ours leave no room.
pub const QUEUE_PROBE: Duration = minutes(2);
/// Within this, each operation of ours that others wait for has been polled.
pub const QUEUE_RECOUNT: Duration = seconds(6);
/// An estimate of a call's turn that is further off than this is too likely to be wrong.
pub const LONGEST_ESTIMATE: Duration = minutes(10);

// Bearer tokens and logs

/// How long a source of tokens may take. It is well within an attempt's timeout.
pub const TOKEN_TIMEOUT: Duration = seconds(30);
/// A token is renewed this long before its end, or halfway through its life if that is later.
pub const RENEWAL_MARGIN: Duration = minutes(5);
/// How long a token that still works is used after a failure to renew it.
pub const RENEWAL_BACKOFF: Duration = seconds(30);
/// Sources that cache, such as the clouds' CLIs, renew a token a few minutes before its end.
pub const UNKNOWN_TOKEN_LIFE: Duration = minutes(2);
/// No bearer token is kept for longer, whatever its source says.
pub const LONGEST_TOKEN_LIFE: Duration = minutes(24 * 60);
/// The time between two lines about one long wait.
pub const HEARTBEAT: Duration = minutes(3);
