export CGO_ENABLED := 0
export GAPREADY_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gapready/tools

PREFIX ?= /usr/local
LINT_VERSION := v2.15.0
LINT := $(GAPREADY_TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build install demo test test-real tools bench lint clean

build:
	go build -trimpath -ldflags '-s -w' -o build/gapready ./cmd/gapready

install: build
	install -D -m 755 build/gapready $(DESTDIR)$(PREFIX)/bin/gapready

demo: build
	build/gapready demo

test:
	go test ./...

tools:
	testdata/rigs/install-tools

test-real: tools
	go test -tags real -run '^TestReal' -count 1 -timeout 30m ./...

bench: tools
	go test -tags real -run '^$$' -bench '^BenchmarkReal' -benchtime 5x -p 1 -timeout 60m ./... | grep -v -e '^PASS' -e '^ok' -e '^?'

lint: $(LINT)
	go vet -tags real ./...
	$(LINT) run

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

clean:
	rm -rf build dist
