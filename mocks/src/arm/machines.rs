//! Virtual machines: their power state, and what their deletion blocks.

use serde_json::{Value, json};

use super::id::Id;
use super::references;
use crate::error::CloudError;
use crate::store::{Operation, Power, Reference, Resource, State, View};

pub(super) const MACHINE: &str = "Microsoft.Compute/virtualMachines";
const NIC: &str = "Microsoft.Network/networkInterfaces";

/// The power state that an action leaves a machine in, if `id` is such an action.
pub(super) fn power_after(id: &Id) -> Option<Power> {
    match &*id.tail().filter(|_| id.is(MACHINE))?.to_lowercase() {
        "start" | "restart" | "redeploy" => Some(Power::Running),
        "poweroff" => Some(Power::Stopped),
        "deallocate" => Some(Power::Deallocated),
        _ => None,
    }
}

pub(super) fn instance_view(machine: &Resource) -> Value {
    let provisioning = match machine.state {
        State::Creating => "creating",
        State::Updating => "updating",
        State::Deleting => "deleting",
        _ if machine.failure.is_some() => "failed",
        _ => "succeeded",
    };
    let power = match machine.power {
        Power::Running if machine.state == State::Creating => "starting",
        Power::Running => "running",
        Power::Stopped => "stopped",
        Power::Deallocated => "deallocated",
    };
    json!({"statuses": [
        {"code": format!("ProvisioningState/{provisioning}"), "level": "Info"},
        {"code": format!("PowerState/{power}"), "level": "Info", "displayStatus": format!("VM {power}")},
    ]})
}

/// The machine that `id` is attached to, if it is a NIC.
fn attached_to<'a>(id: &Id, view: View<'a>) -> Option<(&'a Resource, &'a Reference)> {
    let mut users = id.is(NIC).then(|| view.users_of(&id.key()))?;
    users.find(|(user, _)| Id::parse(&user.name).is_ok_and(|user| user.is(MACHINE)))
}

pub(super) fn check_nic_is_free(id: &Id, view: View<'_>) -> Result<(), CloudError> {
    let Some((machine, reference)) = attached_to(id, view) else {
        return Ok(());
    };
    Err(references::in_use(id, machine, reference))
}

/// The error that a NIC's update ends with while its machine is being deleted.
///
/// The network provider accepts the update, and only then asks Compute, which refuses.
pub(super) fn nic_update_failure(id: &Id, view: View<'_>) -> Option<CloudError> {
    let (machine, _) = attached_to(id, view).filter(|(it, _)| it.state == State::Deleting)?;
    Some(marked_for_deletion("startTenantUpdate", machine))
}

/// Refuses a write to a machine that is being deleted, or to a child of it.
pub(super) fn check_not_deleting(
    id: &Id,
    is_delete: bool,
    view: View<'_>,
) -> Result<(), CloudError> {
    let top = id.top();
    let deleting = view
        .get(&top.key())
        .filter(|it| top.is(MACHINE) && it.state == State::Deleting);
    match (deleting, id.is(MACHINE)) {
        (None, _) => Ok(()),
        (Some(_), true) if is_delete => Ok(()),
        (Some(machine), true) => Err(marked_for_deletion(
            id.tail().unwrap_or("Update VM"),
            machine,
        )),
        (Some(machine), false) => Err(marked_for_deletion("VMExtensionOperation", machine)),
    }
}

fn marked_for_deletion(operation: &str, machine: &Resource) -> CloudError {
    let name = machine.short_name();
    let message = format!(
        "Operation '{operation}' is not allowed on VM '{name}' since the VM is marked for deletion. \
         You can only retry the Delete operation (or wait for an ongoing one to complete)."
    );
    CloudError::new(409, "OperationNotAllowed", message).naming(&[name])
}

/// The result of a `runCommand`. The fake runs nothing, so there is no output.
pub(super) fn command_output(operation: &Operation) -> Option<Value> {
    let status = json!({"code": "ProvisioningState/succeeded", "level": "Info", "message": ""});
    (operation.plan.label == "runcommand").then(|| json!({"value": [status]}))
}
