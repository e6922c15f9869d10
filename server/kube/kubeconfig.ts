import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, sep } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Cluster } from '@kubernetes/client-node';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { AppError } from '@/lib/errors';
import { proxyFor } from '../process/outbound-proxy';
import { type Environment } from '../process/programs';
import { loginOf } from './agent';
import { oidcTokens } from './auth-provider';
import type { ClusterEntry, User } from './connection';
import { PLUGIN_VERSIONS, runPlugin } from './credential-plugin';
import { KubeconfigFile, type Entry } from './kubeconfig-file';

/** What a process finds around it. */
export interface Surroundings {
  env: Environment;
  /** The folder that holds a pod's `/var/run/secrets`. It is empty for the real root. */
  root: string;
}

export interface LoadedContext {
  name: string;
  cluster: ClusterEntry;
  user: User;
}

/** An entry, with the first file that has one of its name. */
interface Found<T> {
  name: string;
  file: KubeconfigFile;
  entry: T;
}

/** Where the common Linux distributions keep the CAs that the machine trusts. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];
const SUCCESSORS: Record<string, string> = { gcp: 'gke-gcloud-auth-plugin', azure: 'kubelogin' };

const invalid = (message: string): AppError => new AppError('Invalid', message);

/** The cluster and the user that kubectl would take, by client-go's rules. */
export function loadContext(
  { kubeconfig, context }: { kubeconfig?: string; context?: string },
  { env = process.env, root = '' }: Partial<Surroundings> = {},
): LoadedContext {
  const listed = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  const fallback = listed.length > 0 ? listed : [join(env.HOME ?? homedir(), '.kube', 'config')];
  const paths = kubeconfig ? [kubeconfig] : [...new Set(fallback)];
  const files = paths.filter((path) => existsSync(path)).map((path) => new KubeconfigFile(path));
  // The first file to have a name gives the whole entry: fields are never mixed.
  const find = <K extends 'context' | 'cluster' | 'user'>(kind: K, name = ''): Found<Entry<K>> | undefined => {
    const file = files.find((each) => each.names(kind).includes(name));
    return file && { name, file, entry: file.entry(kind, name) };
  };

  const name = context || files.find((file) => file.currentContext)?.currentContext;
  const chosen = find('context', name);
  const choosesNothing = chosen ? !chosen.entry.cluster && !chosen.entry.user : !name;
  const pod = choosesNothing && (files.length > 0 || !kubeconfig) && podContext({ env, root });
  if (pod) return pod;
  if (files.length === 0) {
    throw new AppError(
      'NotFound',
      `There is no kubeconfig at ${paths.join(' or ')}. Pass --kubeconfig, or run "planedeck sandbox", which needs no cluster.`,
    );
  }
  if (!chosen) {
    const known = [...new Set(files.flatMap((file) => file.names('context')))].join(', ');
    const wayOn = known ? `Pass --context with one of: ${known}` : 'It has none at all: pass another with --kubeconfig';
    throw invalid(`The kubeconfig has no ${name ? `context "${name}"` : 'current context'}. ${wayOn}.`);
  }

  const lacks = (kind: 'cluster' | 'user'): AppError =>
    invalid(
      `The context "${chosen.name}" names the ${kind} "${chosen.entry[kind] ?? ''}", which the kubeconfig lacks. Add it, or pass another --context.`,
    );
  const [cluster, user] = [find('cluster', chosen.entry.cluster), find('user', chosen.entry.user)];
  if (!cluster) throw lacks('cluster');
  if (!user && chosen.entry.user) throw lacks('user');
  const { url, ...reached } = clusterOf(cluster, env);
  const own = user ? userOf(user, cluster, env) : {};
  // Go sends a login that is part of the URL in place of any token.
  const [username, password] = loginOf(url);
  const login = username && { username, password, token: undefined, tokenFile: undefined, issue: undefined };
  return { name: chosen.name, cluster: reached, user: { ...own, ...login } };
}

function podContext({ env, root }: Surroundings): LoadedContext | undefined {
  if (!env.KUBERNETES_SERVICE_HOST || !env.KUBERNETES_SERVICE_PORT) return undefined;
  const config = new KubeConfig();
  config.loadFromCluster(root);
  const { tokenFile } = config.getCurrentUser()?.authProvider.config as { tokenFile: string };
  if (!existsSync(tokenFile)) return undefined;
  const { server: guessed, caFile = '' } = config.getCurrentCluster() as Cluster;
  // The library takes ports 80, 8001 and 8080 for plain http, which would send the token in the clear.
  const server = guessed.replace(/^http:/, 'https:');
  const trust = existsSync(caFile) ? { caFile } : { caData: systemAuthorities(env) };
  const cluster = { server, ...trust, proxyUrl: environmentProxy(server, env) };
  return { name: config.currentContext, cluster, user: { tokenFile } };
}

