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

/** The files and packages that these load at once, and every file that they can load. */
async function loadedBy(...entryPoints: string[]) {
  const options = { bundle: true, write: false, metafile: true, outdir: 'unused', packages: 'external' };
  const { inputs } = (await build({ ...options, entryPoints })).metafile;
  const atOnce = new Set(entryPoints);
  for (const file of atOnce)
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind !== 'dynamic-import') atOnce.add(path);
  return { atOnce: [...atOnce], ever: Object.keys(inputs) };
}

it('loads the code for linked clusters only on demand', async () => {
  const { atOnce, ever } = await loadedBy(...FRAME, 'app/(console)/control-planes/page.tsx');
  const isForLinks = (file: string) =>
    /^(lib\/links|components\/clusters)\/|switcher|use-links|merged-|ask-cluster|use-clusters/.test(file);
  expect(ever.filter(isForLinks)).toContain('components/shell/switcher.tsx');
  expect(atOnce.filter(isForLinks)).toEqual([]);
});

it.each(['clusters', 'clusters/findings'])(
  'lets /%s send its requests before Zod and the CSV parser load',
  async (page) => {
    const { atOnce } = await loadedBy(`app/(console)/${page}/page.tsx`);
    expect(atOnce).toContain('components/api/use-clusters.ts');
    expect(atOnce.filter((file) => /^(zod|csv-parse)/.test(file))).toEqual([]);
  },
);
