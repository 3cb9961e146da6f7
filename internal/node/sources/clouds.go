package sources

import "regexp"

// cloudService is the object storage or the registry of a large cloud.
type cloudService struct {
	// hosts matches every endpoint of the service.
	hosts *regexp.Regexp
	// private matches those that answer only inside the cloud, or is nil. A bucket's own name does not count.
	private *regexp.Regexp
}

var cloudServices = []cloudService{
	// Alibaba Cloud: OSS, and the container registry.
	{regexp.MustCompile(`(^|[.-])oss[-.][^.]*\.?aliyuncs\.com$`), regexp.MustCompile(`(-internal\.aliyuncs\.com|(^|\.)vpc100-[^.]+\.aliyuncs\.com|\.privatelink\.aliyuncs\.com)$`)},
	{regexp.MustCompile(`(^registry[^.]*\.([^.]+\.)?|\.cr\.|\.mirror\.)aliyuncs\.com$`), regexp.MustCompile(`^[^.]*-(vpc|internal)\.`)},
	// Tencent Cloud: COS, and the container registries.
	{regexp.MustCompile(`\.(myqcloud\.com|tencentcos\.cn)$`), regexp.MustCompile(`(^|\.)cos-internal\.[^.]+\.[^.]+\.[^.]+$`)},
	{regexp.MustCompile(`(\.tencentcloudcr|ccr\.ccs\.tencentyun)\.com$`), regexp.MustCompile(`^[^.]*-vpc\.`)},
	// Huawei Cloud: OBS and SWR.
	{regexp.MustCompile(`(^|\.)(obs|swr)\.[^.]+\.myhuaweicloud\.com$`), nil},
	// Volcengine, whose internal endpoints are under ivolces.com, and Baidu.
	{regexp.MustCompile(`\.(volces\.com|bcebos\.com)$|^registry\.baidubce\.com$`), nil},
	// AWS: S3, ECR and CloudFront.
	{regexp.MustCompile(`(^|\.)(s3|dkr\.ecr)[.-](.*\.)?amazonaws\.com(\.cn)?$|\.cloudfront\.net$`), regexp.MustCompile(`\.vpce\.amazonaws\.com(\.cn)?$`)},
	// Azure: blob storage, and the container registry.
	{regexp.MustCompile(`\.(blob\.core\.(windows\.net|chinacloudapi\.cn)|azurecr\.(io|cn))$`), regexp.MustCompile(`\.privatelink\.`)},
	// Google Cloud Storage. Its private endpoints have other names.
	{regexp.MustCompile(`(^|\.)storage\.googleapis\.com$`), nil},
}

// isPublicCloud says that a host name is an endpoint of a large cloud that is reached over the internet.
func isPublicCloud(name string) bool {
	for _, service := range cloudServices {
		if service.hosts.MatchString(name) {
			return service.private == nil || !service.private.MatchString(name)
		}
	}
	return false
}
