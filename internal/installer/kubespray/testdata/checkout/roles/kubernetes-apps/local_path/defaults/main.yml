helper_image_repo: busybox
