import { defineConfig } from 'vitest/config';

const withKubernetes = {
  globalSetup: 'test/support/global-setup.ts',
  // Each file runs its own Kubernetes, and two at once starve a small machine.
  fileParallelism: false,
  testTimeout: 180_000,
  hookTimeout: 180_000,
  expect: { poll: { timeout: 60_000, interval: 100 } },
};

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    // No test replaces a module or a global, so files can share what they import.
    isolate: false,
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: ['{lib,server,components,test/released}/**/*.test.ts'], testTimeout: 30_000 },
      },
      { extends: true, test: { ...withKubernetes, name: 'integration', include: ['test/*.test.ts'] } },
      {
        extends: true,
        test: { ...withKubernetes, name: 'crash', include: ['test/crash/*.test.ts'], testTimeout: 600_000 },
      },
      { extends: true, test: { ...withKubernetes, name: 'kplane', include: ['test/kplane/*.test.ts'] } },
    ],
  },
});
