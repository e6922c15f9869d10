name: Slow tests

on:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        suite: [crash, front, image, long, model, pages]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # The tests take Kubernetes and Helm from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Traefik needs Gateway API's own CRDs.
      - if: matrix.suite == 'front'
        run: |
          git clone --depth 1 --branch v1.6.1 https://github.com/kubernetes-sigs/gateway-api "$RUNNER_TEMP/gateway-api"
          mkdir -p "$RUNNER_TEMP/reference/gateway-crds"
          cp "$RUNNER_TEMP"/gateway-api/config/crd/standard/*_{backendtlspolicies,gatewayclasses,gateways,grpcroutes,httproutes,referencegrants,tlsroutes}.yaml "$RUNNER_TEMP/reference/gateway-crds"
          echo "PLANEDECK_REFERENCE_DIR=$RUNNER_TEMP/reference" >> "$GITHUB_ENV"
      - run: npm run test:${{ matrix.suite }}
        env:
          PLANEDECK_IMAGE_TOOL: docker
      # The page suite's screenshots are worth having when it passes too.
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: test-results-${{ matrix.suite }}
          path: test-results
          if-no-files-found: ignore
