import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { blocksOf } from '@/scripts/manual/markdown';

/** Where the guide's repositories are. The test's own folder takes its place. */
export const GIT_HOST = 'https://git.example.com';

const PAGES = ['guides/argo-cd.md', 'reference/addons.md'];
const HEREDOC = /<<'END'\n([^]*?)^END$/gm;

const documents = PAGES.flatMap((page) => blocksOf(readFileSync(join(import.meta.dirname, '../../docs', page), 'utf8')))
  .flatMap(({ language, code }) => (language === 'yaml' ? [code] : [...code.matchAll(HEREDOC)].map(([, text]) => text)))
  .flatMap((text) => parseAllDocuments(text).map((document) => document.toJS()));

/** An object as the manual shows it, with the reader's own values in place of some of its words. */
export function shown(kind: string, name: string, values: Record<string, string> = {}) {
  const found = documents.find((each) => each?.kind === kind && each.metadata.name === name);
  if (!found) throw new Error(`The manual shows no ${kind} named ${name}.`);
  const fill = (text: string) => Object.entries(values).reduce((all, [from, to]) => all.replaceAll(from, to), text);
  return JSON.parse(JSON.stringify(found), (_, value) => (typeof value === 'string' ? fill(value) : value));
}
