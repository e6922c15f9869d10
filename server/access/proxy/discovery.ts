import { createHash } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { stringify } from 'yaml';
import { INERT_HEADERS } from '@/lib/access/headers';
import type { ProxyRequest } from '@/lib/access/request';
import type { Api, Definition } from '@/lib/discovery/apis';
import {
  aggregatedList,
  groupDocument,
  groupList,
  resourceList,
  rootPaths,
  type DiscoveryDocument,
} from '@/lib/discovery/documents';
import {
  openApiIndex,
  ownOpenApiV2,
  ownOpenApiV3,
  sharedOpenApiV3Path,
  type OpenApiV2,
  type OpenApiV3,
} from '@/lib/discovery/openapi';
import { discoveryAsProtobuf, openApiV2AsProtobuf } from '@/lib/discovery/protobuf';
import { negotiate, offersFor, wantedAt, type Format, type Wanted } from '@/lib/discovery/request';
import { AppError } from '@/lib/errors';
import { qualifiedName } from '@/lib/kube/resources';
import { apiVersionOf } from '@/lib/mapper/type';
import { LATE_ROLES } from '@/lib/operator/explain';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { sendStatus } from '../../http/errors';
import { KubeClient } from '../../kube/client';
import { isKubeError } from '../../kube/errors';
import { KeyedLimit } from '../../process/keyed-limit';
import { mapAtOnce } from '../../process/timing';
import { OwnApis, readCrd, withExtensions, type Reading } from '../../shared-server/own-apis';
import type { Upstreams } from '../../shared-server/upstreams';

const MIB = 2 ** 20;
/** A control plane that has been idle may be slow to answer. */
const CALL_LIMITS = { timeoutMs: 20_000, maxBytes: 8 * MIB };
/** The limit on the shared server's OpenAPI document, and on all the CRDs in a control plane's document. */
const MAX_OPENAPI_MIB = 64;
const OPENAPI_KEPT = { maxSize: 64 * MIB, ttl: 5 * 60_000, ttlAutopurge: true };
const CRDS_AT_ONCE = 4;
/** An API server compresses from the same size. */
const GZIP_FROM_BYTES = 128 * 1024;

interface Body {
  bytes: Uint8Array;
  etag: string;
  gzipped?: Promise<Uint8Array>;
}

/** One control plane, as its admin sees it. Discovery is the same for every level. */
interface Inside {
  uid: string;
  client: KubeClient;
}

/** Answers discovery and OpenAPI for the proxy, since kplane's handlers for them are shared between tenants. */
export class OwnDiscovery {
  private readonly apis = new OwnApis();
  private readonly openApi = new LRUCache<string, Body>({
    ...OPENAPI_KEPT,
    sizeCalculation: ({ bytes }) => bytes.length,
  });
  /** An OpenAPI document takes much memory, so a control plane's are made in turn. */
  private readonly turns = new KeyedLimit(1);

  constructor(private readonly upstreams: Upstreams) {}

  /** Resolves to false, having sent nothing, if the request is one to pass on. */
  async serve(
    request: IncomingMessage,
    response: ServerResponse,
    asked: ProxyRequest,
    controlPlane: ControlPlane,
  ): Promise<boolean> {
    const wanted = wantedAt(asked.segments);
    if (!wanted) return false;
    const refuse = (code: number, message: string, headers = {}): true => {
      sendStatus(response, code, message, { ...INERT_HEADERS, ...headers });
      return true;
    };
    // The shared handlers answer any method, so none is passed on.
    if (asked.verb !== 'get') return refuse(405, 'Discovery can only be read. Use GET.', { allow: 'GET, HEAD' });
    const format = negotiate(wanted, request.headers.accept);
    if (!format) return refuse(406, `Accept one of these media types: ${Object.keys(offersFor(wanted)).join(', ')}.`);

    const body = await this.visit(controlPlane, (inside) => this.bodyOf(wanted, format, inside));
    if (!body) return refuse(404, 'the server could not find the requested resource');
    await send(request, response, body, format);
    return true;
  }

