debian dnf dnf-plugins-core rpm createrepo-c genisoimage apt-utils dpkg-dev gnupg libarchive-tools busybox-static time skopeo jq docker-registry
