# From the root of the repository: docker build -f deploy/Dockerfile -t surehook .
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY . .
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /surehook ./cmd/surehook

FROM scratch
# Root CA certificates, to verify HTTPS endpoints.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /surehook /usr/local/bin/surehook
# A numeric user, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENV PATH=/usr/local/bin SUREHOOK_LISTEN=:8071
EXPOSE 8071
ENTRYPOINT ["surehook"]
CMD ["serve"]
