import { API_ROOT, splitRoute, type Call } from '@/lib/contract/call';
import { CONTRACT } from '@/lib/contract/contract';
import { uploadedFile } from '@/lib/schemas/fields';

const ROUTES = Object.values<Call>(CONTRACT)
  .map(splitRoute)
  .map(([method, path]) => ({
    method,
    template: API_ROOT + path,
    pattern: new RegExp(`^${API_ROOT}${path.replace(/\{\w+\}/g, '[^/]+')}$`),
  }))
  // Those with fewer parameters first, since `/migrations/inventory` is not the migration of that name.
  .sort((a, b) => a.template.split('{').length - b.template.split('{').length);

/** The route that a path belongs to, so that a metric's labels are few and name nobody. */
export function routeTemplate(path: string): string {
  return ROUTES.find(({ pattern }) => pattern.test(path))?.template ?? 'unknown';
}

export function methodsAt(path: string): string[] {
  const wanted = routeTemplate(path);
  return ROUTES.filter(({ template }) => template === wanted).map(({ method }) => method);
}

export function needsBody({ body }: Call): boolean {
  return body === uploadedFile || body?.safeParse(undefined).success === false;
}
