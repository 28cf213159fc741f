//! The rows of a service that has no discovery document: what Google's design guide (AIP) implies.

/// The rows for one depth of nesting. `{}` stands for the parent's path.
const ROWS: &str = "\
type * {}*/* is=created name=whole state=state words=CREATING,ACTIVE,UPDATING,DELETING,FAILED, shows=createTime,etag
GET * {}* list query=*
POST * {}* create gives=operation id=?*,name query=*
GET * {}*/* get query=*
PATCH * {}*/* update gives=operation query=*
PUT * {}*/* update gives=operation query=*
DELETE * {}*/* delete gives=operation query=*
GET * {}*/*:getIamPolicy get-policy query=*
POST * {}*/*:getIamPolicy get-policy query=*
POST * {}*/*:setIamPolicy set-policy query=*
POST * {}*/*:testIamPermissions test-permissions query=*
POST * {}*/*:restart no-change gives=operation query=*
GET * {}*/*:* unmodelled-read query=*
POST * {}*/*:* unmodelled gives=operation query=*
";
const MAX_DEPTH: usize = 8;

pub(super) fn rows() -> String {
    let depths = (0..MAX_DEPTH).map(|depth| ROWS.replace("{}", &"*/*/".repeat(depth)));
    depths.collect()
}
