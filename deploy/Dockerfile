# From the repository's root: docker build -f deploy/Dockerfile -t csrkit:0.3.0 .
# `make image` needs no container engine. It takes the paths, labels, user and entrypoint from this file.
FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p csrkit-cli

# The builder's release, for the same libc.
FROM debian:bookworm-slim
LABEL org.opencontainers.image.title=csrkit org.opencontainers.image.licenses=Apache-2.0
# The base has no public CAs, which a Vault's certificate may need.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY LICENSE* /usr/share/doc/csrkit/
COPY --from=build /src/target/release/csrkit /usr/local/bin/csrkit
USER 65532:65532
ENTRYPOINT ["csrkit"]
