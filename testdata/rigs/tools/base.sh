debian dnf rpm createrepo-c dpkg-dev apt-utils genisoimage xorriso libarchive-tools user-mode-linux busybox-static iproute2 time
