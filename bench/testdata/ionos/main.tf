terraform {
  required_providers {
    ionoscloud = { source = "ionos-cloud/ionoscloud" }
  }
}

variable "clusters" { type = number }

resource "ionoscloud_k8s_cluster" "this" {
  count = var.clusters
  name  = "c${count.index}"
}
