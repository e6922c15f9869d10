import type { Definition } from './apis';

/* The OpenAPI of one version of a CRD. Its schemas follow the rules by which an API server publishes them. */

type Dialect = 'v2' | 'v3';
type Version = Definition['spec']['versions'][number];

export interface Schema {
  type?: string;
  description?: string;
  nullable?: boolean;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  [keyword: string]: unknown;
}

const META = 'io.k8s.apimachinery.pkg.apis.meta.v1';
/** The schemas of Kubernetes' own that those of a CRD refer to. */
export const SHARED_SCHEMAS = {
  objectMeta: `${META}.ObjectMeta`,
  listMeta: `${META}.ListMeta`,
  status: `${META}.Status`,
  patch: `${META}.Patch`,
  deleteOptions: `${META}.DeleteOptions`,
  scale: 'io.k8s.api.autoscaling.v1.Scale',
};

const KIND = 'x-kubernetes-group-version-kind';
const KEEPS_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
const INT_OR_STRING = [{ type: 'integer' }, { type: 'string' }];

function referenceTo(name: string, dialect: Dialect, description?: string): Schema {
  if (dialect === 'v2') return { $ref: `#/definitions/${name}`, description };
  const reference = { $ref: `#/components/schemas/${name}` };
  // OpenAPI 3.0 ignores whatever stands beside a reference.
  return description ? { allOf: [reference], description } : reference;
}

function objectFields(dialect: Dialect, metadata = SHARED_SCHEMAS.objectMeta): Record<string, Schema> {
  return {
    apiVersion: { type: 'string', description: 'The API group and version that this object is written in.' },
    kind: { type: 'string', description: 'The kind of this object, in CamelCase.' },
    metadata: referenceTo(metadata, dialect, 'The standard metadata.'),
  };
}

/** OpenAPI v2 cannot say all that a CRD can, and kubectl must not refuse what the server would take. */
function loosenForV2(schema: Schema): void {
  const isNullable = (field?: Schema | boolean): boolean => typeof field === 'object' && field.nullable === true;
  const { properties, additionalProperties } = schema;
  schema.required = schema.required?.filter((name) => !isNullable(properties?.[name]));
  if (!schema.required?.length || isNullable(additionalProperties)) delete schema.required;
  if (schema.nullable || schema[KEEPS_UNKNOWN]) {
    delete schema.items;
    delete schema.properties;
    if (schema.nullable || schema.type === 'object' || schema.type === 'array') delete schema.type;
  }
  for (const keyword of ['allOf', 'oneOf', 'anyOf', 'not', 'nullable', 'default']) delete schema[keyword];
}

function published(written: Schema, dialect: Dialect): Schema {
  const schema = { ...written };
  delete schema.example;
  delete schema.externalDocs;
  if (dialect === 'v2') loosenForV2(schema);
  else if (schema['x-kubernetes-int-or-string'] && !schema.allOf) schema.anyOf ??= INT_OR_STRING;

  const { properties, items, additionalProperties } = schema;
  if (properties)
    schema.properties = Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [name, published(field, dialect)]),
    );
  if (items) schema.items = published(items, dialect);
  if (typeof additionalProperties === 'object') schema.additionalProperties = published(additionalProperties, dialect);
  if (schema['x-kubernetes-embedded-resource'] && !(dialect === 'v2' && schema[KEEPS_UNKNOWN])) {
    schema.properties = { ...schema.properties, ...objectFields(dialect) };
    schema.required = [...new Set([...(schema.required ?? []), 'kind', 'apiVersion'])];
  }
  return schema;
}

function objectSchema(crd: Definition, version: Version, dialect: Dialect): Schema {
  const written = version.schema?.openAPIV3Schema as Schema | undefined;
  if (!written || (dialect === 'v2' && (written[KEEPS_UNKNOWN] || crd.spec.preserveUnknownFields)))
    return { type: 'object' };
  const schema = published(written, dialect);
  return { ...schema, properties: { ...schema.properties, ...objectFields(dialect) } };
}

const WRITE_OPTIONS = { dryRun: 'string', fieldManager: 'string', fieldValidation: 'string' };
const DELETE_OPTIONS = { dryRun: 'string', gracePeriodSeconds: 'integer', propagationPolicy: 'string' };
const LIST_OPTIONS = {
  allowWatchBookmarks: 'boolean',
  continue: 'string',
  fieldSelector: 'string',
  labelSelector: 'string',
  limit: 'integer',
  resourceVersion: 'string',
  resourceVersionMatch: 'string',
  sendInitialEvents: 'boolean',
  timeoutSeconds: 'integer',
  watch: 'boolean',
};
const OBJECT_TYPES = ['application/json', 'application/yaml'];
/** Without a strategic merge patch, which kubectl would otherwise send. */
const PATCH_TYPES = ['application/json-patch+json', 'application/merge-patch+json', 'application/apply-patch+yaml'];

