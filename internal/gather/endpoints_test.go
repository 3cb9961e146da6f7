package gather

import (
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/gapready/gapready/internal/facts"
)

func TestEndpoints(t *testing.T) {
	answering := func(status int) *httptest.Server {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		t.Cleanup(server.Close)
		return server
	}
	plain := func(status int) string {
		server := answering(status)
		server.Start()
		return server.Listener.Addr().String()
	}
	selfSigned, stopped := answering(200), answering(200)
	selfSigned.StartTLS()
	want := map[facts.Endpoint]facts.Trouble{
		{Scheme: "http", Host: plain(403)}:          "",
		{Scheme: "http", Host: plain(502)}:          facts.ServerFault,
		{Host: plain(401)}:                          "",
		{Host: plain(404)}:                          facts.NotFound,
		{Host: selfSigned.Listener.Addr().String()}: facts.Untried,
		{Host: stopped.Listener.Addr().String()}:    facts.NoAnswer,
	}
	stopped.Close()
	got := Endpoints(t.Context(), slices.Collect(maps.Keys(want)))
	for endpoint, trouble := range want {
		if answer, tried := got[endpoint]; !tried || answer.Trouble != trouble {
			t.Errorf("%+v: got %+v, want %q", endpoint, answer, trouble)
		}
	}
}
