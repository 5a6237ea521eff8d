# GPU image:  docker build -t aimarkerfinder:0.3.0 .
# CPU only:   docker build -t aimarkerfinder:0.3.0 --build-arg TORCH=cpu .
# torch's CUDA wheels bring their own CUDA libraries, so the base needs none; the host supplies the driver.
ARG BASE=python:3.14-slim
FROM ${BASE}

# The report's fallback font for Chinese, Japanese and Korean names.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends fonts-noto-cjk && rm -rf /var/lib/apt/lists/*

ARG TORCH=cuda
ARG CPU_WHEELS=https://download.pytorch.org/whl/cpu
COPY constraints.txt /tmp/
# hadolint ignore=DL3013
RUN if [ "$TORCH" = cpu ]; then set -- --index-url "$CPU_WHEELS" --no-deps; fi \
    && pip install --no-cache-dir --constraint /tmp/constraints.txt "$@" torch

COPY pyproject.toml README.md LICENSE /tmp/source/
COPY scripts/aimarkerfinder /tmp/source/scripts/aimarkerfinder
RUN pip install --no-cache-dir --constraint /tmp/constraints.txt '/tmp/source[hdf5]' && rm -rf /tmp/source

ENV NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    PYTHONNOUSERSITE=1
USER 65534
CMD ["aimarkerfinder", "--help"]
