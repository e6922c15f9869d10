import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { attempt } from './setup.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
/** Debian's package and program. It draws the same pages with a third less work, having no browser around them. */
const HEADLESS_SHELL = 'chromium-headless-shell';

/**
 * @param {string[]} names
 * @returns {string | undefined}
 */
function onPath(names) {
  const directories = process.env.PATH?.split(delimiter) ?? [];
  return names
    .flatMap((name) => directories.map((directory) => join(directory, name)))
    .find((file) => existsSync(file));
}

/**
 * A Chromium for the browser tests: PLANEDECK_BROWSER or PATH, else Playwright's download, else as root the system's.
 * @param {{ light?: boolean }} [options] `light` prefers the headless shell, where speed is not what is measured
 * @returns {Promise<string>} its path, which is empty for Playwright's own shell, since Playwright finds that itself
 */
export async function ensureBrowser({ light = false } = {}) {
  const names = light ? [HEADLESS_SHELL, ...NAMES] : NAMES;
  const present = process.env.PLANEDECK_BROWSER || onPath(names);
  if (present) return present;

  if (light && attempt('playwright', ['install', '--only-shell', 'chromium'])) return '';
  const { chromium } = await import('@playwright/test');
  if (existsSync(chromium.executablePath()) || attempt('playwright', ['install', '--no-shell', 'chromium'])) {
    return chromium.executablePath();
  }
  if (process.getuid?.() === 0 && attempt('apt-get', ['update', '-qq'])) {
    process.env.DEBIAN_FRONTEND = 'noninteractive';
    // Not every distribution has the shell.
    const packages = light ? [HEADLESS_SHELL, 'chromium'] : ['chromium'];
    packages.some((name) => attempt('apt-get', ['install', '-y', '-qq', '--no-install-recommends', name]));
  }
  const installed = onPath(names);
  if (installed) return installed;
  console.error(
    'No browser could be installed. Install Chromium or Chrome, and put it on PATH or in PLANEDECK_BROWSER.',
  );
  process.exit(1);
}
