terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

variable "changed" {
  type    = bool
  default = false
}

resource "ionoscloud_k8s_cluster" "bare" {
  count = 1
  name  = "bare-${count.index}"
}

resource "ionoscloud_k8s_cluster" "full" {
  name                  = var.changed ? "full-renamed" : "full"
  k8s_version           = var.changed ? "1.33.4" : "1.32.5"
  public                = false
  location              = "de/fra"
  nat_gateway_ip        = "203.0.113.9"
  node_subnet           = "10.20.0.0/16"
  api_subnet_allow_list = var.changed ? ["192.0.2.0/24", "198.51.100.7/32"] : ["192.0.2.0/24"]

  maintenance_window {
    day_of_the_week = var.changed ? "Sunday" : "Monday"
    time            = "09:00:00Z"
  }

  s3_buckets {
    name = "audit"
  }
}

locals {
  datacenter = "44444444-4444-4444-8444-444444444444"
}

resource "ionoscloud_k8s_node_pool" "web" {
  for_each          = toset(["web"])
  k8s_cluster_id    = ionoscloud_k8s_cluster.full.id
  k8s_version       = ionoscloud_k8s_cluster.full.k8s_version
  name              = each.key
  datacenter_id     = local.datacenter
  availability_zone = "ZONE_1"
  node_count        = var.changed ? 3 : 2
  cores_count       = 2
  ram_size          = 4096
  storage_type      = "SSD"
  storage_size      = 50
  labels            = { tier = "web" }
  annotations       = { "example.com/token" = sensitive("planted-secret") }

  maintenance_window {
    day_of_the_week = "Friday"
    time            = "01:00:00Z"
  }

  lans {
    id   = 1
    dhcp = false
    routes {
      network    = "10.1.0.0/16"
      gateway_ip = "10.0.0.1"
    }
  }
}

resource "ionoscloud_k8s_node_pool" "batch" {
  depends_on        = [ionoscloud_k8s_node_pool.web]
  k8s_cluster_id    = ionoscloud_k8s_cluster.full.id
  k8s_version       = ionoscloud_k8s_cluster.full.k8s_version
  name              = "batch"
  datacenter_id     = local.datacenter
  availability_zone = "AUTO"
  server_type       = "VCPU"
  node_count        = 1
  cores_count       = 4
  ram_size          = 8192
  storage_type      = "HDD"
  storage_size      = 100
  labels            = { tier = "batch" }

  auto_scaling {
    min_node_count = 1
    max_node_count = var.changed ? 5 : 4
  }
}

data "ionoscloud_k8s_cluster" "bare" {
  id = ionoscloud_k8s_cluster.bare[0].id
}
