terraform {
  required_providers {
    ovh = { source = "ovh/ovh" }
  }
}

variable "clusters" { type = number }

resource "ovh_cloud_project_kube" "this" {
  count   = var.clusters
  name    = "c${count.index}"
  region  = "GRA11"
  version = "1.32"
}
