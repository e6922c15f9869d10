# From the repository's root: docker build --file deploy/Dockerfile --tag planedeck:0.1.0 .

FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack --pack-destination /tmp \
  && npm install --global --prefix /opt/planedeck --no-audit --no-fund /tmp/planedeck-*.tgz

FROM node:22-bookworm-slim
COPY --from=build /opt/planedeck /opt/planedeck
ENV PATH=/opt/planedeck/bin:$PATH
# By number, or Kubernetes cannot tell that it is not root.
USER 1000:1000
EXPOSE 4480 9090 9443
ENTRYPOINT ["planedeck"]
CMD ["serve", "--host", "0.0.0.0"]
