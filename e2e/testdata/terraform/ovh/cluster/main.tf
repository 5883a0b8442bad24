terraform {
  required_providers {
    ovh = { source = "ovh/ovh" }
  }
}

variable "name" { type = string }
variable "changed" { type = bool }

resource "ovh_cloud_project_kube" "this" {
  name                     = var.changed ? "${var.name}-renamed" : var.name
  region                   = "GRA11"
  version                  = var.changed ? "1.33" : "1.32"
  plan                     = "standard"
  update_policy            = var.changed ? "MINIMAL_DOWNTIME" : "NEVER_UPDATE"
  kube_proxy_mode          = "ipvs"
  private_network_id       = "11111111-1111-4111-8111-111111111111"
  nodes_subnet_id          = "22222222-2222-4222-8222-222222222222"
  load_balancers_subnet_id = "33333333-3333-4333-8333-333333333333"

  private_network_configuration {
    default_vrack_gateway              = "10.0.0.1"
    private_network_routing_as_default = true
  }

  customization_apiserver {
    admissionplugins {
      enabled  = var.changed ? ["AlwaysPullImages", "NodeRestriction"] : ["NodeRestriction"]
      disabled = var.changed ? [] : ["AlwaysPullImages"]
    }
  }

  customization_kube_proxy {
    iptables {
      min_sync_period = "PT0S"
      sync_period     = "PT30S"
    }
    ipvs {
      min_sync_period = "PT1S"
      sync_period     = "PT30S"
      scheduler       = var.changed ? "lc" : "rr"
      tcp_timeout     = "PT10S"
      tcp_fin_timeout = "PT0S"
      udp_timeout     = "PT5S"
    }
  }
}

# Each resource waits for the one before, since the provider does not retry a write to a busy cluster.
resource "ovh_cloud_project_kube_iprestrictions" "this" {
  kube_id = ovh_cloud_project_kube.this.id
  ips     = var.changed ? ["192.0.2.0/24", "198.51.100.7/32"] : ["192.0.2.0/24"]
}

resource "ovh_cloud_project_kube_oidc" "this" {
  depends_on           = [ovh_cloud_project_kube_iprestrictions.this]
  kube_id              = ovh_cloud_project_kube.this.id
  issuer_url           = "https://login.example.com"
  client_id            = var.changed ? "second" : "first"
  oidc_username_claim  = "email"
  oidc_username_prefix = "oidc:"
  oidc_groups_claim    = ["groups"]
  oidc_required_claim  = ["team=platform"]
  oidc_signing_algs    = ["ES256"]
}

resource "ovh_cloud_project_kube_nodepool" "web" {
  depends_on    = [ovh_cloud_project_kube_oidc.this]
  kube_id       = ovh_cloud_project_kube.this.id
  name          = "web"
  flavor_name   = "b3-8"
  desired_nodes = var.changed ? 3 : 2

  template {
    metadata {
      labels      = { tier = "web" }
      annotations = { "example.com/token" = sensitive("planted-secret") }
      finalizers  = []
    }
    spec {
      unschedulable = false
      taints        = [{ key = "dedicated", value = "web", effect = "NoSchedule" }]
    }
  }
}

resource "ovh_cloud_project_kube_nodepool" "batch" {
  depends_on    = [ovh_cloud_project_kube_nodepool.web]
  kube_id       = ovh_cloud_project_kube.this.id
  name          = "batch"
  flavor_name   = "b3-8"
  autoscale     = true
  anti_affinity = true
  desired_nodes = 1
  min_nodes     = 1
  max_nodes     = var.changed ? 5 : 4

  autoscaling_scale_down_utilization_threshold = 0.25

  template {
    metadata {
      labels      = { tier = "batch" }
      annotations = { "example.com/owner" = "data team" }
      finalizers  = []
    }
    spec {
      unschedulable = false
      taints        = [{ key = "batch", value = "true", effect = "PreferNoSchedule" }]
    }
  }
}
