export interface Block {
  /** The heading that it stands under. */
  heading: string;
  language: string;
  code: string;
}

const FENCE = /^( *)```(\w*)\n([\s\S]*?)^\1```$/gm;
const HEADING = /^#+ (.+)$/gm;

/** The page with its code blanked, and every offset as it was. */
const proseOf = (page: string): string => page.replace(FENCE, (block) => block.replace(/./g, ' '));

export function blocksOf(page: string): Block[] {
  const headings = [...proseOf(page).matchAll(HEADING)];
  return [...page.matchAll(FENCE)].map(({ index, 2: language = '', 3: code = '' }) => ({
    heading: headings.findLast((heading) => heading.index < index)?.[1] ?? '',
    language,
    code,
  }));
}

/** As GitHub makes it. */
export function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');
}

export function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(HEADING)].map(([, heading = '']) => anchorOf(heading));
}

export function relativeLinksOf(page: string): string[] {
  const targets = [...proseOf(page).matchAll(/\]\(([^)\s]+)\)/g)].map(([, target = '']) => target);
  return targets.filter((target) => !/^[a-z]+:/.test(target));
}

export function table(heading: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [heading, heading.map(() => '---'), ...rows].map(line).join('\n');
}

export function generatedFrom(source: string): string {
  return `<!-- Generated from ${source}. To update it: npx vitest run manual --project=unit --update -->`;
}
