# One image for every part of Scavo: it serves by default, and runs `scrapyd` or any `scavo` command if told to.
# From the project's root: docker build -f deploy/Dockerfile -t scavo .

FROM python:3.13-slim AS build
WORKDIR /source
COPY tests/requirements.txt pins.txt
COPY pyproject.toml README.md LICENSE ./
COPY crawler crawler
COPY indexer indexer
COPY webui webui
# Lightpanda is named because its marker goes by the host's kernel, which says nothing of this image.
RUN python -m venv /opt/scavo \
 && /opt/scavo/bin/pip install --no-cache-dir --constraint pins.txt '.[cluster]' lightpanda scrapyd setuptools

FROM python:3.13-slim
# Tesseract reads scans. English comes with it. For other languages: --build-arg OCR_LANGUAGES="deu ell"
ARG OCR_LANGUAGES="ara chi-sim deu fra heb ita jpn nld pol por rus spa"
RUN apt-get update \
 && apt-get install --yes --no-install-recommends tesseract-ocr $(for name in $OCR_LANGUAGES; do echo "tesseract-ocr-$name"; done) \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 scavo \
 && install -d -o scavo -g scavo -m 700 /data /data/backups
COPY --from=build /opt/scavo /opt/scavo
COPY deploy/cluster/scrapyd.conf deploy/cluster/stopping_launcher.py /etc/scrapyd/
ENV PATH=/opt/scavo/bin:$PATH PYTHONPATH=/etc/scrapyd SCAVO_HOME=/data HF_HOME=/data/downloads SCRAPY_SETTINGS_MODULE=crawler.settings
USER scavo
WORKDIR /home/scavo
EXPOSE 8080
CMD ["scavo", "serve", "--host", "0.0.0.0", "--port", "8080"]