  /** For `kubectl auth can-i` at the view level, a type that the role must name first if the answer is to be true. */
  async typeMissingFrom(
    readable: ReadonlySet<string> | undefined,
    { target }: ProxyRequest,
    controlPlane: ControlPlane,
  ): Promise<string | undefined> {
    if (!readable || target?.group !== 'authorization.k8s.io' || !target.resource.startsWith('selfsubject'))
      return undefined;
    const apis = await this.visit(controlPlane, async ({ uid, client }) =>
      withExtensions(client, (await this.apis.read(uid, client)).apis),
    );
    return apis
      .flatMap(({ group, resources = [] }) => resources.map(({ name }) => qualifiedName({ group, plural: name })))
      .find((type) => !type.includes('/') && !readable.has(type));
  }

  private async visit<T>(controlPlane: ControlPlane, work: (inside: Inside) => Promise<T>): Promise<T> {
    const { address, agent, token } = await this.upstreams.to(controlPlane, 'admin');
    const credentials = { agent, headers: { Authorization: `Bearer ${token}` } };
    const connection = { server: address.href.replace(/\/$/, ''), credentials: async () => credentials, forget() {} };
    try {
      return await work({
        uid: controlPlane.metadata.uid ?? '',
        client: new KubeClient(connection, 'user', CALL_LIMITS),
      });
    } catch (error) {
      if (!isKubeError(error)) throw error;
      if (isKubeError(error, 0, 401)) this.upstreams.distrust(controlPlane, 'admin');
      const ways: Record<number, string> = { 401: 'An owner can rotate its credentials.', 403: LATE_ROLES };
      const cause = error.message.slice(0, 300).replace(/\.$/, '');
      const message = `The control plane's types cannot be read: ${cause}. ${ways[error.status] ?? 'See its Routing tab, under Details.'}`;
      throw new AppError('Unavailable', message, { retryAfter: error.status === 413 ? undefined : 1 });
    }
  }

  /** Undefined if the control plane has no such document. */
  private async bodyOf(wanted: Wanted, format: Format, inside: Inside): Promise<Body | undefined> {
    if (wanted.document === 'none') return undefined;
    const isWanted = (api: Api): boolean => 'version' in wanted && apiVersionOf(api) === apiVersionOf(wanted);
    const { uid, client } = inside;
    const known = this.apis.native(uid).find(isWanted);
    if (known && wanted.document === 'resources') return encode(resourceList(known), format);

    const reading = await this.apis.read(uid, client);
    const { apis } = reading;
    const api = apis.find(isWanted);
    switch (wanted.document) {
      case 'root':
        return asJson(rootPaths(apis));
      case 'groups':
        return format.aggregated
          ? encode(aggregatedList(await withExtensions(client, apis), format.aggregated), format)
          : encode(groupList(apis), format);
      case 'group': {
        const group = groupDocument(apis, wanted.group);
        return group && encode(group, format);
      }
      case 'resources': {
        const [read] = await withExtensions(client, api ? [api] : []);
        if (!read || read.resources) return read && encode(resourceList(read), format);
        const way = `Repair it, or delete the APIService ${read.version}.${read.group}.`;
        throw new AppError('Unavailable', `The extension API server for ${apiVersionOf(read)} does not answer. ${way}`);
      }
      case 'openapi-index': {
        const crds = crdsByApi(reading);
        const hashes = (each: Api): string | undefined =>
          each.source === 'crd' ? hashOf(JSON.stringify(crds.get(apiVersionOf(each)))) : undefined;
        return asJson(openApiIndex(apis, hashes));
      }
      case 'openapi-v2':
        return this.openApiOf(inside, reading, undefined, format);
      case 'openapi-v3':
        return api && api.source !== 'extension' ? this.openApiOf(inside, reading, api, format) : undefined;
    }
  }