function clusterOf({ name, file, entry }: Found<Entry<'cluster'>>, env: Environment): ClusterEntry & { url: URL } {
  const refusal = (fault: string): AppError => file.refusal(`in the cluster "${name}", ${fault}`);
  if (!entry.server) throw refusal('server is missing');
  const cluster = file.load('cluster', name);
  const { server, caData, caFile, skipTLSVerify, proxyUrl } = cluster;
  if (!server.includes('://'))
    throw refusal('server must start with https://, because kubectl otherwise uses plain http');
  if (!URL.canParse(server)) throw refusal('server is not a URL');
  const url = new URL(server);
  if (url.protocol !== 'https:') {
    throw invalid(
      `${url.protocol}//${url.host} is not an https URL. Behind kubectl proxy every token would get your rights: use the API server itself.`,
    );
  }
  if (caData && caFile) throw refusal('certificate-authority and certificate-authority-data are both set');
  if ((caData || caFile) && skipTLSVerify)
    throw refusal('a certificate authority and insecure-skip-tls-verify are both set');
  if (proxyUrl && !isProxyUrl(proxyUrl)) throw refusal('proxy-url must be an http, https or socks5 URL');
  return {
    ...cluster,
    url,
    server: url.origin + url.pathname.replace(/\/+/g, '/').replace(/\/$/, ''),
    caData: caFile || skipTLSVerify ? undefined : (caData ?? systemAuthorities(env)),
    proxyUrl: proxyUrl ?? environmentProxy(server, env),
  };
}

const isProxyUrl = (url: string): boolean => /^(https?|socks5h?):\/\/./i.test(url) && URL.canParse(url);

function environmentProxy(server: string, env: Environment): string | undefined {
  const proxy = proxyFor(server, env);
  if (!proxy || isProxyUrl(proxy)) return proxy;
  throw invalid('HTTPS_PROXY is not an http, https or socks5 URL. Fix it, or name the server in NO_PROXY.');
}

/** With no CA named, kubectl trusts the machine's, where Node by itself would trust only those that it ships. */
function systemAuthorities(env: Environment): string {
  const bundle = env.SSL_CERT_FILE || SYSTEM_BUNDLES.find((path) => existsSync(path));
  const added = [bundle, env.NODE_EXTRA_CA_CERTS].flatMap((path) =>
    path && existsSync(path) ? readFileSync(path, 'utf8') : [],
  );
  return Buffer.from([...rootCertificates, ...added].join('\n')).toString('base64');
}

function userOf(user: Found<Entry<'user'>>, cluster: Found<Entry<'cluster'>>, env: Environment): User {
  const { name, file, entry } = user;
  const fault = faultOf(entry);
  if (fault) throw file.refusal(`in the user "${name}", ${fault}`);

  const { exec, 'auth-provider': provider } = entry;
  const loaded = file.load('user', name);
  const hasCertificate = loaded.certFile || loaded.certData;
  // The library ignores tokenFile, and every field of an impersonation but the name.
  const written: User = {
    ...loaded,
    ...(!hasCertificate && { keyFile: undefined, keyData: undefined }),
    tokenFile: entry.tokenFile && file.resolve(entry.tokenFile),
    as: entry.as
      ? { username: entry.as, uid: entry['as-uid'], groups: entry['as-groups'], extra: entry['as-user-extra'] }
      : undefined,
  };

  // What is written down wins over a plugin or a provider, which is then never asked.
  if (written.token || written.tokenFile || written.username) return written;
  if (provider) {
    const { 'idp-certificate-authority': caFile, 'idp-certificate-authority-data': caData } = provider.config;
    const trust = { caFile, caData: caFile ? caData : (caData ?? systemAuthorities(env)) };
    return { ...written, issue: oidcTokens(file, name, trust, env) };
  }
  if (!exec?.command || hasCertificate) return written;
  const command = exec.command.includes(sep) ? file.resolve(exec.command) : exec.command;
  const described = { ...cluster.entry, 'certificate-authority': cluster.file.load('cluster', cluster.name).caFile };
  return { ...written, issue: () => runPlugin({ ...exec, command }, described, env) };
}

/** kubectl refuses each of these too. To guess would be to pick a user that nobody chose. */
function faultOf(user: Entry<'user'>): string | undefined {
  const { exec, 'auth-provider': provider } = user;
  const pairs = [
    ['client-certificate', 'client-certificate-data'],
    ['client-key', 'client-key-data'],
    ['token', 'username'],
    ['tokenFile', 'username'],
    ['exec', 'auth-provider'],
  ] as const;
  const clash = pairs.find((pair) => pair.every((field) => user[field]));
  if (clash) return `${clash.join(' and ')} are both set`;
  if (
    (user['client-certificate'] || user['client-certificate-data']) &&
    !user['client-key'] &&
    !user['client-key-data']
  )
    return 'the client certificate has no client-key or client-key-data';
  if (!user.as && (user['as-uid'] || user['as-groups'].length > 0 || Object.keys(user['as-user-extra']).length > 0))
    return 'as-uid, as-groups and as-user-extra need a user name in "as"';
  if (exec && !exec.command) return 'exec.command is missing';
  if (exec?.env.some(({ name }) => !name)) return 'a variable in exec.env has no name';
  if (exec && !PLUGIN_VERSIONS.includes(exec.apiVersion ?? ''))
    return `exec.apiVersion must be ${PLUGIN_VERSIONS.join(' or ')}`;
  if (provider && provider.name !== 'oidc') {
    const successor = SUCCESSORS[provider.name ?? ''] ?? 'a credential plugin';
    return `the auth-provider "${provider.name ?? ''}" is not one that kubectl has, so use ${successor} under exec`;
  }
  const missing = provider && ['idp-issuer-url', 'client-id'].find((setting) => !provider.config[setting]);
  return missing ? `the auth-provider has no ${missing}` : undefined;
}
