package gather

import (
	"context"
	"net/http"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/facts"
)

// Endpoints asks each server for its top, without a password.
func Endpoints(ctx context.Context, endpoints []facts.Endpoint) map[facts.Endpoint]facts.Answer {
	client := web.New(probeOptions())
	defer client.Close()
	results := parallel.Map(probeWorkers, endpoints, func(endpoint facts.Endpoint) facts.Answer {
		if endpoint.Scheme == "" {
			return askRegistry(ctx, client, endpoint.Host)
		}
		// Many file servers hide their top, so any answer but a fault shows that they work.
		return ask(ctx, client, endpoint.Scheme+"://"+endpoint.Host+"/", func(status int) bool { return status < http.StatusInternalServerError })
	})
	answers := map[facts.Endpoint]facts.Answer{}
	for i, endpoint := range endpoints {
		answers[endpoint] = results[i]
	}
	return answers
}

// askRegistry tries HTTPS and then plain HTTP, as a container runtime does for an insecure registry.
func askRegistry(ctx context.Context, client *web.Client, host string) facts.Answer {
	isRegistry := func(status int) bool { return status == http.StatusOK || wantsCredentials(status) }
	answer := ask(ctx, client, "https://"+host+"/v2/", isRegistry)
	if answer.Trouble == facts.NoAnswer {
		return ask(ctx, client, "http://"+host+"/v2/", isRegistry)
	}
	return answer
}

func ask(ctx context.Context, client *web.Client, address string, isGood func(status int) bool) facts.Answer {
	response, err := client.Do(ctx, http.MethodGet, address, nil)
	if err != nil {
		return answerOf(err)
	}
	response.Body.Close()
	if !isGood(response.StatusCode) {
		return answerOf(web.StatusOf(response))
	}
	return facts.Answer{}
}
