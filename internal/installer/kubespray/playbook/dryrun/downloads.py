"""Evaluates Kubespray's table of downloads, and the settings that say where and how it downloads."""
from __future__ import annotations

import glob
import os
import re
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .scope import UNKNOWN, Scope
from .walk import load_file

SWITCHES = """download_run_once download_localhost download_force_cache download_container download_validate_certs skip_downloads
    containerd_use_config_path kube_vip_enabled"""
SETTINGS = """image_arch container_manager image_pull_command image_pull_command_on_localhost download_cache_dir download_delegate http_proxy https_proxy
    containerd_registries containerd_insecure_registries containerd_registries_mirrors containerd_registry_auth
    crio_registries crio_insecure_registries crio_registry_auth docker_insecure_registries docker_registry_mirrors
    kube_version kube_apiserver_port kube_network_plugin kube_proxy_mode kube_proxy_remove kube_service_addresses etcd_data_dir
    containerd_storage_dir docker_daemon_graph loadbalancer_apiserver bin_dir resolvconf_mode dns_mode
    etcd_heartbeat_interval etcd_election_timeout supplementary_addresses_in_ssl_keys
    kube_feature_gates kube_apiserver_feature_gates kube_controller_feature_gates kube_scheduler_feature_gates kubelet_feature_gates
    kube_kubeadm_apiserver_extra_args kube_kubeadm_controller_extra_args kube_kubeadm_scheduler_extra_args
    kube_apiserver_enable_admission_plugins kube_apiserver_disable_admission_plugins"""
KUBEADM_IMAGES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy")


def upstream(scope: Scope, *defaults: dict[str, Any]) -> Scope:
    """Returns a scope in which every address is the checkout's own default again."""
    return scope.plus({name: value for values in defaults for name, value in values.items() if name.endswith(("_url", "_repo"))})


def origin(scope: Scope, text: Any) -> str:
    """Returns the variable that gives an address its host, which is the one for the user to set."""
    name = ""
    for _ in range(10):
        start = re.match(r"\s*\{\{\s*(\w+)\s*\}\}", str(text))
        if not start or start[1] not in scope.variables:
            break
        name, text = start[1], scope.variables[start[1]]
    return name


def settings(scope: Scope, checkout: str) -> dict[str, Any]:
    """Returns the settings that this release reads. An inventory often keeps those of an older one."""
    values = {name: boolean(scope.get(name, name in ("download_container", "download_validate_certs")), strict=False) for name in SWITCHES.split()}
    role = os.path.join(checkout, "roles/container-engine", {"crio": "cri-o"}.get(scope.get("container_manager"), scope.get("container_manager", "")))
    for path in glob.glob(glob.escape(role) + "/defaults/main.y*ml"):
        scope = Scope(scope.loader, {**(load_file(scope.loader, path) or {}), **scope.variables})
    paths = [path for folder in ("tasks", "templates") for path in glob.glob(glob.escape(role) + f"/{folder}/*.*") if os.path.isfile(path)]
    is_containerd_1 = str(scope.get("containerd_version")).startswith("1.")
    used = "".join(read(path) for path in paths if is_containerd_1 or "config-v1" not in path)
    for name in SETTINGS.split():
        if "_registr" not in name or re.search(rf"\b{name}\b", used):
            values[name] = scope.get(name)
    if os.path.isdir(os.path.join(checkout, "roles/kubernetes/kubeadm_common")):  # before that role, all were ignored
        values["kubeadm_ignore_preflight_errors"] = scope.get("kubeadm_ignore_preflight_errors", [])
    values["override_system_hostname"] = boolean(scope.get("override_system_hostname", True), strict=False)
    # Unless the inventory gives the whole list, Kubespray adds to the hosts' own names and addresses.
    has_own_list = scope.variables.get("no_proxy", UNKNOWN) is not UNKNOWN
    values["no_proxy"] = scope.get("no_proxy" if has_own_list else "additional_no_proxy")
    values["login_for_push"] = scope.get("containerd_registry_auth")
    return values


def read(path: str) -> str:
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def downloads(scope: Scope, defaults: dict[str, Any], asked: list[str], checkout: str) -> list[dict[str, Any]]:
    """Returns what the host downloads. asked are the entries that other roles take as files, whatever their groups."""
    table = scope.render("{{ downloads }}")  # as in the install, one bad entry fails them all
    groups = set(scope.get("group_names"))
    is_delegate = boolean(scope.get("download_run_once", False), strict=False) and scope.get("download_delegate") == scope.get("inventory_hostname")
    public = upstream(scope, defaults)
    found = []
    for name, entry in table.items():
        original = defaults.get("downloads", {}).get(name, {})
        is_image = boolean(entry.get("container", False), strict=False)
        is_wanted = boolean(entry.get("enabled", False), strict=False) and bool(is_delegate or groups & set(entry.get("groups", [])))
        if is_wanted and is_image:
            version = "@sha256:%s" % entry["sha256"] if entry.get("sha256") else ":%s" % entry.get("tag")
            source = public.value(original["repo"]) + version if "repo" in original else ""
            found.append({"name": name, "image": entry["repo"] + version, "source": source, "variable": origin(scope, original.get("repo"))})
        if is_wanted and not is_image or name in asked:
            checksum = entry.get("checksum") or entry.get("sha256") and "sha256:%s" % entry["sha256"]
            file = {key: str(entry.get(key) or "") for key in ("url", "dest", "version", "username", "password")}
            file.update(source=public.value(original.get("url", "")), variable=origin(scope, original.get("url")))
            found.append({**file, "name": name, "checksum": checksum or "", "asked": name in asked})
    if "k8s_cluster" in groups:
        for image, source in zip(kubeadm(scope, checkout), kubeadm(public, checkout)):
            variable = origin(scope, "{{ etcd_image_repo }}" if "/etcd:" in image else "{{ kube_image_repo }}")
            found.append({"name": "kubeadm", "image": image, "source": source, "variable": variable})
    return found


def kubeadm(scope: Scope, checkout: str) -> list[str]:
    """Returns the images that kubeadm lists for the config that Kubespray gives it, but for those in the table."""
    template = read(os.path.join(checkout, "roles/download/templates/kubeadm-images.yaml.j2"))
    config = scope.plus({"etcd_access_addresses": "https://etcd:2379"}).render(template)
    repository, version = (re.search(rf"^{key}: *\"?([^\s\"]+)", config, re.M)[1] for key in ("imageRepository", "kubernetesVersion"))
    images = [f"{repository}/{name}:{version}" for name in KUBEADM_IMAGES]
    if etcd := re.search(r'local:\s+imageRepository: "(.*)"\s+imageTag: "(.*)"', config):
        images.append(f"{etcd[1]}/etcd:{etcd[2]}")
    return images
