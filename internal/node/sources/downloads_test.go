package sources

import "testing"

func TestPublicHost(t *testing.T) {
	for _, host := range []string{"dl.k8s.io", "GitHub.com:443", "files.m.daocloud.io", "registry.cn-beijing.aliyuncs.com", "mirrors.aliyun.com"} {
		if !PublicHost(host) {
			t.Errorf("%s is on the internet", host)
		}
	}
	for _, host := range []string{"10.0.0.5:5000", "dockerhub.kubekey.local", "registry-vpc.cn-beijing.aliyuncs.com", "mygithub.com", "quay.io.corp"} {
		if PublicHost(host) {
			t.Errorf("%s may be internal", host)
		}
	}
}
