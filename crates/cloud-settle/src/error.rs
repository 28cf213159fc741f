//! The one error type.

mod text;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use cloud_settle_core::{
    Class, CreateEnding, ErrorKind, ErrorSummary, Failure, Report, ResumeToken, TokenError,
    TransportError,
};
use http::{StatusCode, Uri};
use tower::BoxError;
use url::Url;

use crate::transport_error::{causes, proof, scrub};

/// The response extension that holds the error for a refusal that is returned as a response.
#[derive(Clone)]
pub(crate) struct Refusal(pub(crate) Error);

/// Why a call did not settle well.
///
/// Show your own users [`summary`](Self::summary) and [`detail`](Self::detail). `Display` is one
/// line for a log: what was asked, what the cloud last said, how long it was tried, and whether it
/// can be resumed. None of these, nor `Debug`, shows a credential, a query or a token. The transport's own error, if the last request had one, is the `source()`.
///
/// After `.send()`, recover it with `Error::from`: a walk of `source()` skips it.
///
/// ```
/// use cloud_settle::{Class, Error};
///
/// fn advice(error: &Error) -> &'static str {
///     match error.class() {
///         _ if error.resume_token().is_some() => "store the token, and resume with it",
///         _ if error.may_have_taken_effect() => "look at the resource before you write again",
///         Some(Class::Quota) => "ask for more quota",
///         _ => "mend the request",
///     }
/// }
/// ```
#[derive(Clone, derive_more::Display)]
#[display("{}", _0.failure)]
pub struct Error(Arc<Inner>);

struct Inner {
    failure: Box<Failure>,
    token: Result<Option<ResumeToken>, TokenError>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub(crate) fn new(failure: impl Into<Box<Failure>>, source: Option<BoxError>) -> Self {
        Self::with_token(failure.into(), Ok(None), source)
    }

    /// An error with the token that resumes it, or with the reason why a token was refused.
    pub(crate) fn with_token(
        failure: Box<Failure>,
        token: Result<Option<ResumeToken>, TokenError>,
        source: Option<BoxError>,
    ) -> Self {
        Self(Arc::new(Inner {
            failure,
            token,
            source: source.map(Arc::from),
        }))
    }

    /// The same cause, as the error of a larger piece of work. It has no token.
    pub(crate) fn with_failure(&self, failure: Box<Failure>) -> Self {
        Self(Arc::new(Inner {
            failure,
            token: Ok(None),
            source: self.0.source.clone(),
        }))
    }

    /// Whether no further call may follow this one, whatever the cloud has said.
    pub(crate) fn is_final(&self) -> bool {
        !matches!(
            self.kind(),
            ErrorKind::Failed | ErrorKind::Unknown | ErrorKind::Protocol
        )
    }

    pub(crate) fn usage(why: &'static str, source: Option<BoxError>) -> Self {
        Self::new(Failure::new(ErrorKind::Usage, why), source)
    }

    /// Makes an error of this kind and class, to test your own handling of one. It has no status,
    /// code or token.
    pub fn fake(kind: ErrorKind, class: impl Into<Option<Class>>) -> Self {
        let mut failure = Failure::new(kind, "an error that a test made");
        failure.error = class.into().map(ErrorSummary::of_class);
        Self::new(failure, None)
    }

    /// Recovers the error from behind other Tower layers, which box it.
    ///
    /// One of their own becomes [`Unknown`](ErrorKind::Unknown), since it may have cut a write
    /// short.
    pub fn recover(error: BoxError) -> Self {
        let error = match scrub(error).downcast::<Self>() {
            Ok(ours) => return *ours,
            Err(other) => other,
        };
        if let Some(ours) = causes(&*error).find_map(|it| it.downcast_ref::<Self>()) {
            return ours.clone();
        }
        if causes(&*error).find_map(proof) == Some(TransportError::Unsendable) {
            return Self::usage("the request cannot be sent as it is", Some(error));
        }
        let why = "a layer outside this one failed, so what became of the call is not known";
        Self::new(Failure::new(ErrorKind::Unknown, why), Some(error))
    }

    /// One short line for people, such as the title of a diagnostic. Where the cloud said what was
    /// wrong, it has the most exact of the cloud's messages.
    pub fn summary(&self) -> String {
        text::summary(self.failure())
    }

    /// Several lines for people: the cloud's message, its nested errors, field violations and help
    /// links, and then the request, the time spent and the ids to quote to the cloud's support.
    ///
    /// It gives no advice about this library. The call's secrets are masked.
    pub fn detail(&self) -> String {
        text::detail(self.failure())
    }

    /// How the call ended.
    pub fn kind(&self) -> ErrorKind {
        self.0.failure.kind
    }

    /// Whether a write has taken effect, may have, or may yet. If so, resume it or read the
    /// resource before you make the call afresh.
    ///
    /// An operation that the cloud says has failed counts only if it may have left a new resource,
    /// if it ran a script, or if the response to an earlier attempt was lost.
    pub fn may_have_taken_effect(&self) -> bool {
        self.0.failure.may_have_taken_effect
    }

    /// What a `create()` that ended with this error has left, and so what there is to save.
    pub fn create_ending(&self) -> CreateEnding {
        let has_resource = self.resource_url().is_some();
        match (self.kind(), self.may_have_taken_effect()) {
            (ErrorKind::Pending, _) => CreateEnding::Running,
            (ErrorKind::TimedOut | ErrorKind::Cancelled, true) if self.resume_token().is_some() => {
                CreateEnding::Running
            }
            (ErrorKind::Failed, true) if has_resource => CreateEnding::LeftResource,
            (ErrorKind::Failed, false)
                if has_resource && self.class() == Some(Class::AlreadyExists) =>
            {
                CreateEnding::Existed
            }
            // The token that was refused may be that of a create which has made something.
            (ErrorKind::Token, _) | (_, true) => CreateEnding::Unknown,
            (_, false) => CreateEnding::LeftNothing,
        }
    }

