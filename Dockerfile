# The image that `make image` packs, for those who have an engine and no Go.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN make wasm && scripts/image-root.sh "$VERSION" /image

FROM scratch
COPY --from=build /image /
ARG VERSION=unknown
LABEL org.opencontainers.image.title="Snaprelay"
LABEL org.opencontainers.image.description="A bandwidth-shaping sidecar for an unmodified game host"
LABEL org.opencontainers.image.licenses="MIT"
LABEL org.opencontainers.image.version="$VERSION"
ENV PATH=/usr/local/bin
# A number, since Kubernetes cannot check runAsNonRoot against a name.
USER 65532:65532
EXPOSE 7778/udp
HEALTHCHECK --interval=10s --timeout=3s CMD ["relay", "health", "--if-configured"]
# No shell stands between, so the relay is process 1 and gets SIGTERM itself.
ENTRYPOINT ["relay"]
CMD ["run"]
