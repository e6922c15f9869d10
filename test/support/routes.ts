import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const ROUTES = join(import.meta.dirname, '../../app/api/v1');

/** Every call that the route files export, as `METHOD /template`. */
export function exportedCalls() {
  const files = readdirSync(ROUTES, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('route.ts'));
  return files
    .flatMap((file) => {
      const template = `/${file}`.replace(/\/route\.ts$/, '').replace(/\[(\w+)\]/g, '{$1}');
      const methods = readFileSync(join(ROUTES, file), 'utf8').matchAll(/\b(?:as|const|function) ([A-Z]{3,7})\b/g);
      return [...methods].map(([, method]) => `${method} ${template}`);
    })
    .sort();
}
