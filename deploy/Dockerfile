# From the repository's root: docker build --file deploy/Dockerfile --tag planedeck:0.1.0 .

# The image that Planedeck runs on. It needs Node.js 20.9 or later on PATH, and /usr/bin/env.
ARG BASE=node:22-bookworm-slim
# The image that builds it, which also needs npm and tar. Its npm settings stay out of the result.
ARG BUILD_BASE=${BASE}

# The result holds no native code, so one build serves every platform.
FROM --platform=${BUILDPLATFORM} ${BUILD_BASE} AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack --pack-destination /tmp \
  && mkdir -p /opt/planedeck/bin \
  && tar -xzf /tmp/planedeck-*.tgz -C /opt/planedeck --strip-components=1 --no-same-owner \
  && node scripts/copy-runtime.js /opt/planedeck \
  && ln -s ../dist/planedeck.js /opt/planedeck/bin/planedeck \
  && chmod +x /opt/planedeck/dist/planedeck.js \
  && chmod -R a+rX,go-w /opt/planedeck

FROM ${BASE}
COPY --from=build /opt/planedeck /opt/planedeck
ENV PATH=/opt/planedeck/bin:$PATH
# By number, or Kubernetes cannot tell that it is not root.
USER 1000:1000
EXPOSE 4480 9090 9443
ENTRYPOINT ["planedeck"]
CMD ["serve", "--host", "0.0.0.0"]
