"""Stocks a Kubespray site from the mocked internet, as its operator did before the gap closed.

mirror.py files FOLDER URL...   write each file to FOLDER/HOST/PATH
mirror.py images IMAGE...       push each image to the site's registry, without its host
mirror.py checksums FILE        put the checksums of the mocked files into Kubespray's table
"""

import json
import re
import sys
from pathlib import Path
from urllib.request import Request, urlopen

from internet import blobs, download, image, release, sha256

REGISTRY = "http://127.0.0.1:5000"

# How the file of each table is named, as far as the mocked internet tells names apart.
FILE_NAMES = {
    "calico_crds_archive": "v0.tar.gz",
    "calicoctl_binary": "calicoctl",
    "ciliumcli_binary": "cilium-linux-.tar.gz",
    "cni_binary": "cni-plugins-.tgz",
    "containerd_archive": "containerd-.tar.gz",
    "crictl": "crictl-.tar.gz",
    "crio_archive": "cri-o..tar.gz",
    "crun": "crun-",
    "etcd_binary": "etcd-.tar.gz",
    "helm_archive": "helm-.tar.gz",
    "kubeadm": "kubeadm",
    "kubectl": "kubectl",
    "kubelet": "kubelet",
    "nerdctl_archive": "nerdctl-.tar.gz",
    "runc": "runc.amd64",
    "skopeo_binary": "skopeo-linux",
    "yq": "yq_linux",
}


def write_files(folder: str, *urls: str) -> None:
    for url in urls:
        path = url.partition("://")[2]
        if data := download(path):
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(data)


def put(path: str, data: bytes, kind: str = "application/octet-stream") -> None:
    urlopen(Request(REGISTRY + path, data, {"Content-Type": kind}, method="PUT")).close()


def push_images(*references: str) -> None:
    for reference in references:
        name, _, tag = reference.partition("/")[2].rpartition(":")
        index = json.loads(blobs[image(name.rpartition("/")[2], tag)])
        manifest = index["manifests"][0]
        parts = json.loads(blobs[manifest["digest"]])
        for blob in parts["config"], *parts["layers"]:
            with urlopen(f"{REGISTRY}/v2/{name}/blobs/uploads/", b"") as upload:
                put(f"{upload.headers['Location']}&digest={blob['digest']}", blobs[blob["digest"]])
        put(f"/v2/{name}/manifests/{tag}", blobs[manifest["digest"]], manifest["mediaType"])


def replace_checksums(path: str) -> None:
    lines, name = Path(path).read_text().splitlines(), None
    for number, line in enumerate(lines):
        if table := re.match(r"(\w+)_checksums:", line):
            name = FILE_NAMES.get(table[1])
        elif name and (row := re.match(r" +([\d.]+): ", line)):
            lines[number] = f"{row[0]}sha256:{sha256(release(name, row[1]) or b'')}"
    Path(path).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    commands = {"files": write_files, "images": push_images, "checksums": replace_checksums}
    commands[sys.argv[1]](*sys.argv[2:])
