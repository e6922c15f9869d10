import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { expect, test } from 'vitest';
import { findProgram, pathDirectories } from '@/server/process/programs';
import { apiReference } from './api-reference';
import { cliReference, commandsByName } from './cli-reference';
import { anchorsOf, blocksOf, relativeLinksOf } from './markdown';

const ROOT = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const manual = readdirSync(join(ROOT, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CONTRIBUTING.md', 'SECURITY.md', ...manual];

test.each([
  ['api.md', apiReference],
  ['cli.md', cliReference],
])('docs/reference/%s is what the code gives', async (name, generate) => {
  const filepath = join(ROOT, 'docs/reference', name);
  const page = await format(generate(), { ...(await resolveConfig(filepath)), plugins: [], filepath });
  await expect(page).toMatchFileSnapshot(filepath);
});

test('every relative link leads to a file, and to a heading in it', () => {
  const broken = pages.flatMap((page) =>
    relativeLinksOf(read(page))
      .filter((link) => {
        const [file, anchor] = link.split('#');
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(read(target)).includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  expect(manual.filter((page) => !relativeLinksOf(read('README.md')).includes(page))).toEqual([]);
});

test('every example names a command and flags that exist, even where no test runs it', () => {
  const commands = [...commandsByName()];
  const examples = pages
    .flatMap((page) => blocksOf(read(page)))
    .filter(({ language }) => language === 'sh' || language === 'bash')
    .flatMap(({ code }) => [...code.matchAll(/(?<=^|\$\(|-- )planedeck [^|#\n]+/gm)].map(([line]) => line));
  const wrong = examples.filter((line) => {
    const [, command] = commands.find(([name]) => `${line} `.startsWith(`${name} `)) ?? [];
    const flags = line.split(' ').filter((word) => /^--?[a-z]/.test(word));
    return !command || flags.some((flag) => !command.options.some(({ long, short }) => [long, short].includes(flag)));
  });
  expect([examples.length > 0, wrong]).toEqual([true, []]);
});

const actionlint = findProgram('actionlint', pathDirectories(process.env));

test.skipIf(!actionlint)('the workflow for pull requests is valid (needs actionlint)', () => {
  const input = blocksOf(read('docs/guides/pull-requests.md')).find(({ language }) => language === 'yaml').code;
  const { status, stdout, stderr } = spawnSync(actionlint, ['-'], { input, encoding: 'utf8' });
  expect([status, stdout + stderr]).toEqual([0, '']);
});
