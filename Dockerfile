FROM debian:bookworm-slim

ENV PATH=/opt/browserfetch/bin:$PATH

# Debian's versions are not pinned: its archive drops old ones, and a browser needs its fixes.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates python3 python3-venv tesseract-ocr tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 browserfetch \
    && useradd --create-home --no-log-init --uid 10001 --gid 10001 browserfetch

WORKDIR /usr/src/browserfetch
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY src src
RUN python3 -m venv /opt/browserfetch \
    && pip install --no-cache-dir -c requirements.lock '.[server]' \
    && browserfetch install --system \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/*

USER 10001:10001
WORKDIR /home/browserfetch
EXPOSE 8000
# tini reaps the processes that Chromium leaves, and passes SIGTERM on.
ENTRYPOINT ["tini", "--", "browserfetch"]
CMD ["--help"]
