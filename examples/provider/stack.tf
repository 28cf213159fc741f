# A small stack on each cloud. The subnets are written side by side, and so are the node pools,
# although each cloud allows only one such write at a time.

terraform {
  required_providers {
    settle = { source = "example.com/cloud-settle/settle" }
  }
}

variable "subscription" { type = string }
variable "project" { type = string }

resource "settle_azure_resource" "group" {
  type   = "Microsoft.Resources/resourceGroups@2024-03-01"
  parent = "/subscriptions/${var.subscription}"
  name   = "settle-demo"
  body   = jsonencode({ location = "westeurope" })
}

resource "settle_azure_resource" "network" {
  type   = "Microsoft.Network/virtualNetworks@2024-05-01"
  parent = settle_azure_resource.group.id
  name   = "main"
  body = jsonencode({
    location   = "westeurope"
    properties = { addressSpace = { addressPrefixes = ["10.0.0.0/16"] } }
  })
}

resource "settle_azure_resource" "subnets" {
  count  = 3
  type   = "Microsoft.Network/virtualNetworks/subnets@2024-05-01"
  parent = settle_azure_resource.network.id
  name   = "subnet-${count.index}"
  body   = jsonencode({ properties = { addressPrefix = "10.0.${count.index}.0/24" } })
}

resource "settle_azure_resource" "nic" {
  type   = "Microsoft.Network/networkInterfaces@2024-05-01"
  parent = settle_azure_resource.group.id
  name   = "main"
  body = jsonencode({
    location = "westeurope"
    properties = {
      ipConfigurations = [{ name = "primary", properties = { subnet = { id = settle_azure_resource.subnets[0].id } } }]
    }
  })
}

resource "settle_google_resource" "network" {
  type   = "compute/networks@compute/v1"
  parent = "projects/${var.project}/global"
  name   = "settle-demo"
  body   = jsonencode({ autoCreateSubnetworks = false })
}

resource "settle_google_resource" "subnets" {
  count  = 2
  type   = "compute/subnetworks@compute/v1"
  parent = "projects/${var.project}/regions/us-central1"
  name   = "settle-demo-${count.index}"
  body   = jsonencode({ network = settle_google_resource.network.id, ipCidrRange = "10.1.${count.index}.0/24" })
}

resource "settle_google_resource" "cluster" {
  type       = "container/clusters@v1"
  parent     = "projects/${var.project}/locations/us-central1-a"
  name       = "settle-demo"
  body_field = "cluster"
  body = jsonencode({
    network          = settle_google_resource.network.name
    subnetwork       = settle_google_resource.subnets[0].name
    initialNodeCount = 1
  })
}

resource "settle_google_resource" "pools" {
  count      = 3
  type       = "container/nodePools@v1"
  parent     = settle_google_resource.cluster.id
  name       = "pool-${count.index}"
  body_field = "nodePool"
  body       = jsonencode({ initialNodeCount = 1 })
}
