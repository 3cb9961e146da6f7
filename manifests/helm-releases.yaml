# Helm releases that an installer adds to a cluster. `gapready cluster` looks for objects that stand in their way.
schema: 1
releases:
  # From users' logs of KubeSphere 3.4.1, and from the chart argo-cd 4.4.0 rendered with its default values.
  # Listed are the objects whose names do not carry the release's, which another Argo CD therefore shares.
  - name: devops
    namespace: argocd
    component: DevOps
    # From the source of ks-installer 3.3.0 to 3.4.1, roles/ks-devops/tasks/main.yaml.
    skipped_by:
      api_version: installer.kubesphere.io/v1alpha1
      kind: ClusterConfiguration
      namespace: kubesphere-system
      name: ks-installer
      field: spec.devops.argocd.installation
      value: custom
      namespace_field: spec.devops.argocd.namespace
    objects:
      - api_version: v1
        kind: ServiceAccount
        names:
          - argocd-application-controller
          - argocd-dex-server
          - argocd-notifications-bot
          - argocd-notifications-controller
          - argocd-server
      - api_version: v1
        kind: Secret
        names: [argocd-secret]
      - api_version: v1
        kind: ConfigMap
        names: [argocd-cm, argocd-gpg-keys-cm, argocd-rbac-cm, argocd-ssh-known-hosts-cm, argocd-tls-certs-cm]
