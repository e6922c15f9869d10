import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { attempt } from './setup.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** @returns {string | undefined} */
function onPath() {
  const directories = process.env.PATH?.split(delimiter) ?? [];
  return NAMES.flatMap((name) => directories.map((directory) => join(directory, name))).find((file) =>
    existsSync(file),
  );
}

/**
 * A Chromium for the browser tests: PLANEDECK_BROWSER or PATH, else Playwright's download, else as root the system's.
 * @returns {Promise<string>}
 */
export async function ensureBrowser() {
  const present = process.env.PLANEDECK_BROWSER || onPath();
  if (present) return present;

  const { chromium } = await import('@playwright/test');
  if (existsSync(chromium.executablePath()) || attempt('playwright', ['install', '--no-shell', 'chromium'])) {
    return chromium.executablePath();
  }
  if (process.getuid?.() === 0 && attempt('apt-get', ['update', '-qq'])) {
    process.env.DEBIAN_FRONTEND = 'noninteractive';
    attempt('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'chromium']);
  }
  const installed = onPath();
  if (installed) return installed;
  console.error(
    'No browser could be installed. Install Chromium or Chrome, and put it on PATH or in PLANEDECK_BROWSER.',
  );
  process.exit(1);
}
