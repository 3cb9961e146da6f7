debian dnf rpm python3-rpm createrepo-c apt-utils genisoimage xorriso bzip2 xz-utils zstd openssl time
