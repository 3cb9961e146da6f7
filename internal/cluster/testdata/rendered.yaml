---
# Source: sample/crds/gadgets.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gadgets.example.org
spec:
  group: example.org
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]

---
# Source: sample/templates/objects.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: argocd-application-controller
---
# Source: sample/templates/objects.yaml
apiVersion: v1
kind: Secret
metadata:
  name: argocd-secret
  namespace: argocd
stringData:
  password: chart-password
---
# Source: sample/templates/objects.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sample:reader
  namespace: ignored
---
# Source: sample/templates/objects.yaml
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: argocd-cm
    data:
      notes: |
        ---
        kind: NotAnObject
---
# Source: sample/templates/objects.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: migration
  annotations:
    helm.sh/hook: pre-install
