import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import config from '../.dependency-cruiser.js';

const ROOT = join(import.meta.dirname, '..');

/** A file, what it imports a type from, and the rule that this breaks. */
const CASES = [
  ['lib/kube/up', '../schemas/target', 'lib-layers'],
  ['lib/kube/record', '../state', 'lib-layers'],
  ['lib/guards/feature', '../routing/target', 'lib-layers'],
  ['lib/text', './tenants/target', 'lib-layers'],
  ['lib/fleet/down', '../claims/target', 'nothing'],
  ['lib/routing/call', '../contract/target', 'contract-on-top'],
  ['lib/routing/served', '@/server/kube/target', 'lib-is-pure'],
  ['lib/routing/drawn', 'react', 'lib-is-pure'],
  ['lib/routing/read', 'node:fs', 'lib-does-no-io'],
  ['components/fleet/served', '@/server/kube/target', 'components-direction'],
  ['components/fleet/other', '../tenants/target', 'features-apart'],
  ['components/fleet/drawn', '../ui/target', 'nothing'],
  ['server/kube/drawn', '@/components/ui/target', 'server-direction'],
  ['server/cluster/jobs/known', '../../migration/target', 'server-base'],
  ['server/app/boxed', '../sandbox/target', 'sandbox-from-cli'],
  ['server/cli/boxed', '../sandbox/target', 'nothing'],
  ['server/sandbox/operator/judged', '@/lib/guards/target', 'independent-operator'],
];
/** No file is in a circle here: only the folders are. */
const CIRCLES = [
  ['lib/one', 'lib/two'],
  ['server/one', 'server/two'],
  ['components/api', 'components/shared'],
];

let violations;

beforeAll(() => {
  const folder = mkdtempSync(join(tmpdir(), 'planedeck-layers-'));
  const write = (file, text) => {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text);
  };
  const halves = CIRCLES.flatMap((pair) => [pair, pair.toReversed()]);
  for (const [file, source] of [...CASES, ...halves.map(([from, to]) => [`${from}/half`, `@/${to}/target`])]) {
    write(`${file}.ts`, `import type { Thing } from '${source}';`);
    if (source.includes('/')) write(`${source.startsWith('@') ? source.slice(2) : join(file, '..', source)}.ts`, '');
  }
  // An import is seen to be of types only if its package can be found.
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(join(ROOT, 'node_modules/@kubernetes'), join(folder, 'node_modules/@kubernetes'));
  write('lib/kube/typed.ts', "import type { V1Secret } from '@kubernetes/client-node';");
  write('lib/kube/loaded.ts', "import { KubeConfig } from '@kubernetes/client-node';");
  write('lib/kube/hen.ts', "import type { Thing } from './egg';");
  write('lib/kube/egg.ts', "import type { Thing } from './hen';");
  write('tsconfig.json', JSON.stringify({ compilerOptions: { paths: { '@/*': ['./*'] } } }));

  const args = ['--config', join(ROOT, '.dependency-cruiser.js'), '--output-type=json', 'components', 'lib', 'server'];
  const output = execFileSync(join(ROOT, 'node_modules/.bin/depcruise'), args, { cwd: folder, encoding: 'utf8' });
  rmSync(folder, { recursive: true });
  violations = JSON.parse(output).summary.violations;
}, 60_000);

const brokenBy = (path) => violations.filter(({ from }) => from === path).map(({ rule }) => rule.name);

test.each(CASES)('%s importing %s breaks %s', (file, _, rule) => {
  expect(brokenBy(`${file}.ts`)).toEqual(rule === 'nothing' ? [] : [rule]);
});

test.each(CIRCLES)('%s and %s may not import each other', (...folders) => {
  expect(folders.flatMap(brokenBy)).toContain('no-folder-circles');
});

test('two files may not import each other, even for types', () => {
  expect(['lib/kube/hen.ts', 'lib/kube/egg.ts'].flatMap(brokenBy)).toContain('no-file-circles');
});

test('lib may import only types from the Kubernetes client library', () => {
  expect(['lib/kube/typed.ts', 'lib/kube/loaded.ts'].map(brokenBy)).toEqual([[], ['kubernetes-library-in-server']]);
});

test('every rule is seen to fail', () => {
  expect(new Set(violations.map(({ rule }) => rule.name))).toEqual(new Set(config.forbidden.map(({ name }) => name)));
});
