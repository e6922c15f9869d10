import { readFileSync } from 'node:fs';
import { blocksOf } from '@/scripts/manual/markdown';

const BLOCKS = blocksOf(readFileSync(new URL('../../docs/reference/installing.md', import.meta.url), 'utf8'));

/** The manual's example that has all of these texts, with each one replaced. */
export function fromManual(replacements: Record<string, string>): string {
  const texts = Object.keys(replacements);
  const block = BLOCKS.find(({ code }) => texts.every((text) => code.includes(text)));
  if (!block) throw new Error(`No example in installing.md has all of: ${texts.join(', ')}`);
  return texts.reduce((code, text) => code.replace(text, replacements[text]), block.code);
}
