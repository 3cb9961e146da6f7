docker_debian_repo_base_url: https://download.docker.com/linux/debian
docker_insecure_registries: []
