FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make build VERSION="$VERSION" && scripts/licences.sh /licences

FROM debian:bookworm-slim
# curl is for health checks.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/LICENSE /usr/share/doc/snaprelay/copyright
COPY --from=build /licences /usr/share/doc/snaprelay/licences
COPY --from=build /src/bin/relay /usr/local/bin/relay
# A number, since Kubernetes cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 7778/udp
# No shell stands between, so the relay is process 1 and gets SIGTERM itself.
ENTRYPOINT ["relay"]
CMD ["run"]
