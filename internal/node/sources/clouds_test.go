package sources

import "testing"

func TestCloudEndpoints(t *testing.T) {
	for _, c := range []struct {
		host   string
		public bool
	}{
		{"files.oss-cn-beijing.aliyuncs.com", true},
		{"Files.OSS-cn-beijing.aliyuncs.com.:443", true},
		{"oss-accelerate.aliyuncs.com", true},
		{"team-internal.oss-cn-beijing.aliyuncs.com", true},
		{"files.oss-cn-beijing-internal.aliyuncs.com", false},
		{"files.vpc100-oss-cn-beijing.aliyuncs.com", false},
		{"registry.aliyuncs.com", true},
		{"team-registry.cn-beijing.cr.aliyuncs.com", true},
		{"team-registry-vpc.cn-beijing.cr.aliyuncs.com", false},
		{"registry-internal.cn-beijing.aliyuncs.com", false},
		{"mirrors.cloud.aliyuncs.com", false},
		{"files-125.cos.ap-beijing.myqcloud.com", true},
		{"files-125.cos-internal.ap-beijing.tencentcos.cn", false},
		{"ccr.ccs.tencentyun.com", true},
		{"team-vpc.tencentcloudcr.com", false},
		{"mirror.ccs.tencentyun.com", false},
		{"files.obs.cn-north-4.myhuaweicloud.com", true},
		{"swr.cn-north-4.myhuaweicloud.com", true},
		{"repo.myhuaweicloud.com", false},
		{"files.tos-cn-beijing.volces.com", true},
		{"files.tos-cn-beijing.ivolces.com", false},
		{"files.s3.amazonaws.com", true},
		{"s3.cn-north-1.amazonaws.com.cn", true},
		{"123.dkr.ecr.us-east-1.amazonaws.com", true},
		{"bucket.vpce-1a2b.s3.us-east-1.vpce.amazonaws.com", false},
		{"internal-repo-1.us-east-1.elb.amazonaws.com", false},
		{"files.blob.core.windows.net", true},
		{"files.privatelink.blob.core.windows.net", false},
		{"files.storage.googleapis.com", true},
		{"files.oss-cn-beijing.aliyuncs.com.corp", false},
	} {
		if got := PublicHost(c.host); got != c.public {
			t.Errorf("PublicHost(%q) = %t", c.host, got)
		}
		if location, _ := Locate("https://" + c.host + "/repo"); location.Public() != c.public {
			t.Errorf("a package source on %s: public is %t", c.host, !c.public)
		}
	}
}