/** By Kubernetes' name for each action. kubectl looks for `fieldValidation` to learn that the server validates. */
const ACTIONS = {
  list: { method: 'get', verb: 'list', options: LIST_OPTIONS },
  post: { method: 'post', verb: 'create', options: WRITE_OPTIONS },
  deletecollection: { method: 'delete', verb: 'deleteCollection', options: LIST_OPTIONS },
  get: { method: 'get', verb: 'read', options: { resourceVersion: 'string' } },
  put: { method: 'put', verb: 'replace', options: WRITE_OPTIONS },
  delete: { method: 'delete', verb: 'delete', options: DELETE_OPTIONS },
  patch: { method: 'patch', verb: 'patch', options: { ...WRITE_OPTIONS, force: 'boolean' } },
};
type Action = keyof typeof ACTIONS;

function parameter(name: string, place: 'query' | 'path', type: string, dialect: Dialect): object {
  return {
    name,
    in: place,
    ...(place === 'path' && { required: true }),
    ...(dialect === 'v2' ? { type } : { schema: { type } }),
  };
}

/** The parameters, body and responses of an action on an object with the schema `subject`. */
function exchange(action: Action, subject: string, dialect: Dialect): object {
  const { patch, deleteOptions, status } = SHARED_SCHEMAS;
  const bodies: Partial<Record<Action, string>> = { post: subject, put: subject, patch, delete: deleteOptions };
  const body = bodies[action] && referenceTo(bodies[action], dialect);
  const answer = referenceTo(action.startsWith('delete') ? status : subject, dialect);
  const consumes = action === 'patch' ? PATCH_TYPES : OBJECT_TYPES;
  const required = action !== 'delete';
  const parameters = Object.entries(ACTIONS[action].options).map(([name, type]) =>
    parameter(name, 'query', type, dialect),
  );
  const content = (types: string[], schema: Schema): object =>
    Object.fromEntries(types.map((type) => [type, { schema }]));
  const result = dialect === 'v2' ? { schema: answer } : { content: content(OBJECT_TYPES, answer) };
  const responses = {
    200: { description: 'OK', ...result },
    ...((action === 'post' || action === 'put') && { 201: { description: 'Created', ...result } }),
    401: { description: 'Unauthorized' },
  };
  if (dialect === 'v3')
    return { parameters, requestBody: body && { content: content(consumes, body), required }, responses };
  if (body) parameters.unshift({ name: 'body', in: 'body', required, schema: body });
  return { consumes, produces: OBJECT_TYPES, parameters, responses };
}

const capitalised = (text: string): string =>
  text.replace(/(?:^|[.-]+)(\w)/g, (_, first: string) => first.toUpperCase());

export function customOpenApi(
  crd: Definition,
  version: Version,
  dialect: Dialect,
): { paths: Record<string, object>; schemas: Record<string, Schema> } {
  const { group, names, scope } = crd.spec;
  const { plural, kind, listKind = `${kind}List` } = names;
  const kindOf = (name: string): object => ({ group, version: version.name, kind: name });
  const nameOf = (name: string): string => [...group.split('.').reverse(), version.name, name].join('.');
  const [one, list] = [nameOf(kind), nameOf(listKind)];

  const paths: Record<string, object> = {};
  const add = (path: string, actions: Action[], suffix = '', subject = one): void => {
    const noun = `${capitalised(`${group}.${version.name}`)}${path.includes('{namespace}') ? 'Namespaced' : ''}${kind}`;
    const operations = actions.map((action) => [
      ACTIONS[action].method,
      {
        operationId: ACTIONS[action].verb + noun + suffix,
        ...exchange(action, action === 'list' ? list : subject, dialect),
        'x-kubernetes-action': action,
        [KIND]: kindOf(kind),
      },
    ]);
    const parameters = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) =>
      parameter(name, 'path', 'string', dialect),
    );
    paths[`/apis/${group}/${version.name}/${path}`] = { ...Object.fromEntries(operations), parameters };
  };
  const root = scope === 'Namespaced' ? `namespaces/{namespace}/${plural}` : plural;
  if (scope === 'Namespaced') add(plural, ['list'], 'ForAllNamespaces');
  add(root, ['list', 'post', 'deletecollection']);
  add(`${root}/{name}`, ['get', 'put', 'delete', 'patch']);
  if (version.subresources?.status) add(`${root}/{name}/status`, ['get', 'put', 'patch'], 'Status');
  if (version.subresources?.scale) add(`${root}/{name}/scale`, ['get', 'put', 'patch'], 'Scale', SHARED_SCHEMAS.scale);

  const fields = version.selectableFields?.map(({ jsonPath }) => ({ fieldPath: jsonPath.replace(/^\./, '') }));
  const marks = (name: string): Schema => ({ [KIND]: [kindOf(name)], 'x-kubernetes-selectable-fields': fields });
  const items = { type: 'array', description: `List of ${plural}.`, items: referenceTo(one, dialect) };
  return {
    paths,
    schemas: {
      [one]: { ...objectSchema(crd, version, dialect), ...marks(kind) },
      [list]: {
        type: 'object',
        description: `${listKind} is a list of ${kind}`,
        required: ['items'],
        properties: { ...objectFields(dialect, SHARED_SCHEMAS.listMeta), items },
        ...marks(listKind),
      },
    },
  };
}
