containerd_registries_mirrors: []
containerd_registry_auth: []
