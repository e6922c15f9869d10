import { ensureBrowser } from './browser.js';
import { ensureBuild, run } from './setup.js';

if (!process.env.PLANEDECK_REFERENCE_DIR) {
  console.error(
    "Traefik needs Gateway API's own CRDs. Set PLANEDECK_REFERENCE_DIR to a folder that has them in gateway-crds, " +
      'as docs/reference/testing.md describes.',
  );
  process.exit(1);
}

await ensureBuild();
process.env.PLANEDECK_BROWSER = await ensureBrowser({ light: true });

run('vitest', ['run', '--project=front', ...process.argv.slice(2)]);
