import { z } from 'zod';
import { ERROR_CODES } from '@/lib/problems/catalogue';
import { description, version } from '@/package.json';
import type { RouteHandler, Signature } from '../http/operation';
import { SUMMARIES } from '../openapi/summaries';
import { API_ROOT } from '../openapi/templates';

/** Route files by their path below `app/api/v1`, each with its handlers by method. */
export type RouteFiles = Record<string, Record<string, RouteHandler>>;

const ERROR = z.object({
  error: z.object({
    code: z.enum(ERROR_CODES),
    message: z.string(),
    field: z.string().optional(),
    line: z.number().optional(),
    suggestedName: z.string().optional(),
    candidates: z.array(z.string()).optional(),
    retryAfter: z.number().optional(),
  }),
});

const FILE = { required: true, content: { 'application/yaml': {}, 'application/json': {} } };

function templateOf(file: string): string {
  return file.replace(/^.*\/api\/v1|\/route\.ts$/g, '').replace(/\[(\w+)\]/g, '{$1}');
}

/** Made from the very schemas that validate the requests. Replies are described in the manual. */
export function openApiDocument(files: RouteFiles): object {
  const paths = Object.entries(files).map(([file, handlers]) => {
    const template = templateOf(file);
    const operations = Object.entries(handlers).map(([method, { signature }]) => [
      method.toLowerCase(),
      describe(method, template, signature),
    ]);
    return [template, Object.fromEntries(operations)];
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Planedeck', description, version },
    servers: [{ url: API_ROOT }],
    security: [{ bearer: [] }, { login: [] }],
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer', description: 'A token that the management cluster accepts.' },
        login: { type: 'apiKey', in: 'cookie', name: 'planedeck_login' },
      },
      schemas: { Error: schemaOf(ERROR) },
      responses: {
        Error: { description: 'A refusal or a failure.', ...asJson({ $ref: '#/components/schemas/Error' }) },
      },
    },
  };
}

function describe(
  method: string,
  template: string,
  { params, query, body, takesFile, status = 200, anonymous }: Signature,
): object {
  const words = template.split(/\W+/).map((word) => word.charAt(0).toUpperCase() + word.slice(1));
  return {
    operationId: method.toLowerCase() + words.join(''),
    summary: SUMMARIES[`${method} ${template}`],
    security: anonymous ? [] : undefined,
    parameters: [...parametersOf(params, 'path'), ...parametersOf(query, 'query')],
    requestBody: takesFile ? FILE : body && { required: !body.safeParse(undefined).success, ...asJson(schemaOf(body)) },
    responses: { [status]: { description: 'Success.' }, default: { $ref: '#/components/responses/Error' } },
  };
}

function parametersOf(schema: z.ZodType | undefined, place: 'path' | 'query'): object[] {
  const { properties = {}, required = [] } = schema ? schemaOf(schema) : {};
  return Object.entries(properties).map(([name, property]) => ({
    name,
    in: place,
    required: place === 'path' || required.includes(name),
    schema: property,
  }));
}

function schemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  return { ...z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), $schema: undefined };
}

function asJson(schema: object): object {
  return { content: { 'application/json': { schema } } };
}
