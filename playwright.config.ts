import { defineConfig } from '@playwright/test';

export default defineConfig({
  testDir: 'e2e',
  // One worker, so that every file shares one sandbox.
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 60_000 },
  forbidOnly: true,
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 900 },
    contextOptions: { reducedMotion: 'reduce' },
    actionTimeout: 60_000,
    launchOptions: { executablePath: process.env.PLANEDECK_BROWSER },
    screenshot: 'only-on-failure',
  },
});
