import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import { API_ROOT, splitRoute, type Call, type Method } from '@/lib/contract/call';
import { CONTRACT, errorReply, TOPICS } from '@/lib/contract/contract';
import { streamedFile, uploadedFile } from '@/lib/schemas/fields';
import manifest from '@/package.json' with { type: 'json' };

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
  return body !== undefined && (FILE_BODIES.has(body) || !body.safeParse(undefined).success);
}

const json = (schema: z.ZodType): Record<string, { schema: z.ZodType }> => ({ 'application/json': { schema } });
const FILE = { schema: z.string() };
const BINARY = { schema: z.string().meta({ format: 'binary' }) };
const FILE_BODIES = new Map<z.ZodType, Record<string, typeof FILE>>([
  [uploadedFile, { 'application/yaml': FILE, 'application/json': FILE }],
  [streamedFile, { 'application/gzip': BINARY }],
]);

/** Made from the very schemas that validate the requests and type the replies. */
export function openApiDocument(): { openapi: string } {
  const api = new OpenAPIHono();
  const registry = api.openAPIRegistry;
  registry.registerComponent('securitySchemes', 'bearer', {
    type: 'http',
    scheme: 'bearer',
    description: 'A token that the management cluster accepts.',
  });
  registry.registerComponent('securitySchemes', 'login', {
    type: 'apiKey',
    in: 'cookie',
    name: 'planedeck_login',
    description: 'With links over https, its name begins with `__Host-`.',
  });
  for (const [tag, calls] of Object.entries(TOPICS))
    for (const [operationId, call] of Object.entries(calls))
      registry.registerPath({ operationId, tags: [tag], ...describe(call) });
  return api.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'Planedeck', description: manifest.description, version: manifest.version },
    servers: [{ url: API_ROOT }],
    security: [{ bearer: [] }, { login: [] }],
    tags: Object.keys(TOPICS).map((name) => ({ name })),
  });
}

function describe(call: Call): RouteConfig {
  const { summary, params, query, body, status = 200, reply, dryRunReply, refusal, produces, file, anonymous } = call;
  const [method, path] = splitRoute(call);
  const content = body && (FILE_BODIES.get(body) ?? json(body));
  return {
    method: method.toLowerCase() as Lowercase<Method>,
    path,
    summary,
    ...(anonymous && { security: [] }),
    request: {
      params: params as z.ZodObject,
      query: query as z.ZodObject,
      body: content && { required: needsBody(call), content },
    },
    responses: {
      [status]: {
        description: 'Success.',
        content: produces
          ? { [produces]: file ? { schema: file } : produces === 'application/gzip' ? BINARY : FILE }
          : reply && json(dryRunReply ? z.union([reply, dryRunReply]) : reply),
      },
      default: {
        description: 'A refusal or a failure.',
        content: json(refusal ? z.union([errorReply.and(refusal), errorReply]) : errorReply),
      },
    },
  };
}
