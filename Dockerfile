# `docker build .` gives the worker. The simulator target is for docker-compose.yml, and takes minutes longer.
FROM golang:1.26.8-alpine AS source
WORKDIR /src
ENV CGO_ENABLED=0
COPY go.mod go.sum ./
RUN go mod download
COPY . .

FROM source AS build-worker
ARG VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    go build -ldflags "-s -w -X example.com/slipway/internal/build.version=$VERSION" -o /out/slipway-worker ./cmd/worker

FROM source AS build-simulator
RUN --mount=type=cache,target=/root/.cache/go-build \
    go build -ldflags "-s -w" -o /out/slipway-dev ./cmd/dev

# Alpine brings the root certificates, and wget for health checks. A new volume on /data takes that folder's owner.
FROM alpine:3.23.3 AS base
RUN adduser -D -H -u 10001 slipway && mkdir /data && chown slipway:slipway /data
USER 10001:10001

FROM base AS simulator
COPY --from=build-simulator /out/slipway-dev /usr/local/bin/
ENTRYPOINT ["slipway-dev"]

FROM base AS worker
COPY --from=build-worker /out/slipway-worker /usr/local/bin/
EXPOSE 9090
ENTRYPOINT ["slipway-worker"]
CMD ["--listen", ":9090", "--log-format", "json"]
