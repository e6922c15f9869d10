import { KeyObject, randomUUID, webcrypto } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request as send } from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { buffer, json } from 'node:stream/consumers';
import * as x509 from '@peculiar/x509';
import { labelFault } from '@/lib/kube/dns';
import { createDualServer } from '@/server/http/http2-server';
import { listen } from '@/server/http/listen';
import { LOOPBACK } from '@/server/sandbox/ports';
import type { Backend, Tenant } from './front-backends';

export { routerOf, virtualClustersOf } from './front-backends';

/** A test may change these while the front runs. */
interface Habits {
  /**
   * Which groups `/`, discovery and OpenAPI list. Everybody is every path that the front was asked for.
   * Either way, `/` and OpenAPI also have the management cluster's CRDs, as they would have those of kplane's root.
   */
  discovery: 'built-in' | 'everybody';
  /** Old builds ask for no credentials on custom resources, and with `always-allow` authorize nothing else either. */
  build: 'current' | 'open-custom-resources' | 'always-allow';
  /** From a path's first request until it has its default roles. With Infinity they wait for `releaseRoles`. */
  rolesAfterMs: number;
}

interface Options extends Partial<Habits> {
  /** What the Service presents, as PEM. By default the backend's own, which its CA signed. */
  certificate?: { cert: string | Buffer; key: string | Buffer };
  /** In system:masters, in every cluster. */
  mastersToken?: string;
  ingressPort?: number;
}

const ROUTE = /^\/clusters\/([^/?]+)\/control-plane(?:\/|(?=\?)|$)(.*)$/s;
const WHOLE_PROCESS = /^\/(readyz|healthz|livez|version)(\/|\?|$)/;
const GROUPS = /^\/apis(?:\/([^/?]+))?\/?(?:\?|$)/;
const SHARED_DOCUMENTS = /^\/(\?|$|openapi\/)/;
const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
const AUTOMANAGED = 'kube-aggregator.kubernetes.io/automanaged';
const CUSTOM_VERSION = /^\/apis\/[^/?]+\.[^/?]+\/[^/?]+\/?(?:\?|$)/;
const IN_GROUP = /^\/apis\/([^/?]+)\/[^/?]/;
const REASONS = { 401: 'Unauthorized', 403: 'Forbidden', 404: 'NotFound', 503: 'ServiceUnavailable' };

/**
 * Gives real API servers the habits of kplane's shared one. `ingressUrl` is the way in that `kplane up` leaves, behind
 * ingress-nginx's default certificate, and `serviceUrl` is the server itself.
 */
