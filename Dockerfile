# docker build -t belay . && docker run -i --rm --user "$(id -u):$(id -g)" -v "$PWD:/workspace" belay
FROM oven/bun:1.5.0 AS build
WORKDIR /source
COPY package.json bun.lock bunfig.toml ./
RUN bun run setup
COPY . .
RUN bun run build

FROM debian:bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates git less procps tini \
  && rm -rf /var/lib/apt/lists/*
# Any user id can use this home, so that files in the workspace get the owner that --user names.
RUN useradd --uid 1000 --no-create-home --home-dir /home/belay --shell /bin/bash belay \
  && install -d -m 1777 /home/belay /workspace
COPY --from=build /source/dist/belay /usr/local/bin/belay
USER 1000
ENV HOME=/home/belay LANG=C.UTF-8 SHELL=/bin/bash
# The container is the boundary, so the server runs --unprotected. As a variable, this leaves `belay doctor` usable.
ENV BELAY_UNPROTECTED=1
WORKDIR /workspace
# tini reaps the processes that commands leave behind.
ENTRYPOINT ["tini", "--", "belay"]
