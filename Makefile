VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# `make install` uses PREFIX/bin if PREFIX is given, and otherwise the folder that `go install` would.
BINDIR ?= $(if $(PREFIX),$(PREFIX)/bin,$(or $(shell go env GOBIN),$(firstword $(subst :, ,$(shell go env GOPATH)))/bin))

LDFLAGS = -s -w -X example.com/slipway/internal/build.version=$(VERSION)
PROGRAMS := slipway slipway-worker slipway-dev
source.slipway := ./cmd/starter
source.slipway-worker := ./cmd/worker
source.slipway-dev := ./cmd/dev

# The programs are phony because Go knows better than make what is out of date.
.PHONY: build dev install dist test chaos bench demo lint clean $(PROGRAMS:%=bin/%)

build: $(PROGRAMS:%=bin/%)

$(PROGRAMS:%=bin/%): bin/%:
	go build -ldflags '$(LDFLAGS)' -o $@ $(source.$*)

# Pass flags as in: make dev ARGS='--speed 600'
dev: bin/slipway bin/slipway-dev
	bin/slipway-dev $(ARGS)

install: build
	mkdir -p "$(DESTDIR)$(BINDIR)"
	install -m 755 $(PROGRAMS:%=bin/%) "$(DESTDIR)$(BINDIR)"

# No cgo, so that the programs need no C library of a given age.
DIST_CGO ?= 0
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		export CGO_ENABLED=$(DIST_CGO) GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		name=slipway_$(VERSION)_$${GOOS}_$${GOARCH}; \
		mkdir -p dist/$$name; \
		$(foreach p,$(PROGRAMS),go build -ldflags '$(LDFLAGS)' -o dist/$$name/$(p) $(source.$(p));) \
		cp -R $(wildcard README.md CHANGELOG.md LICENSE deploy docs examples) dist/$$name; \
		tar -C dist --exclude=node_modules --exclude='*.env' -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > SHA256SUMS

# Go's test cache does not see that the programs changed, hence -count=1.
test: build
	SLIPWAY_TEST_BIN="$(CURDIR)/bin" go test -count=1 -timeout 30m ./...

# Pick rows as in: make bench ROWS=notice,creates. docs/performance.md lists them.
ROWS ?= all
# It measures installed copies: Linux maps more of a file that the linker has just written, which inflates resident memory.
bench:
	$(MAKE) install DESTDIR= BINDIR=bin/bench
	cd bench && SLIPWAY_TEST_BIN="$(CURDIR)/bin/bench" go test -timeout 2h -rows '$(ROWS)' -out "$(CURDIR)/bin/bench" $(ARGS)

# Pass flags as in: make chaos CHAOS='-seed 7 -run TestSweep/UpgradeCluster-ovh'. GOGC trades memory for Temporal's CPU.
chaos: bin/slipway-worker bin/slipway-dev
	GOGC=400 SLIPWAY_TEST_LONG=1 SLIPWAY_TEST_BIN="$(CURDIR)/bin" go test -C e2e/chaos -count=1 -timeout 1h -all $(CHAOS)

demo: build
	scripts/demo.sh

lint:
	golangci-lint run ./...
	workflowcheck ./workflows/...

clean:
	rm -rf bin dist
