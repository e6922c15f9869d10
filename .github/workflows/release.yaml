name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+*']

# The jobs that run the project's dependencies can only read, and the jobs that can write run none of them.
permissions: {}

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the package and the chart have the tag's version
        run: |
          version="${GITHUB_REF_NAME#v}"
          for found in "$(jq -r .version package.json)" $(yq '.version, .appVersion' deploy/chart/Chart.yaml); do
            if [ "$found" != "$version" ]; then
              echo "::error::The tag says $version, but package.json or Chart.yaml says $found."
              exit 1
            fi
          done
          echo "VERSION=$version" >> "$GITHUB_ENV"
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >> "$GITHUB_ENV"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The tests take Kubernetes and Helm from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: npm test
      - run: npm run test:long
      - name: Build the image
        run: |
          mkdir "$RUNNER_TEMP/release"
          docker buildx create --use
          build=(docker buildx build --file deploy/Dockerfile --tag "$IMAGE:$VERSION"
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
            --label "org.opencontainers.image.revision=$GITHUB_SHA"
            --label "org.opencontainers.image.version=$VERSION")
          "${build[@]}" --platform linux/amd64,linux/arm64 --output "type=oci,dest=$RUNNER_TEMP/release/image.tar" .
          # The same layers again, from the builder's cache, for the test.
          "${build[@]}" --load .
      - name: Test the image
        run: PLANEDECK_IMAGE_TOOL=docker PLANEDECK_IMAGE="$IMAGE:$VERSION" npm run test:image
      - name: Pack the chart and the package, with the image's address as the default
        run: |
          yq --inplace '.image.repository = strenv(IMAGE)' deploy/chart/values.yaml
          helm package deploy/chart --destination "$RUNNER_TEMP/release/chart"
          npm pack --pack-destination "$RUNNER_TEMP/release"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: ${{ runner.temp }}/release
          if-no-files-found: error

  push:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      packages: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - name: Push the image, and then the chart that names it
        env:
          TOKEN: ${{ github.token }}
        run: |
          skopeo login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          skopeo copy --all oci-archive:image.tar "docker://ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          helm push chart/planedeck-*.tgz "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"

  announce:
    needs: push
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - name: Make the release, with the package and its checksum
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          sha256sum planedeck-*.tgz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" planedeck-*.tgz SHA256SUMS --verify-tag --prerelease="$PRERELEASE" \
            --notes "See the [changelog]($GITHUB_SERVER_URL/$GH_REPO/blob/$GITHUB_REF_NAME/CHANGELOG.md)."
