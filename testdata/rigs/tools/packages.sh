debian dnf rpm python3-rpm createrepo-c apt-utils genisoimage bzip2 xz-utils zstd openssl time
