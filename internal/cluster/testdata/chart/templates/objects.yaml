apiVersion: v1
kind: ServiceAccount
metadata:
  name: argocd-application-controller
---
apiVersion: v1
kind: Secret
metadata:
  name: argocd-secret
  namespace: {{ .Release.Namespace }}
stringData:
  password: chart-password
---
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sample:reader
  namespace: ignored
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: migration
  annotations:
    helm.sh/hook: pre-install
