cilium_install_extra_flags: ""
