dependencies: [helm-apps]
