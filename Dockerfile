# `doxa serve` as an image. See docs/guides/docker.md.
FROM python:3.11-slim

WORKDIR /opt/doxa
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir ".[postgres]"

# The store, its checkpoints and the models all lie under this user's home.
RUN useradd --create-home doxa
USER doxa
WORKDIR /home/doxa
VOLUME /home/doxa

EXPOSE 3692
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:3692/ready')"]
ENTRYPOINT ["doxa"]
CMD ["serve", "--host", "0.0.0.0"]
