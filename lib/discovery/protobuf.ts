import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import type { DiscoveryDocument } from './documents';

/*
 * Writes discovery and OpenAPI v2 as protobuf. The field numbers are those of Kubernetes' `generated.proto` files and
 * of gnostic's `OpenAPIv2.proto`, for the fields that an API server fills.
 */

type Fields = Record<string, unknown>;
/** Writes a value as the field with this number. */
type Writer = (out: BinaryWriter, field: number, value: unknown) => void;
/** Writes the content of a message. */
type Message = (out: BinaryWriter, value: unknown) => void;

const text: Writer = (out, field, value) => out.tag(field, WireType.LengthDelimited).string(String(value));
/** For a boolean or a count. */
const whole: Writer = (out, field, value) =>
  out.tag(field, WireType.Varint).uint64(Math.trunc(Math.min(Math.max(Number(value), 0), Number.MAX_SAFE_INTEGER)));
const double: Writer = (out, field, value) => out.tag(field, WireType.Bit64).double(Number(value));

function nested(content: Message): Writer {
  return (out, field, value) => {
    content(out.tag(field, WireType.LengthDelimited).fork(), value);
    out.join();
  };
}

function repeated(write: Writer): Writer {
  return (out, field, values) => [values].flat().forEach((value) => write(out, field, value));
}

/** A message with one field, which holds the value itself. */
function wrapped(field: number, write: Writer): Writer {
  return nested((out, value) => write(out, field, value));
}

/** An object, as a message with a name and a value for each of its keys. */
function entries(write: Writer): Writer {
  const entry = nested((out, pair) => {
    const [key, value] = pair as [string, unknown];
    text(out, 1, key);
    write(out, 2, value);
  });
  return (out, field, object) => Object.entries(object as Fields).forEach((pair) => entry(out, field, pair));
}

/** Any value at all, which gnostic keeps as YAML. */
const anything = wrapped(2, (out, field, value) => text(out, field, JSON.stringify(value)));

/** `extensions` is the field for the keys that begin with `x-`. */
function message(fields: Record<string, [number, Writer]>, extensions?: number): Message {
  const known = Object.entries(fields);
  return (out, value) => {
    const object = value as Fields;
    for (const [key, [field, write]] of known)
      if (object[key] !== undefined && object[key] !== null) write(out, field, object[key]);
    if (!extensions) return;
    const others = Object.entries(object).filter(([key, each]) => key.startsWith('x-') && each !== undefined);
    entries(anything)(out, extensions, Object.fromEntries(others));
  };
}

const texts = repeated(text);
const each = (content: Message): Writer => repeated(nested(content));

const groupVersion = message({ groupVersion: [1, text], version: [2, text] });
const group = message({
  name: [1, text],
  versions: [2, each(groupVersion)],
  preferredVersion: [3, nested(groupVersion)],
});
const responseKind = nested(message({ group: [1, text], version: [2, text], kind: [3, text] }));
const resource = message({
  name: [1, text],
  namespaced: [2, whole],
  kind: [3, text],
  verbs: [4, wrapped(1, texts)],
  shortNames: [5, texts],
  singularName: [6, text],
  categories: [7, texts],
  group: [8, text],
  version: [9, text],
  storageVersionHash: [10, text],
});
const aggregatedResource = message({
  resource: [1, text],
  responseKind: [2, responseKind],
  scope: [3, text],
  singularResource: [4, text],
  verbs: [5, texts],
  shortNames: [6, texts],
  categories: [7, texts],
  subresources: [8, each(message({ subresource: [1, text], responseKind: [2, responseKind], verbs: [4, texts] }))],
});
const aggregatedGroup = message({
  metadata: [1, nested(message({ name: [1, text] }))],
  versions: [2, each(message({ version: [1, text], resources: [2, each(aggregatedResource)], freshness: [3, text] }))],
});

