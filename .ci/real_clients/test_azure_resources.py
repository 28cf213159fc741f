"""azure-mgmt-resource."""

import pytest
from azure.core.exceptions import HttpResponseError, ResourceNotFoundError
from azure.mgmt.resource.resources import ResourceManagementClient, models

from azure_clients import GROUP, LOCATION, arguments
from mock_cloud import MockCloud

APPS = f"{GROUP}/providers/Microsoft.App/containerApps"
VERSION = "2024-04-01"


@pytest.fixture
def client(cloud: MockCloud) -> ResourceManagementClient:
    return ResourceManagementClient(**arguments(cloud))


def test_groups(client: ResourceManagementClient, cloud: MockCloud) -> None:
    groups = client.resource_groups
    assert not groups.check_existence("g")
    for name in "ghi":
        groups.create_or_update(name, models.ResourceGroup(location=LOCATION, tags={"a": "1"}))
    assert groups.check_existence("g")
    assert groups.update("g", models.ResourceGroupPatchable(tags={"b": "2"})).tags == {"b": "2"}
    pages = [[group.name for group in page] for page in groups.list().by_page()]
    assert pages == [["g", "h"], ["i"]]

    groups.begin_delete("g").result()
    assert cloud.state(GROUP) == "absent"
    with pytest.raises(ResourceNotFoundError, match="ResourceGroupNotFound"):
        groups.begin_delete("g")


def test_generic_resources(client: ResourceManagementClient, cloud: MockCloud) -> None:
    resources, site = client.resources, models.GenericResource(location=LOCATION)
    cloud.seed(GROUP)
    creates = [
        resources.begin_create_or_update_by_id(f"{APPS}/{name}", site, api_version=VERSION)
        for name in "abc"
    ]
    assert [create.result().name for create in creates] == ["a", "b", "c"]
    cloud.seed(f"{GROUP}/providers/Microsoft.Web/serverFarms/plan")
    assert len(list(resources.list_by_resource_group("g"))) == 4
    only_sites = resources.list(filter="resourceType eq 'Microsoft.App/containerApps'")
    assert [resource.name for resource in only_sites] == ["a", "b", "c"]

    cloud.fail_next_operation(409, "ScopeLocked", "The scope is locked.")
    failing = resources.begin_delete_by_id(f"{APPS}/a", api_version=VERSION)
    with pytest.raises(HttpResponseError, match="ScopeLocked"):
        failing.result()
    resources.begin_delete_by_id(f"{APPS}/a", api_version=VERSION).result()
    assert not resources.check_existence_by_id(f"{APPS}/a", api_version=VERSION)


def test_providers(client: ResourceManagementClient) -> None:
    assert client.providers.register("Microsoft.Web").namespace == "Microsoft.Web"
    assert client.providers.get("Microsoft.Web").registration_state == "Registered"


def test_unmodelled_request_is_named(client: ResourceManagementClient) -> None:
    with pytest.raises(HttpResponseError, match=r"no fake understands POST .*/unregister"):
        client.providers.unregister("Microsoft.Web", retry_total=0)
