debian curl iproute2 openssl
conda kubernetes-1.34 kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=3.19.0 etcd=3.4.16
conda kubernetes-1.18 kubernetes-server=1.18.8 kubernetes-client=1.18.8 etcd=3.4.16
conda helm-4 kubernetes-helm=4.2.0
