# The smallest role for `gapready cluster`. --manifest also needs `get` on each object in the manifest.
# gapready asks only for metadata, but RBAC cannot grant that alone, so the role names its one Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gapready
rules:
  - {verbs: [list], apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]}
  - {verbs: [list], apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions]}
  - {verbs: [list], apiGroups: [apiregistration.k8s.io], resources: [apiservices]}
  - {verbs: [list], apiGroups: [""], resources: [namespaces]}
  # What stands behind a webhook.
  - {verbs: [get], apiGroups: [""], resources: [services, endpoints]}
  - {verbs: [list], apiGroups: [discovery.k8s.io], resources: [endpointslices]}
  - {verbs: [list], apiGroups: [""], resources: [pods]}
  - {verbs: [list], apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets]}
  # The objects of the known releases.
  - {verbs: [get], apiGroups: [""], resources: [serviceaccounts, configmaps]}
  - {verbs: [get], apiGroups: [""], resources: [secrets], resourceNames: [argocd-secret]}
---
# Adds Helm releases and admission policies. Helm keeps its records in Secrets, so this role can read every Secret.
# gapready reads the data of only one: the installed revision of --helm-release. A policy's parameter also needs `list` on its kind.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gapready-wider
rules:
  - {verbs: [list, get], apiGroups: [""], resources: [secrets]}
  - verbs: [list]
    apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings, mutatingadmissionpolicies, mutatingadmissionpolicybindings]
  - {verbs: [get], apiGroups: [installer.kubesphere.io], resources: [clusterconfigurations], resourceNames: [ks-installer]}
---
# For --remove, and for undoing it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gapready-remove
rules:
  - {verbs: [get, delete, create], apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]}
  - {verbs: [get], apiGroups: [""], resources: [namespaces], resourceNames: [kube-system]}
