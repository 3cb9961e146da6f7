package kubekey

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
)

const (
	errElsewhere = words.Error("it sends its clients to another host, which the config does not name")
	errAnonymous = words.Error("it has a login, and the config names no user to push as")
)

// registryClient reads from a registry by the distribution protocol.
type registryClient struct {
	web  *web.Client
	base *url.URL
	// basic is the value of an Authorization header, or empty without a user.
	basic string
}

func newRegistryClient(base *url.URL, registry registry, trust *tls.Config) *registryClient {
	// Every request passes here, also after a redirect and for a token.
	onlyThisHost := func(request *http.Request) (*url.URL, error) {
		if !strings.EqualFold(request.URL.Hostname(), base.Hostname()) {
			return nil, errElsewhere
		}
		return http.ProxyFromEnvironment(request)
	}
	client := &registryClient{base: base, web: web.New(web.Options{Patience: 15 * time.Second, Attempts: 1, TLS: trust, Proxy: onlyThisHost})}
	if registry.user != "" {
		client.basic = "Basic " + base64.StdEncoding.EncodeToString([]byte(registry.user+":"+string(registry.password)))
	}
	return client
}

// get decodes the JSON at a path, unless into is nil. It logs in when it is asked to.
func (c *registryClient) get(ctx context.Context, path, scope string, into any) error {
	address := c.base.JoinPath(path).String()
	challenge, err := c.request(ctx, address, "", into)
	if challenge == "" {
		return err
	}
	authorization, err := c.answer(ctx, challenge, scope)
	if err != nil {
		return err
	}
	_, err = c.request(ctx, address, authorization, into)
	return err
}

// requireOpen fails for a registry with a login. One that gives anybody a token seldom lets that token push.
func (c *registryClient) requireOpen(ctx context.Context) error {
	challenge, err := c.request(ctx, c.base.JoinPath("/v2/").String(), "", nil)
	if challenge != "" {
		return errAnonymous
	}
	return err
}

// request returns the challenge too, if the server refuses with one.
func (c *registryClient) request(ctx context.Context, address, authorization string, into any) (challenge string, err error) {
	header := http.Header{"Accept": {
		oci.MediaTypeImageIndex, oci.MediaTypeImageManifest, "application/json",
		"application/vnd.docker.distribution.manifest.list.v2+json", "application/vnd.docker.distribution.manifest.v2+json",
	}}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	response, err := c.web.Do(ctx, http.MethodGet, address, header)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return response.Header.Get("WWW-Authenticate"), &web.StatusError{Code: response.StatusCode}
	}
	if into == nil {
		return "", nil
	}
	if json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(into) != nil {
		return "", words.Errorf("its answer is not the JSON that a registry sends")
	}
	return "", nil
}

var challengePattern = regexp.MustCompile(`(\w+)="([^"]*)"`)

// answer returns the Authorization for a challenge: the password itself, or a token that was got with it.
func (c *registryClient) answer(ctx context.Context, challenge, scope string) (string, error) {
	if !strings.HasPrefix(strings.ToLower(challenge), "bearer") {
		return c.basic, nil
	}
	parameters := map[string]string{}
	for _, match := range challengePattern.FindAllStringSubmatch(challenge, -1) {
		parameters[strings.ToLower(match[1])] = match[2]
	}
	realm, err := web.Parse(parameters["realm"])
	if err != nil {
		return "", err
	}
	if c.base.Scheme == "https" && realm.Scheme != "https" {
		return "", web.ErrDowngrade
	}
	query := realm.Query()
	query.Set("service", parameters["service"])
	if scope != "" {
		query.Set("scope", scope)
	}
	realm.RawQuery = query.Encode()
	var granted struct {
		Token       string
		AccessToken string `json:"access_token"`
	}
	_, err = c.request(ctx, realm.String(), c.basic, &granted)
	return "Bearer " + cmp.Or(granted.Token, granted.AccessToken), err
}
