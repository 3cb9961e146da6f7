package sources

import "strings"

// downloadDomains are hosts, with all below them, that serve programs and container images on the internet.
var downloadDomains = []string{
	// Files.
	"github.com", "githubusercontent.com", "helm.sh", "docker.com", "gitee.com", "qingstor.com",

	// Charts.
	"kubesphere.io", "kubesphere.com.cn", "github.io", "bitnami.com",

	// Registries.
	"docker.io", "quay.io", "ghcr.io", "gcr.io", "pkg.dev", "public.ecr.aws", "mcr.microsoft.com", "nvcr.io",

	// Their mirrors in China.
	"daocloud.io", "ghproxy.com", "dockerproxy.com", "azk8s.cn",
}

// PublicHost says that a host, which may have a port, is a well-known one on the internet for packages, files or container images.
func PublicHost(host string) bool {
	location := Location{Host: strings.ToLower(host)}
	return location.Public() || location.within(downloadDomains)
}
