import { readdirSync } from 'node:fs';

/** The URL of every page under a folder of the project, with its parameters in brackets. */
export function pagesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('page.tsx'))
    .map((file) => `/${file}`.replace(/\/page\.tsx$|\/\(\w+\)/g, ''))
    .sort();
}

export const consolePages = (): string[] => pagesUnder('app/(console)');

/** `parameters` maps the beginning of a page's URL, as `pagesUnder` gives it, to that of a real one. */
export function fillPage(template: string, parameters: Record<string, string>): string {
  const path = Object.entries(parameters).reduce((text, [from, to]) => text.replace(from, to), template);
  if (path.includes('[')) throw new Error(`Nothing fills the parameters of the page ${template}.`);
  return path;
}
