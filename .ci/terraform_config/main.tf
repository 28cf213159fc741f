# Google's own provider, pointed at the test kit. `.ci/terraform` applies and destroys this.

terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
  }
}

variable "kit" {
  description = "The URL that cloud-settle-mock prints."
  type        = string
}

provider "google" {
  project      = "demo-project"
  region       = "us-central1"
  access_token = "unused"

  poll_interval = "1s"

  artifact_registry_custom_endpoint = "${var.kit}/artifactregistry.googleapis.com/v1/"
  big_query_custom_endpoint         = "${var.kit}/bigquery/v2/"
  compute_custom_endpoint           = "${var.kit}/compute/v1/"
  container_custom_endpoint         = "${var.kit}/container.googleapis.com/v1/"
  dns_custom_endpoint               = "${var.kit}/dns/v1/"
  iam_beta_custom_endpoint          = "${var.kit}/iam.googleapis.com/v1/"
  iam_custom_endpoint               = "${var.kit}/iam.googleapis.com/v1/"
  kms_custom_endpoint               = "${var.kit}/cloudkms.googleapis.com/v1/"
  pubsub_custom_endpoint            = "${var.kit}/pubsub.googleapis.com/v1/"
  redis_custom_endpoint             = "${var.kit}/redis.googleapis.com/v1/"
  resource_manager_custom_endpoint  = "${var.kit}/cloudresourcemanager.googleapis.com/v1/"
  secret_manager_custom_endpoint    = "${var.kit}/secretmanager.googleapis.com/v1/"
  storage_custom_endpoint           = "${var.kit}/storage/v1/"
  tags_custom_endpoint              = "${var.kit}/cloudresourcemanager.googleapis.com/v3/"
}

resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name          = "nodes"
  network       = google_compute_network.main.id
  ip_cidr_range = "10.0.0.0/24"
}

resource "google_compute_firewall" "ssh" {
  name          = "ssh"
  network       = google_compute_network.main.id
  source_ranges = ["10.0.0.0/8"]
  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  network                  = google_compute_network.main.id
  subnetwork               = google_compute_subnetwork.nodes.id
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "pools" {
  for_each           = toset(["blue", "green"])
  name               = each.key
  cluster            = google_container_cluster.main.id
  initial_node_count = 1
}

resource "google_redis_instance" "cache" {
  name           = "cache"
  memory_size_gb = 1
}

resource "google_artifact_registry_repository" "images" {
  repository_id = "images"
  format        = "DOCKER"
}

resource "google_kms_key_ring" "main" {
  name     = "main"
  location = "us-central1"
}

resource "google_kms_crypto_key" "disks" {
  name     = "disks"
  key_ring = google_kms_key_ring.main.id
}

resource "google_storage_bucket" "assets" {
  name     = "demo-assets"
  location = "US"
}

resource "google_pubsub_topic" "events" {
  name = "events"
}

resource "google_secret_manager_secret" "password" {
  secret_id = "password"
  replication {
    auto {}
  }
}

resource "google_secret_manager_secret_version" "password" {
  secret      = google_secret_manager_secret.password.id
  secret_data = "made-up"
}

resource "google_dns_managed_zone" "main" {
  name     = "main"
  dns_name = "example.test."
}

resource "google_dns_record_set" "www" {
  managed_zone = google_dns_managed_zone.main.name
  name         = "www.example.test."
  type         = "A"
  ttl          = 300
  rrdatas      = ["192.0.2.1"]
}

resource "google_bigquery_dataset" "logs" {
  dataset_id = "logs"
}

resource "google_bigquery_table" "requests" {
  dataset_id          = google_bigquery_dataset.logs.dataset_id
  table_id            = "requests"
  deletion_protection = false
}

resource "google_tags_tag_key" "environment" {
  parent     = "projects/demo-project"
  short_name = "environment"
}

resource "google_tags_tag_value" "test" {
  parent     = google_tags_tag_key.environment.id
  short_name = "test"
}

resource "google_service_account" "deployer" {
  account_id = "deployer"
}

resource "google_pubsub_topic_iam_member" "publisher" {
  topic  = google_pubsub_topic.events.id
  role   = "roles/pubsub.publisher"
  member = google_service_account.deployer.member
}
