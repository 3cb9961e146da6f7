export CGO_ENABLED := 0
# With the same flag everywhere, the tests and the release build share Go's build cache.
export GOFLAGS += -trimpath
export GAPREADY_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gapready/tools

PREFIX ?= /usr/local
VERSION ?= $(shell sed -n 's/^\tversion *= "\(.*\)"/\1/p' internal/cli/cli.go)
COMMIT ?= $(shell git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null || echo unknown)
SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 1)
CLI := github.com/gapready/gapready/internal/cli
BUILD_FLAGS = -trimpath -buildvcs=false -ldflags '-s -w -X $(CLI).version=$(VERSION) -X $(CLI).commit=$(COMMIT)'
ARCHES := amd64 arm64

NFPM_VERSION := v2.45.2
NFPM := $(GAPREADY_TOOLS)/nfpm-$(NFPM_VERSION)/nfpm
LINT_VERSION := v2.15.0
LINT := $(GAPREADY_TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build manual install dist empty-dist $(ARCHES:%=dist-%) demo test test-real test-installers tools bench lint clean

build: manual
	go build $(BUILD_FLAGS) -o build/gapready ./cmd/gapready

manual:
	GOOS= GOARCH= go run $(BUILD_FLAGS) ./internal/dev/dist build/manual $(SOURCE_DATE_EPOCH)
	gzip -9nf build/manual/gapready.1

# $(call install-tree,BINARY,PREFIX)
define install-tree
install -D -m 755 $1 "$2/bin/gapready"
install -D -m 644 build/manual/gapready.1.gz "$2/share/man/man1/gapready.1.gz"
install -D -m 644 build/manual/gapready.bash "$2/share/bash-completion/completions/gapready"
install -D -m 644 build/manual/_gapready "$2/share/zsh/site-functions/_gapready"
for page in $(wildcard *.md docs/*.* docs/*/*.md); do install -D -m 644 $$page "$2/share/doc/gapready/$$page" || exit; done
endef

# sudo often takes go off the PATH. Then this installs what `make build` made.
install: $(if $(shell command -v go),build)
	$(call install-tree,build/gapready,$(DESTDIR)$(PREFIX))

dist: $(ARCHES:%=dist-%)
	cd dist && LC_ALL=C sh -c 'sha256sum gapready*' >SHA256SUMS

$(ARCHES:%=dist-%): TREE = gapready-$(VERSION)-linux-$*
$(ARCHES:%=dist-%): dist-%: manual empty-dist $(NFPM)
	GOOS=linux GOARCH=$* GOAMD64=v1 GOARM64=v8.0 go build $(BUILD_FLAGS) -o dist/gapready-linux-$* ./cmd/gapready
	$(call install-tree,dist/gapready-linux-$*,build/stage/$(TREE))
	chmod -R u=rwX,go=rX,a-s build/stage/$(TREE)
	find build/stage/$(TREE) -exec touch -d @$(SOURCE_DATE_EPOCH) {} +
	tar -C build/stage --format=ustar --sort=name --owner=root:0 --group=root:0 -I 'gzip -9n' -cf dist/$(TREE).tar.gz $(TREE)
	cd build/stage/$(TREE) && for packager in deb rpm; do \
	  ARCH=$* VERSION=$(VERSION) SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH) \
	  "$(NFPM)" package -f ../../../internal/dev/dist/nfpm.yaml -p $$packager -t ../../../dist || exit; done

empty-dist:
	rm -rf dist build/stage

$(NFPM):
	GOOS= GOARCH= GOBIN=$(@D) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)

demo: build
	build/gapready demo

test:
	go test ./...

# The tests cannot reach the network, so everything that they build with is downloaded here.
tools: $(NFPM)
	go mod download
	testdata/rigs/install-tools

test-real: tools
	go test -tags real -run '^TestReal' -count 1 -timeout 30m ./...

# Compares gapready's verdicts with real installers: make test-installers KK3=PATH KK4=PATH KUBESPRAY=PATH
test-installers: export LAB_CACHE ?= $(GAPREADY_TOOLS)/lab
test-installers: build
	$(if $(KUBESPRAY),KUBESPRAY=$(abspath $(KUBESPRAY)) go test -tags real -count 1 -timeout 0 -v -run '^TestCheckout' ./internal/installer/kubespray ./internal/cli)
	GAPREADY=build/gapready testdata/rigs/lab/compare

bench: tools
	go test -tags real -run '^$$' -bench '^BenchmarkReal' -benchtime 5x -p 1 -timeout 60m ./... | grep -v -e '^PASS' -e '^ok' -e '^?'

lint: $(LINT)
	go vet -tags real ./...
	$(LINT) run

$(LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

clean:
	rm -rf build dist
