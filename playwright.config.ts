import { defineConfig } from '@playwright/test';

const OWN_CLUSTER = [
  'clusters.spec.ts',
  'named-cluster.spec.ts',
  'migration.spec.ts',
  'outage.spec.ts',
  'single-sign-on.spec.ts',
];

export default defineConfig({
  testDir: 'e2e',
  workers: 2,
  projects: [
    // One worker, so that these share one sandbox.
    { name: 'demo', testIgnore: OWN_CLUSTER, workers: 1 },
    { name: 'own-cluster', testMatch: OWN_CLUSTER, workers: 1 },
  ],
  timeout: 180_000,
  expect: { timeout: 60_000 },
  forbidOnly: true,
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 900 },
    contextOptions: { reducedMotion: 'reduce' },
    actionTimeout: 60_000,
    launchOptions: { executablePath: process.env.PLANEDECK_BROWSER || undefined },
    screenshot: 'only-on-failure',
  },
});
