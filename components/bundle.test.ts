import { build } from 'esbuild';
import { expect, it } from 'vitest';

/** The modules that import Zod, of those that a file loads at once. The palette and a dialog are fetched on first use. */
async function importersOfZod(...entryPoints: string[]) {
  const options = {
    bundle: true,
    write: false,
    metafile: true,
    outdir: 'unused',
    external: ['./palette', './bulk-dialog'],
  };
  const { inputs } = (await build({ ...options, entryPoints, packages: 'external' })).metafile;
  return Object.keys(inputs).filter((file) => inputs[file].imports.some(({ path }) => path === 'zod'));
}

it('keeps Zod out of the fleet page, whose script has a budget', async () => {
  const frame = ['components/api/query-provider.tsx', 'app/(console)/layout.tsx', 'app/(console)/error.tsx'];
  expect(await importersOfZod(...frame, 'app/(console)/control-planes/page.tsx')).toEqual([]);
  expect(await importersOfZod('app/(console)/control-planes/new/page.tsx')).toContain('lib/schemas/fields.ts');
});