export async function startFront(backend: Backend, options: Options = {}) {
  const { pki, management } = backend;
  const { certificate, mastersToken = randomUUID(), ingressPort = 0, ...given } = options;
  const habits: Habits = { discovery: 'built-in', build: 'current', rolesAfterMs: 0, ...given };
  const requests: { path: string; method: string; url: string; anonymous: boolean }[] = [];
  const roles = new Map<string, { dueAt: number; uid?: string }>();
  const builtIn = await builtInGroups(management.admin);
  const ca = readFileSync(pki.caFile);
  const agents = {
    plain: new Agent({ ca, keepAlive: true, timeout: 30_000 }),
    admin: new Agent({ ca, keepAlive: true, timeout: 30_000, ...pemOf(pki.admin) }),
  };

  /** With `admin`, as that and not as the caller. */
  function call(url: string, { method = 'GET', headers = {}, admin = undefined, body = undefined as Readable }) {
    const { authorization, ...others } = headers as IncomingMessage['headers'];
    const credential = admin ? admin.token && `Bearer ${admin.token}` : authorization;
    const agent = admin && !admin.token ? agents.admin : agents.plain;
    return new Promise<IncomingMessage>((resolve, reject) => {
      const sent = { ...others, ...(credential && { authorization: credential }) };
      const upstream = send(url, { method, headers: sent, agent, servername: 'localhost' }, resolve);
      upstream.on('error', reject);
      if (body) body.pipe(upstream);
      else upstream.end();
    });
  }

  async function read(url: string, how) {
    const answer = await call(url, how);
    return { status: answer.statusCode, type: answer.headers['content-type'], body: (await json(answer)) as never };
  }

  /** The roles are installed once for each path. A kube-apiserver would put them back after a Destroy, with new UIDs. */
  async function hasRoles(path: string, { url, admin }: Tenant) {
    const state = roles.get(path);
    if (admin) {
      const { status, body } = await read(`${url}/apis/rbac.authorization.k8s.io/v1/clusterroles/cluster-admin`, {
        admin,
      });
      const uid = status === 200 ? body['metadata']['uid'] : undefined;
      state.uid ??= uid;
      if (state.uid && (uid || status === 404) && uid !== state.uid) return false;
    }
    return Date.now() >= state.dueAt;
  }

  /** The custom groups of every path, in the form of discovery that `accept` asks for. */
  async function everybodysGroups(accept: string) {
    const groups = new Map();
    for (const path of habits.discovery === 'everybody' ? roles.keys() : []) {
      const { url, admin, release } = await backend.open(path);
      const { body } = await read(`${url}/apis`, { admin, headers: { accept } }).finally(release);
      for (const group of groupsIn(body)) if (!builtIn.has(nameOf(group))) groups.set(nameOf(group), group);
    }
    return groups;
  }

  async function serveGroups(response, tenant: Tenant, group: string | undefined, { headers, admin }) {
    const accept = (!group && headers.accept) || 'application/json';
    const own = await read(`${tenant.url}/apis`, { admin, headers: { authorization: headers.authorization, accept } });
    if (own.status !== 200) return reply(response, own.status, own.body);
    const custom = await everybodysGroups(accept);
    const all = [...groupsIn(own.body).filter((each) => builtIn.has(nameOf(each))), ...custom.values()];
    if (!group) {
      const document: object = own.body;
      return reply(response, 200, { ...document, ['items' in document ? 'items' : 'groups']: all }, own.type);
    }
    const found = all.find((each) => nameOf(each) === group);
    if (!found) return refuse(response, 404, 'the server could not find the requested resource');
    reply(response, 200, { kind: 'APIGroup', apiVersion: 'v1', ...found });
  }

  /** One document for all paths. Where two have a type of the same name, that of the path that came later wins. */
  async function serveShared(response, tenant: Tenant, url: string, { headers, admin }) {
    const own = await read(`${tenant.url}/api`, { admin, headers: { authorization: headers.authorization } });
    if (own.status !== 200) return reply(response, own.status, own.body);
    const download = async ({ url: server, admin: as }: Pick<Tenant, 'url' | 'admin'>) => {
      const answer = await call(server + url.split('?')[0], {
        admin: as,
        headers: { accept: headers.accept ?? '*/*' },
      });
      return { status: answer.statusCode, type: answer.headers['content-type'], bytes: await buffer(answer) };
    };
    const all = [await download({ url: management.url, admin: {} })];
    for (const path of habits.discovery === 'everybody' ? roles.keys() : []) {
      const each = await backend.open(path);
      all.push(await download(each).finally(each.release));
    }
    const found = all.filter(({ status }) => status === 200);
    if (found.length === 0) return refuse(response, 404, 'the server could not find the requested resource');
    const [type, parts] = [found[0].type, found.map(({ bytes }) => bytes)];
    // Protobuf messages are merged by joining them.
    if (type.includes('protobuf')) response.writeHead(200, { 'Content-Type': type }).end(Buffer.concat(parts));
    else reply(response, 200, parts.map((bytes) => JSON.parse(String(bytes))).reduce(mergeDocuments));
  }

  async function serve(request: IncomingMessage, response, path: string, url: string) {
    const { method } = request;
    const { authorization } = request.headers;
    requests.push({ path, method, url, anonymous: !authorization });
    const isFirst = !roles.has(path);
    if (isFirst) roles.set(path, { dueAt: Infinity });
    const tenant = await backend.open(path);
    if (request.socket.destroyed) return tenant.release();
    response.once('close', tenant.release);
    if (isFirst) roles.get(path).dueAt = Math.min(roles.get(path).dueAt, Date.now() + habits.rolesAfterMs);
    const ready = await hasRoles(path, tenant);
    if (WHOLE_PROCESS.test(url)) return relay(await call(management.url + url, {}), response);

    const group = IN_GROUP.exec(url)?.[1];
    const isCustom = group !== undefined && !builtIn.has(group);
    const headers = Object.fromEntries(
      Object.entries(request.headers).filter(([name]) => !(isCustom && name.startsWith('impersonate-'))),
    );
    let admin: Tenant['admin'];
    if (authorization === `Bearer ${mastersToken}` || (isCustom && habits.build !== 'current')) {
      admin = tenant.admin;
    } else if (!ready || habits.build === 'always-allow') {
      const { status } = await read(`${tenant.url}/api`, { headers: { authorization } });
      if (status === 401) return refuse(response, 401, 'Unauthorized');
      if (habits.build !== 'always-allow') return refuse(response, 403, 'forbidden: RBAC: clusterrole not found');
      admin = tenant.admin;
    }

    const groups = GROUPS.exec(url);
    if (groups) return serveGroups(response, tenant, groups[1], { headers, admin });
    if (SHARED_DOCUMENTS.test(url)) return serveShared(response, tenant, url, { headers, admin });
    const answer = await call(tenant.url + withoutRegistered(url), { method, headers, admin, body: request });
    // A version that the path does not serve falls to the shared handler.
    if (habits.discovery !== 'everybody' || answer.statusCode !== 404 || !CUSTOM_VERSION.test(url))
      return relay(answer, response);
    answer.resume();
    return serveShared(response, tenant, url, { headers, admin });
  }

  const listener = (tls, pathOtherwise?: string) =>
    createDualServer({ ...tls, keepAliveTimeout: 120_000 }, (request, response) => {
      const [, path = pathOtherwise, rest = request.url.slice(1)] = ROUTE.exec(request.url) ?? [];
      if (!path || labelFault(path)) return void response.writeHead(404).end('404 Not Found');
      serve(request, response, path, `/${rest}`).catch((error) => refuse(response, 503, error.message));
    });
  const ingress = listener(await defaultIngressCertificate());
  const service = listener(certificate ?? pemOf(pki.serving), 'root');

  return {
    ingressUrl: `https://${LOOPBACK}:${await listen(ingress, LOOPBACK, ingressPort)}`,
    serviceUrl: `https://${LOOPBACK}:${await listen(service, LOOPBACK, 0)}`,
    mastersToken,
    habits,
    requests,
    /** On kplane, each of these is now a cluster. */
    askedPaths: () => [...roles.keys()],
    releaseRoles: (path: string) => void roles.set(path, { ...roles.get(path), dueAt: 0 }),
    close() {
      for (const server of [ingress, service]) server.close().closeAllConnections();
      for (const agent of Object.values(agents)) agent.destroy();
    },
  };
}

