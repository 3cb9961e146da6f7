package sources

// publicDomains are hosts, with all below them, that serve packages on the internet. A university is named by
// its mirror alone: its other hosts may well be the inside of an offline network.
var publicDomains = []string{
	// Distributions.
	"centos.org", "redhat.com", "fedoraproject.org", "fedorainfracloud.org", "rockylinux.org", "almalinux.org",
	"yum.oracle.com", "public-yum.oracle.com", "scientificlinux.org", "amazonlinux.com", "opensuse.org",
	"debian.org", "ubuntu.com", "canonical.com", "launchpad.net", "launchpadcontent.net",
	"openeuler.org", "openeuler.openatom.cn", "openanolis.cn", "openanolis.org", "opencloudos.tech", "opencloudos.org",
	"kylinos.cn", "cs2c.com.cn", "ubuntukylin.com", "openkylin.top", "chinauos.com", "uniontech.com", "deepin.com",

	// Mirrors in China.
	"mirrors.aliyun.com", "mirrors.163.com", "mirrors.cn99.com", "mirrors.sohu.com", "mirrors.tencent.com",
	"mirrors.cloud.tencent.com", "mirrors.tlinux.tencent.com", "repo.huaweicloud.com", "mirrors.huaweicloud.com",
	"mirrors.volces.com", "mirrors.ctyun.cn", "mirror.azure.cn", "mirrors.yun-idc.com", "mirror.iscas.ac.cn",
	"tuna.tsinghua.edu.cn", "mirrors.ustc.edu.cn", "mirrors.bfsu.edu.cn", "mirrors.cernet.edu.cn", "mirrors.pku.edu.cn",
	"mirror.sjtu.edu.cn", "mirrors.sjtug.sjtu.edu.cn", "ftp.sjtu.edu.cn", "mirrors.zju.edu.cn", "mirror.nju.edu.cn",
	"mirrors.nju.edu.cn", "mirrors.hit.edu.cn", "mirrors.hust.edu.cn", "mirror.lzu.edu.cn", "mirrors.cqu.edu.cn",
	"mirrors.xjtu.edu.cn", "mirrors.bupt.edu.cn", "mirror.bit.edu.cn", "mirrors.neusoft.edu.cn", "mirrors.sustech.edu.cn",

	// Mirrors elsewhere.
	"kernel.org", "mirror.rackspace.com", "mirrors.digitalocean.com", "mirrors.linode.com", "mirror.yandex.ru",
	"mirror.kakao.com", "ftp.riken.jp", "ftp.jaist.ac.jp", "linuxsoft.cern.ch",

	// Software that is often added to a Kubernetes node.
	"download.docker.com", "dockerproject.org", "k8s.io", "kubernetes.io", "packages.cloud.google.com", "dl.google.com",
	"elrepo.org", "rpmfusion.org", "remirepo.net", "ius.io", "download.ceph.com", "download.gluster.org",
	"nvidia.github.io", "download.nvidia.com", "download.nvidia.cn", "packages.microsoft.com", "releases.hashicorp.com",
	"rpm.rancher.io", "baltocdn.com", "packagecloud.io", "packages.gitlab.com", "pkg.jenkins.io", "nginx.org",
	"postgresql.org", "repo.mysql.com", "repo.mongodb.org", "repo.zabbix.com", "artifacts.elastic.co", "nodesource.com",
}

// cloudDomains answer only inside one provider's network, with or without the internet. The .repo files that those
// providers hand out list them as fallbacks, and get copied to machines that are nowhere near.
var cloudDomains = []string{
	"mirrors.aliyuncs.com", "mirrors.cloud.aliyuncs.com", "mirrors.tencentyun.com", "myhuaweicloud.com", "mirrors.ivolces.com",
}
