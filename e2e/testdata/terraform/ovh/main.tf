terraform {
  required_providers {
    ovh = { source = "ovh/ovh" }
  }
}

variable "changed" {
  type    = bool
  default = false
}

module "team" {
  source   = "./cluster"
  for_each = toset(["full"])
  name     = each.key
  changed  = var.changed
}

resource "ovh_cloud_project_kube" "bare" {
  count  = 1
  name   = "bare ${count.index}"
  region = "GRA11"

  customization {
    apiserver {
      admissionplugins {
        enabled  = ["NodeRestriction"]
        disabled = ["AlwaysPullImages"]
      }
    }
  }
}

data "ovh_cloud_project_kube" "bare" {
  service_name = ovh_cloud_project_kube.bare[0].service_name
  kube_id      = ovh_cloud_project_kube.bare[0].id
}