  /** The v3 document of one API, or else the v2 document of all. It is kept for as long as its CRDs stay the same. */
  private async openApiOf(inside: Inside, reading: Reading, api: Api | undefined, format: Format): Promise<Body> {
    const { uid, client } = inside;
    const byApi = crdsByApi(reading);
    const custom = (api ? [api] : reading.apis).filter(({ source }) => source === 'crd');
    const crds = new Map(custom.flatMap((each) => byApi.get(apiVersionOf(each)) ?? []));
    const key = hashOf(
      JSON.stringify([uid, api && apiVersionOf(api), format.encoding, reading.native.readAt, [...crds]]),
    );

    const make = async (): Promise<Body> => {
      const path = api ? sharedOpenApiV3Path(api) : '/openapi/v2';
      const [shared, definitions] = await Promise.all([
        client.request<OpenApiV2 & OpenApiV3>({ method: 'GET', path, maxBytes: MAX_OPENAPI_MIB * MIB }),
        readCrds(client, [...crds.keys()]),
      ]);
      const document = api ? ownOpenApiV3(shared, api, definitions) : ownOpenApiV2(shared, reading.apis, definitions);
      const body = format.encoding === 'protobuf' ? bodyWith(openApiV2AsProtobuf(document)) : asJson(document);
      this.openApi.set(key, body);
      return body;
    };
    return this.openApi.get(key) ?? this.turns.run(uid, async () => this.openApi.get(key) ?? make());
  }
}

/** The name and resourceVersion of each CRD in a group version. */
function crdsByApi({ crds }: Reading): Map<string, [string, string | undefined][]> {
  const found = new Map<string, [string, string | undefined][]>();
  for (const [name, { resourceVersion, apis }] of crds)
    for (const apiVersion of apis.map(apiVersionOf))
      found.set(apiVersion, [...(found.get(apiVersion) ?? []), [name, resourceVersion]]);
  return found;
}

async function readCrds(client: KubeClient, names: string[]): Promise<Definition[]> {
  let size = 0;
  const parse = (text: string): unknown => ((size += text.length), JSON.parse(text));
  const crds = await mapAtOnce(CRDS_AT_ONCE, names, async (name) => {
    if (size > MAX_OPENAPI_MIB * MIB)
      throw new AppError(
        'TooLarge',
        `The CRDs for this OpenAPI document are over ${MAX_OPENAPI_MIB} MiB together. Use /openapi/v3, which has a document for each group, or remove CRDs.`,
      );
    return readCrd(client, name, { parse, stringify: JSON.stringify });
  });
  return crds.filter((crd) => crd !== undefined);
}

const hashOf = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');
const bodyWith = (bytes: Uint8Array): Body => ({ bytes, etag: `"${hashOf(bytes)}"` });
const asJson = (document: object): Body => bodyWith(Buffer.from(JSON.stringify(document)));

function encode(document: DiscoveryDocument, { encoding }: Format): Body {
  if (encoding === 'json') return asJson(document);
  if (encoding === 'protobuf') return bodyWith(discoveryAsProtobuf(document));
  // Go reads YAML 1.1, in which a short name such as "no" is a boolean unless it is quoted.
  return bodyWith(Buffer.from(stringify(document, { version: '1.1', aliasDuplicateObjects: false })));
}

async function send(request: IncomingMessage, response: ServerResponse, body: Body, format: Format): Promise<void> {
  const headers = { ...INERT_HEADERS, etag: body.etag, vary: 'Accept, Accept-Encoding' };
  if (request.headers['if-none-match']?.includes(body.etag)) return void response.writeHead(304, headers).end();
  const compresses =
    body.bytes.length >= GZIP_FROM_BYTES && /\bgzip\b/.test(String(request.headers['accept-encoding']));
  const bytes = compresses ? await (body.gzipped ??= promisify(gzip)(body.bytes)) : body.bytes;
  response
    .writeHead(200, {
      ...headers,
      'content-type': format.contentType,
      'content-length': bytes.length,
      ...(compresses && { 'content-encoding': 'gzip' }),
    })
    .end(bytes);
}
