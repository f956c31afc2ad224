# docker build -t hookwright .                                     the bundle alone
# docker build -t hookwright-conformance --target conformance .    the suite, with common runtimes
ARG BUILDER=docker.io/library/rust:1.95-alpine
ARG RUNTIME=docker.io/library/debian:bookworm-slim

FROM ${BUILDER} AS source
WORKDIR /src
COPY . .

FROM source AS bundle-build
RUN target="$(uname -m)-unknown-linux-musl" \
 && cargo build --release --locked --target "$target" --package hookwright \
 && cp "target/$target/release/hookwright" /

FROM source AS suite-build
RUN target="$(uname -m)-unknown-linux-musl" \
 && cargo build --release --locked --target "$target" --package hookwright-conformance \
 && cp "target/$target/release/hookwright-conformance" /

FROM ${BUILDER} AS layout
COPY --from=bundle-build /hookwright /out/usr/local/bin/
WORKDIR /out/usr/local
RUN for host in claude-code codex gemini copilot qwen; do \
      mkdir -p "share/hookwright/$host" \
      && bin/hookwright manifest --host "$host" --scope managed --command /usr/local/bin/hookwright \
        >"share/hookwright/$host/hooks.json" || exit; \
    done

FROM ${RUNTIME} AS conformance
LABEL org.opencontainers.image.title="hookwright-conformance" \
      org.opencontainers.image.description="Runs any coding-agent hook and says what the real agent would do with it" \
      org.opencontainers.image.licenses="MIT"
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git jq nodejs python3 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=suite-build /hookwright-conformance /usr/local/bin/
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["/usr/local/bin/hookwright-conformance"]

FROM scratch AS bundle
LABEL org.opencontainers.image.title="hookwright" \
      org.opencontainers.image.description="Guards, memory and workflow rules for coding agents, in one static binary" \
      org.opencontainers.image.licenses="MIT"
COPY --from=layout /out/ /
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/hookwright"]
CMD ["hook", "--host", "claude-code"]
