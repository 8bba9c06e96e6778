FROM docker.io/library/rust:1.95-bookworm AS build
# Where `unweaken init` points its workflow. The release workflow sets it.
ARG UNWEAKEN_ACTION
WORKDIR /source
COPY . .
RUN cargo build --release --locked --bin unweaken

FROM docker.io/library/debian:bookworm-slim
# Debian drops superseded versions from its archive, so a pinned one would stop installing.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home unweaken
COPY --from=build /source/target/release/unweaken /usr/local/bin/unweaken
USER 10001
WORKDIR /repo
ENTRYPOINT ["unweaken"]
CMD ["verify"]