const pemOf = ({ certFile, keyFile }) => ({ cert: readFileSync(certFile), key: readFileSync(keyFile) });
const groupsIn = (discovery) => discovery.items ?? discovery.groups ?? [];
const nameOf = (group) => group.name ?? group.metadata.name;

function mergeDocuments(first, second) {
  if (first.resources) return second;
  if (Array.isArray(first.paths)) return { paths: [...new Set([...first.paths, ...second.paths])] };
  const both = (key, a = first, b = second) => a?.[key] && { ...a[key], ...b?.[key] };
  const schemas = both('schemas', first.components, second.components);
  const components = schemas && { ...first.components, schemas };
  return {
    ...first,
    paths: both('paths'),
    definitions: both('definitions'),
    parameters: both('parameters'),
    components,
  };
}

/** kplane registers its own groups as APIServices only in its root cluster. */
function withoutRegistered(url: string) {
  const [path, search] = url.split('?');
  if (path !== API_SERVICES) return url;
  const query = new URLSearchParams(search);
  query.set('labelSelector', [query.get('labelSelector'), `!${AUTOMANAGED}`].filter(Boolean).join());
  return `${path}?${query}`;
}

async function builtInGroups(admin) {
  const { items } = await admin.request({
    method: 'GET',
    path: API_SERVICES,
    query: { labelSelector: `${AUTOMANAGED}=onstart` },
  });
  return new Set(['apiregistration.k8s.io', ...items.map(({ spec }) => spec.group)]);
}

function relay(answer: IncomingMessage, response) {
  // A watch sends nothing at first, and its client waits for the headers.
  response.writeHead(answer.statusCode, answer.headers).flushHeaders();
  pipeline(answer, response, () => undefined);
}

function reply(response, status: number, body: unknown, type = 'application/json') {
  response.writeHead(status, { 'Content-Type': type }).end(JSON.stringify(body));
}

function refuse(response, code: keyof typeof REASONS, message: string) {
  if (response.headersSent) return void response.destroy();
  reply(response, code, { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason: REASONS[code], message });
}

/** What ingress-nginx presents for an Ingress with no TLS section: self-signed, and for no name that anybody uses. */
async function defaultIngressCertificate() {
  const crypto = webcrypto as Crypto;
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await crypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const name = 'O=Acme Co, CN=Kubernetes Ingress Controller Fake Certificate';
  const extensions = [new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: 'ingress.local' }])];
  const made = await x509.X509CertificateGenerator.createSelfSigned(
    { name, keys, signingAlgorithm, extensions },
    crypto,
  );
  return { cert: made.toString('pem'), key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }) };
}
