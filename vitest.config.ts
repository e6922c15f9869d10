import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const SLOWEST = /\/(proxy|snapshots)\.test\.ts$/;
const SLOW = /\/test\/(addons|model|migration|explore|shared|released|sandbox|tenants\/organisations)[\w-]*\.test\.ts$/;

/** Slow files go first, so that none runs alone at the end. The rest go by path, so that a folder shares its set-up. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const keyOf = ({ moduleId }: TestSpecification) =>
      `${SLOWEST.test(moduleId) ? 0 : SLOW.test(moduleId) ? 1 : 2}${moduleId}`;
    return files.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
  }
}

const withKubernetes = {
  globalSetup: 'test/support/global-setup.ts',
  // A test that takes 20 s alone can take ten times as long beside the others.
  testTimeout: 360_000,
  hookTimeout: 360_000,
  expect: { poll: { timeout: 60_000, interval: 200 } },
};

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    // No test replaces a module, so files can share what they import, and an API server with it.
    isolate: false,
    // Without settings of its own, AWS's library would ask the machine's metadata address.
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    sequence: { sequencer: SlowFirst },
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['{lib,server,components,scripts,test/released}/**/*.test.ts'],
          // The slowest takes 2 s alone, but shares two cores with the other suites.
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      {
        extends: true,
        test: {
          ...withKubernetes,
          name: 'integration',
          include: ['test/*.test.ts', 'test/{serve,tenants}/*.test.ts'],
          // Even on two cores, since these spend about half of their time waiting out Kubernetes' timers.
          maxWorkers: 4,
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          ...withKubernetes,
          name: 'long',
          include: ['test/long/*.test.ts'],
          maxWorkers: 3,
        },
      },
      {
        extends: true,
        test: {
          ...withKubernetes,
          name: 'crash',
          include: ['test/crash/*.test.ts'],
          testTimeout: 600_000,
          fileParallelism: false,
        },
      },
      {
        extends: true,
        test: { ...withKubernetes, name: 'front', include: ['test/front/*.test.ts'], maxConcurrency: 6 },
      },
      {
        extends: true,
        test: { ...withKubernetes, name: 'kplane', include: ['test/kplane/*.test.ts'], fileParallelism: false },
      },
      { extends: true, test: { ...withKubernetes, name: 'argo', include: ['test/argo/*.test.ts'] } },
      { extends: true, test: { ...withKubernetes, name: 'image', include: ['test/image/*.test.ts'] } },
    ],
  },
});
