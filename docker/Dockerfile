# Build from the repository's root. The default target is cpu:
#   docker build -f docker/Dockerfile --target cuda -t flameweb:cuda .

FROM python:3.11-slim AS source
WORKDIR /source
RUN python -m venv /opt/flameweb
ENV PATH=/opt/flameweb/bin:$PATH PIP_NO_CACHE_DIR=1
COPY requirements.txt ./

FROM source AS build-cpu
RUN pip install --index-url https://download.pytorch.org/whl/cpu -c requirements.txt torch torchvision \
    && pip install -r requirements.txt
COPY . ./
RUN pip install --no-deps .

# PyPI's torch brings the CUDA libraries with it, so the host needs only NVIDIA's driver and toolkit.
FROM source AS build-cuda
RUN pip install -r requirements.txt
COPY . ./
RUN pip install --no-deps .

FROM python:3.11-slim AS base
RUN useradd --uid 1000 --create-home flameweb && install -d -o flameweb -m 700 /data
ENV PATH=/opt/flameweb/bin:$PATH FLAMEWEB_DATA_DIR=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER 1000
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["flameweb"]
CMD ["serve", "--host", "0.0.0.0"]

FROM base AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/flameweb /opt/flameweb

FROM base AS cpu
COPY --from=build-cpu /opt/flameweb /opt/flameweb