    /// The URL of the resource that a `create()` has found, left or is still making, if that is known.
    pub fn resource_url(&self) -> Option<&str> {
        self.report().resource_url()
    }

    /// The resource that a `create()` has found or left, as a read showed it. Nothing in it is masked.
    pub fn resource(&self) -> Option<&[u8]> {
        self.failure().resource.as_deref()
    }

    /// What sort of error the cloud last gave, whatever its code.
    pub fn class(&self) -> Option<Class> {
        self.cloud_error().map(ErrorSummary::class)
    }

    /// The status of the last refusal. An error inside an operation has none, unless the
    /// operation's `Location` answered with it.
    pub fn status(&self) -> Option<StatusCode> {
        self.cloud_error()?.status()
    }

    /// The cloud's codes for its last error, outermost first.
    ///
    /// A [`Pending`](ErrorKind::Pending) call has them only if that error causes its wait.
    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.cloud_error().into_iter().flat_map(ErrorSummary::codes)
    }

    /// Whether `code` is among the [`codes`](Self::codes), without case or underscores.
    pub fn has_code(&self, code: &str) -> bool {
        self.cloud_error().is_some_and(|error| error.has_code(code))
    }

    /// The cloud's messages for its last error, on one line and with the call's secrets masked.
    pub fn message(&self) -> Option<&str> {
        self.cloud_error()?.message()
    }

    /// The body of the refusal or failed operation that ended the call. Nothing in it is masked.
    pub fn body(&self) -> Option<&[u8]> {
        self.cloud_error()?.body()
    }

    /// The name of the rule that matched the last error.
    pub fn rule(&self) -> Option<&str> {
        self.cloud_error()?.rule()
    }

    /// The cloud's last word for the state of the operation or the resource, such as `InProgress`.
    pub fn last_state(&self) -> Option<&str> {
        self.0.failure.last_state.as_deref()
    }

    /// The URL of the operation that the call was following, without its query.
    pub fn operation(&self) -> Option<&str> {
        self.report().operation()
    }

    /// What the call took.
    pub fn report(&self) -> &Report {
        &self.0.failure.report
    }

    /// The way to carry on, if an operation of this call's may be running or the call is
    /// [`Pending`](ErrorKind::Pending). Without it, the same call would do its work again.
    pub fn resume_token(&self) -> Option<&ResumeToken> {
        self.0.token.as_ref().ok()?.as_ref()
    }

    /// The body of the write's own response, if it holds something that no later read shows, such
    /// as a new key. A resume token never holds it, so store it now. Nothing in it is masked.
    pub fn write_response(&self) -> Option<&[u8]> {
        self.0.failure.write_response.as_deref()
    }

    /// When there is something to do next: for a [`Pending`](ErrorKind::Pending) call, or for a
    /// failed one that its slot will try again.
    pub fn come_back_in(&self) -> Option<Duration> {
        let failure = self.failure();
        failure.pending.map(|(_, wait)| wait).or(failure.retry_in)
    }

    /// Changes an error that has not been cloned yet.
    pub(crate) fn change(&mut self, change: impl FnOnce(&mut Failure)) {
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            change(&mut inner.failure);
        }
    }

    pub(crate) fn failure(&self) -> &Failure {
        &self.0.failure
    }

    /// Whether the class is [`NameHeld`](Class::NameHeld), and `restore` applies to the type.
    pub fn can_restore(&self) -> bool {
        self.failure().remedies.is_some_and(|it| it.restore)
    }

    /// Whether the class is [`NameHeld`](Class::NameHeld), and `purge` applies to the type. The
    /// resource may still have purge protection.
    pub fn can_purge(&self) -> bool {
        self.failure().remedies.is_some_and(|it| it.purge)
    }

    /// The locations that a [`List`](crate::List) lacks, if that is why it failed. It has then given
    /// all the items of the others.
    pub fn unreachable_locations(&self) -> impl Iterator<Item = &str> {
        self.0.failure.unreachable.iter().map(String::as_str)
    }

    /// What was wrong with the token, if the kind is [`Token`](ErrorKind::Token).
    pub fn token_error(&self) -> Option<TokenError> {
        self.0.token.as_ref().err().copied()
    }

    fn cloud_error(&self) -> Option<&ErrorSummary> {
        self.0.failure.error.as_ref()
    }
}

/// A request's URI as a URL.
pub(crate) fn absolute_url(uri: &Uri) -> Result<Url, Error> {
    let url = Url::parse(&uri.to_string()).ok().filter(Url::has_host);
    url.ok_or_else(|| Error::usage("the request's URI is not an absolute URL", None))
}

#[doc(hidden)]
impl From<Box<Failure>> for Error {
    fn from(failure: Box<Failure>) -> Self {
        Self::new(failure, None)
    }
}

impl From<TokenError> for Error {
    fn from(error: TokenError) -> Self {
        Self::with_token(Box::new(error.into()), Err(error), None)
    }
}

/// Recovers the error from `.send()`. One from a middleware outside ours is
/// [`Unknown`](ErrorKind::Unknown), since it may have cut a write short.
#[cfg(feature = "reqwest")]
impl From<reqwest_middleware::Error> for Error {
    fn from(error: reqwest_middleware::Error) -> Self {
        Self::recover(error.into())
    }
}

/// The source is left out: it is not ours, and may hold anything.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.kind())
            .field("summary", &format_args!("{self}"))
            .field("report", self.report())
            .finish_non_exhaustive()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
