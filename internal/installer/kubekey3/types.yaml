# The type of each setting of a Cluster, from cmd/kk/apis/kubekey/v1alpha2 at v3.1.12.
# A list shows one item, and "*" stands for any key. kk ignores a key that it does not know.
hosts:
  - {name: text, address: text, internalAddress: text, port: number, user: text, password: text, privateKey: text,
    privateKeyPath: text, arch: text, timeout: number, labels: &labels {"*": text}}
roleGroups: {"*": [text]}
controlPlaneEndpoint: {internalLoadbalancer: text, domain: text, externalDNS: bool, address: text, port: number, kubevip: {mode: text}}
system:
  ntpServers: [text]
  timezone: text
  rpms: [text]
  debs: [text]
  preInstall: &scripts [{name: text, bash: text, role: text, materials: [text]}]
  postClusterInstall: *scripts
  postInstall: *scripts
  skipConfigureOS: bool
etcd: {type: text, external: {endpoints: [text], caFile: text, certFile: text, keyFile: text}, port: number, peerPort: number,
  extraArgs: [text], backupDir: text, backupPeriod: number, keepBackupNumber: number, backupScript: text, dataDir: text,
  heartbeatInterval: number, electionTimeout: number, snapshotCount: number, autoCompactionRetention: number, metrics: text,
  quotaBackendBytes: number, maxRequestBytes: number, maxSnapshots: number, maxWals: number, logLevel: text}
dns:
  dnsEtcHosts: text
  nodeEtcHosts: text
  coredns:
    additionalConfigs: text
    externalZones: &zones [{zones: [text], nameservers: [text], cache: number, rewrite: [text]}]
    rewriteBlock: text
    upstreamDNSServers: [text]
  nodelocaldns: {externalZones: *zones}
kubernetes: {type: text, version: text, clusterName: text, dnsDomain: text, disableKubeProxy: bool, masqueradeAll: bool,
  maxPods: number, podPidsLimit: number, nodeCidrMaskSize: number, nodeCidrMaskSizeIPv6: number, apiserverCertExtraSans: [text],
  proxyMode: text, autoRenewCerts: bool, nodelocaldns: bool, containerManager: text, containerRuntimeEndpoint: text,
  nodeFeatureDiscovery: &switch {enabled: bool}, kata: *switch, audit: *switch, apiserverArgs: [text], controllerManagerArgs: [text],
  schedulerArgs: [text], kubeletArgs: [text], kubeProxyArgs: [text], featureGates: {"*": bool}, nvidiaRuntime: bool}
network:
  plugin: text
  kubePodsCIDR: text
  kubeServiceCIDR: text
  multusCNI: *switch
  calico: {ipipMode: text, ipAutoDetectionMethod: text, vxlanMode: text, vethMTU: number, ipv4NatOutgoing: bool, ipv6NatOutgoing: bool,
    defaultIPPOOL: bool, typha: {replicas: number, nodeSelector: *labels, enabled: bool}, controller: {replicas: number, nodeSelector: *labels}}
  flannel: {backendMode: text, directRouting: bool}
  kubeovn:
    enableSSL: bool
    joinCIDR: text
    label: text
    tunnelType: text
    svcYamlIpfamilypolicy: text
    dpdk: {dpdkMode: bool, dpdkTunnelIface: text, dpdkVersion: text}
    ovs-ovn: {hwOffload: bool}
    kube-ovn-controller: {podGateway: text, checkGateway: bool, logicalGateway: bool, excludeIps: text, networkType: text,
      vlanInterfaceName: text, vlanID: text, podNicType: text, enableLB: bool, enableNP: bool, enableEipSnat: bool, enableExternalVPC: bool}
    kube-ovn-cni: {enableMirror: bool, iface: text, CNIConfigPriority: text, modules: text, RPMs: text}
    kube-ovn-pinger: {pingerExternalAddress: text, pingerExternalDomain: text}
  hybridnet:
    defaultNetworkType: text
    enableNetworkPolicy: bool
    init: bool
    preferVxlanInterfaces: text
    preferVlanInterfaces: text
    preferBGPInterfaces: text
    networks:
      - {name: text, netID: number, type: text, mode: text, nodeSelector: *labels,
        subnets: [{name: text, netID: number, cidr: text, gateway: text, start: text, end: text, reservedIPs: [text], excludeIPs: [text]}]}
storage: {openebs: {basePath: text}}
registry: {type: text, registryMirrors: [text], insecureRegistries: [text], privateRegistry: text, containerdDataDir: text,
  dockerDataDir: text, registryDataDir: text, namespaceOverride: text, bridgeIP: text, namespaceRewrite: {policy: text, src: [text], dest: text},
  remoteMirrors: {"*": {endpoint: text}}, auths: {"*": {username: text, password: text, skipTLSVerify: bool, plainHTTP: bool, certsPath: text}}}
addons:
  - name: text
    namespace: text
    preInstall: *scripts
    postInstall: *scripts
    retries: number
    delay: number
    sources:
      chart: {name: text, repo: text, path: text, version: text, valuesFile: text, values: [text], wait: bool}
      yaml: {path: [text], values: {}}
kubesphere: {enabled: bool, version: text, configurations: text}
