FROM python:3.11-slim-bookworm

# git takes snapshots, bubblewrap is the sandbox, and strace watches tools in the lab.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git strace \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home rocky \
    && install --directory --owner=rocky --mode=700 /data

RUN --mount=target=/source \
    pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgres,redis,s3]'

USER rocky
WORKDIR /home/rocky
ENV ROCKY_HOME=/data PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["rocky"]
CMD ["serve", "--host", "0.0.0.0"]
