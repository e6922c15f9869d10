import { SUMMARIES } from './summaries';

export const API_ROOT = '/api/v1';

/** Those with fewer parameters first, since `/migrations/inventory` is not the migration of that name. */
const TEMPLATES = [...new Set(Object.keys(SUMMARIES).map((call) => API_ROOT + call.replace(/^\w+ /, '')))]
  .sort((a, b) => a.split('{').length - b.split('{').length)
  .map((template) => ({ template, pattern: new RegExp(`^${template.replace(/\{\w+\}/g, '[^/]+')}$`) }));

/** The route that a path belongs to, so that a metric's labels are few and name nobody. */
export function routeTemplate(path: string): string {
  return TEMPLATES.find(({ pattern }) => pattern.test(path))?.template ?? 'unknown';
}
