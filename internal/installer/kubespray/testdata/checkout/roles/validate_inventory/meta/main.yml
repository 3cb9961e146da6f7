dependencies: [kubespray_defaults]
