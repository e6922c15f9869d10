import type { z } from 'zod';
import { API_ROOT, splitRoute, type Call } from '@/lib/contract/call';
import { TOPICS } from '@/lib/contract/contract';
import { openApiDocument } from '@/server/app/routes';
import { anchorOf, generatedFrom, table } from './markdown';

interface Schema {
  $ref?: string;
  type?: string | string[];
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

type Content = Record<string, { schema: Schema }>;

interface Operation {
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

interface Document {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

/** The calls come from the contract, and their types from the OpenAPI document that is made of it. */
export function apiReference(): string {
  const { paths, components } = openApiDocument() as unknown as Document;
  const operationOf = (call: Call): Operation => {
    const [method, path] = splitRoute(call);
    const operation = paths[path]?.[method.toLowerCase()];
    if (!operation) throw new Error(`The OpenAPI document lacks ${call.route}.`);
    return operation;
  };
  const topics = [...Object.keys(TOPICS), 'Types'];
  return [
    generatedFrom('lib/contract'),
    '# API calls',
    `Every path is under \`${API_ROOT}\`. A field marked \`?\` is optional, and durations are in seconds. ` +
      '[Using the API](api-usage.md) covers signing in, errors, limits and dry runs.',
    topics.map((topic) => `- [${topic}](#${anchorOf(topic)})`).join('\n'),
    ...Object.entries(TOPICS).flatMap(([topic, calls]) => [
      `## ${topic}`,
      ...Object.entries(calls).flatMap(([id, call]) => callSection(id, call, operationOf(call))),
    ]),
    '## Types',
    ...Object.entries(components.schemas)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .flatMap(([name, schema]) => [`### ${name} type`, fieldsOf(schema)]),
  ].join('\n\n');
}

function callSection(id: string, call: Call, { parameters = [], requestBody, responses }: Operation): string[] {
  const status = call.status ?? 200;
  const reply = responses[status]?.content?.['application/json']?.schema;
  const body = requestBody?.content['application/json']?.schema;
  const inputs = [
    ...parameters
      .filter((parameter) => parameter.in === 'query')
      .map(({ name, required, schema }) => [
        'query',
        label(name, required),
        isSwitch(call, name) ? '`true` or `false`' : inputType(schema),
      ]),
    ...Object.entries(body?.properties ?? {}).map(([name, schema]) => [
      'body',
      label(name, body?.required?.includes(name)),
      inputType(schema),
    ]),
    ...(body && !body.properties ? [['body', '', body.type === 'string' ? 'a file' : typeOf(body)]] : []),
  ];
  const gives = [call.produces && `\`${call.produces}\``, reply && typeOf(reply)].filter(Boolean).join(', ');
  return [
    `### ${id}`,
    `\`${call.route}\``,
    `${call.summary}.${call.anonymous ? ' Needs no sign-in.' : ''} Answers ${status}${gives && ` with ${gives}`}.`,
    inputs.length > 0 ? table(['In', 'Field', 'Type'], inputs) : '',
  ];
}

/** OpenAPI calls these strings, as all of a query is. */
function isSwitch({ query }: Call, name: string): boolean {
  const field = (query as z.ZodObject).shape[name] as z.ZodType;
  return field.safeParse('true').data === true;
}

function fieldsOf(schema: Schema): string {
  if (!schema.properties) return typeOf(schema);
  return Object.entries(schema.properties)
    .map(([name, field]) => `- ${label(name, schema.required?.includes(name))}: ${typeOf(field)}`)
    .join('\n');
}

const label = (name: string, required = false): string => `\`${name}${required ? '' : '?'}\``;

function inputType(schema: Schema): string {
  const { minimum, maximum = Number.MAX_SAFE_INTEGER } = schema;
  return [
    typeOf(schema),
    minimum !== undefined && `from ${minimum}${maximum < Number.MAX_SAFE_INTEGER ? ` to ${maximum}` : ''}`,
    schema.default !== undefined && `by default \`${JSON.stringify(schema.default)}\``,
  ]
    .filter(Boolean)
    .join(', ');
}

function typeOf(schema: Schema): string {
  const name = schema.$ref?.split('/').pop();
  if (name) return `[${name}](#${anchorOf(`${name} type`)})`;
  if (schema.allOf) return schema.allOf.map(typeOf).join(' and ');
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return [...new Set(choices.map(typeOf))].join(' or ');
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => `\`${String(value)}\``).join(' or ');
  if (Array.isArray(schema.type)) return schema.type.map((type) => typeOf({ ...schema, type })).join(' or ');
  if (schema.type === 'array') return `list of ${grouped(schema.items ?? {})}`;
  if (schema.type !== 'object') return schema.type ?? 'any';
  const fields = Object.entries(schema.properties ?? {});
  if (fields.length > 0)
    return `{ ${fields.map(([key, field]) => `${label(key, schema.required?.includes(key))}: ${typeOf(field)}`).join(', ')} }`;
  return typeof schema.additionalProperties === 'object' ? `map of ${grouped(schema.additionalProperties)}` : 'object';
}

function grouped(schema: Schema): string {
  const type = typeOf(schema);
  return / (or|and) /.test(type.replace(/\{.*\}/, '')) ? `(${type})` : type;
}
