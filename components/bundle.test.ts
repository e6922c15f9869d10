import { build } from 'esbuild';
import { expect, it } from 'vitest';

const FRAME = ['components/api/query-provider.tsx', 'app/(console)/layout.tsx', 'app/(console)/error.tsx'];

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
  expect(await importersOfZod(...FRAME, 'app/(console)/control-planes/page.tsx')).toEqual([]);
  expect(await importersOfZod('app/(console)/control-planes/new/page.tsx')).toContain('lib/schemas/fields.ts');
});

it('loads the code for linked clusters only on demand', async () => {
  const entryPoints = [...FRAME, 'app/(console)/control-planes/page.tsx'];
  const options = { bundle: true, write: false, metafile: true, outdir: 'unused', packages: 'external' };
  const { inputs } = (await build({ ...options, entryPoints })).metafile;
  const atOnce = new Set(entryPoints);
  for (const file of atOnce)
    for (const { path, kind, external } of inputs[file].imports)
      if (!external && kind !== 'dynamic-import') atOnce.add(path);
  const isForLinks = (file: string) => /^(lib\/links|components\/clusters)\/|switcher|use-links/.test(file);
  expect(Object.keys(inputs).filter(isForLinks)).toContain('components/shell/switcher.tsx');
  expect([...atOnce].filter(isForLinks)).toEqual([]);
});
