//! A row of the table of soft deletion: how a type is retained, restored and purged.

use http::Method;

use crate::http::ResourcePath;

/// The types that are retained in one way.
#[derive(Clone, Debug)]
pub(crate) struct Retention {
    /// How their URLs end, in lower case.
    pub(crate) paths: &'static [&'static str],
    pub(crate) record: RecordPlace,
    pub(crate) look_up: LookUp,
    /// How one is restored, or else why it cannot be.
    pub(crate) restore: Result<Restore, &'static str>,
    /// How one is purged, or else why it cannot be.
    pub(crate) purge: Result<RecordRequest, &'static str>,
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for the reader"))]
    pub(crate) evidence: &'static str,
}

/// Where the cloud shows that it retains a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordPlace {
    /// At the resource's own URL, with a marker.
    Marked,
    /// At the resource's own URL, to a read that has `softDeleted=true` and this parameter.
    Versioned(&'static str),
    /// Under its name, in this collection beside its own.
    Beside(&'static str),
    /// In this collection of the subscription, which has to be listed: the record's own URL holds a
    /// location, and the resource's does not.
    Listed(&'static str, NamedBy),
    /// In this collection of a location, which the caller has to name.
    InLocation(&'static str, NamedBy),
    /// Nowhere.
    Hidden,
    /// Nowhere, and a live one cannot be read either.
    Unreadable,
}

/// When a delete looks for the record. That is worth a request only if the name stays taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LookUp {
    Never,
    Always,
    /// After a 404. Any other response to the delete is the record itself.
    IfAbsent,
}

/// How a listed record names its resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NamedBy {
    /// By the resource's id, in this field.
    Field(&'static str),
    /// By the resource group and the name in its own id.
    Group,
    /// By the resource group and the name in these two fields.
    Parts(&'static str, &'static str),
}

#[derive(Clone, Debug)]
pub(crate) enum Restore {
    Action(RecordRequest),
    /// An action whose body has the id of the resource group in this field.
    ActionInGroup(RecordRequest, &'static str),
    Put(Put),
}

/// A PUT to the resource's own URL that restores it.
#[derive(Clone, Debug)]
pub(crate) struct Put {
    /// JSON that makes it a restore.
    pub(crate) flags: &'static str,
    /// JSON for the fields that are required, unless the caller or the record has them.
    pub(crate) defaults: &'static str,
    /// The fields that are taken from the record.
    pub(crate) copied: &'static [&'static str],
    /// A required field for the subscription's tenant.
    pub(crate) tenant: Option<&'static str>,
    /// A header for the record's id.
    pub(crate) id_header: Option<&'static str>,
}

/// A request to the record's URL with this added: an end of its path, or a query.
#[derive(Clone, Debug)]
pub(crate) struct RecordRequest(pub(crate) Method, pub(crate) &'static str);

impl Retention {
    /// A type that stays readable with a marker, and that no request restores or purges. Other rows
    /// say how they differ from this.
    pub(crate) const MARKED: Self = Self {
        paths: &[],
        record: RecordPlace::Marked,
        look_up: LookUp::Never,
        restore: Err("this type cannot be restored: no request for that is known"),
        purge: Err("this type cannot be purged: it goes when its retention period ends"),
        evidence: "",
    };

    /// The first of `rows` that covers the resource at `path`.
    pub(crate) fn find(rows: &[Self], path: ResourcePath<'_>) -> Option<Self> {
        let mut rows = rows.iter();
        (rows.find(|row| row.paths.iter().any(|it| path.ends_with(it)))).cloned()
    }
}