const KINDS: Record<DiscoveryDocument['kind'], Message> = {
  APIGroupList: message({ groups: [1, each(group)] }),
  APIGroup: group,
  APIResourceList: message({ groupVersion: [1, text], resources: [2, each(resource)] }),
  APIGroupDiscoveryList: message({ items: [2, each(aggregatedGroup)] }),
};
const typeMeta = message({ apiVersion: [1, text], kind: [2, text] });

/** In Kubernetes' envelope, which names the kind. */
export function discoveryAsProtobuf(document: DiscoveryDocument): Uint8Array {
  const out = new BinaryWriter().raw(new TextEncoder().encode('k8s\0'));
  nested(typeMeta)(out, 1, document);
  nested(KINDS[document.kind])(out, 2, document);
  return out.finish();
}

const schema: Writer = nested((out, value) => schemaFields(out, value));
const schemaFields = message(
  {
    $ref: [1, text],
    format: [2, text],
    title: [3, text],
    description: [4, text],
    multipleOf: [6, double],
    maximum: [7, double],
    exclusiveMaximum: [8, whole],
    minimum: [9, double],
    exclusiveMinimum: [10, whole],
    maxLength: [11, whole],
    minLength: [12, whole],
    pattern: [13, text],
    maxItems: [14, whole],
    minItems: [15, whole],
    uniqueItems: [16, whole],
    maxProperties: [17, whole],
    minProperties: [18, whole],
    required: [19, texts],
    enum: [20, repeated(anything)],
    additionalProperties: [
      21,
      nested((out, value) => (typeof value === 'boolean' ? whole(out, 2, value) : schema(out, 1, value))),
    ],
    type: [22, wrapped(1, texts)],
    items: [23, wrapped(1, repeated(schema))],
    properties: [25, wrapped(1, entries(schema))],
  },
  31,
);

const simple = { required: [1, whole], in: [2, text], description: [3, text], name: [4, text] } satisfies Parameters<
  typeof message
>[0];
const inQuery = wrapped(3, nested(message({ ...simple, type: [6, text], uniqueItems: [20, whole] })));
const inPath = wrapped(4, nested(message({ ...simple, type: [5, text], uniqueItems: [19, whole] })));
const inBody = nested(
  message({ description: [1, text], name: [2, text], in: [3, text], required: [4, whole], schema: [5, schema] }),
);
const parameter = nested((out, value) => {
  const place = (value as Fields).in;
  return place === 'body' ? inBody(out, 1, value) : (place === 'path' ? inPath : inQuery)(out, 2, value);
});
const reference = nested(message({ $ref: [1, text] }));
const parameters = each((out, value) => ((value as Fields).$ref ? reference(out, 2, value) : parameter(out, 1, value)));
const response = wrapped(1, nested(message({ description: [1, text], schema: [2, wrapped(1, schema)] })));
const operation = nested(
  message(
    {
      tags: [1, texts],
      description: [3, text],
      operationId: [5, text],
      produces: [6, texts],
      consumes: [7, texts],
      parameters: [8, parameters],
      responses: [9, wrapped(1, entries(response))],
      schemes: [10, texts],
    },
    13,
  ),
);
const pathItem = message({
  get: [2, operation],
  put: [3, operation],
  post: [4, operation],
  delete: [5, operation],
  options: [6, operation],
  head: [7, operation],
  patch: [8, operation],
  parameters: [9, parameters],
});
const apiKey = nested(message({ type: [1, text], name: [2, text], in: [3, text], description: [4, text] }));

const openApiV2 = message({
  swagger: [1, text],
  info: [2, nested(message({ title: [1, text], version: [2, text] }))],
  paths: [8, wrapped(2, entries(nested(pathItem)))],
  definitions: [9, wrapped(1, entries(schema))],
  parameters: [10, wrapped(1, entries(parameter))],
  security: [12, repeated(wrapped(1, entries(wrapped(1, texts))))],
  securityDefinitions: [13, wrapped(1, entries(wrapped(2, apiKey)))],
});

export function openApiV2AsProtobuf(document: unknown): Uint8Array {
  const out = new BinaryWriter();
  openApiV2(out, document);
  return out.finish();
}
