import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Cluster, User } from '@kubernetes/client-node';
// The package's index would bring a client for every API group into the bundle.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { LineCounter, parseAllDocuments } from 'yaml';
import { z } from 'zod';
import type { KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { AppError, messageOf } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { toYaml } from '@/lib/kube/manifest';
import { AS_KUBECTL } from '@/lib/kube/yaml-scalars';

/** Go reads an absent field, null and the empty string alike. */
export const text = z
  .string({ error: 'must be text, so put it in quotes' })
  .nullish()
  .transform((value) => value || undefined);
const flag = z.boolean({ error: 'must be true or false, without quotes' }).nullish().transform(Boolean);
const base64 = text.refine((value) => /^[A-Za-z0-9+/=\s]*$/.test(value ?? ''), 'must be base64');
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z.preprocess((value) => value ?? [], z.array(item, { error: 'must be a list' }));
const mapOf = <T extends z.ZodType>(item: T): z.ZodType<Record<string, z.output<T>>> =>
  z.preprocess((value) => value ?? {}, z.record(z.string(), item, { error: 'must be a map' }));
const fields = <T extends z.ZodRawShape>(shape: T): z.ZodType<z.output<z.ZodObject<T>>> =>
  z.preprocess((value) => value ?? {}, z.object(shape, { error: 'must be a map' }));
const words = listOf(text.transform((value) => value ?? ''));

const EXEC = fields({
  apiVersion: text,
  command: text,
  args: words,
  env: listOf(fields({ name: text, value: text })),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text.pipe(
    z.enum(['Never', 'IfAvailable', 'Always'], { error: 'must be Never, IfAvailable or Always' }).optional(),
  ),
});

const ENTRIES = {
  context: fields({ cluster: text, user: text }),
  cluster: fields({
    server: text,
    'tls-server-name': text,
    'insecure-skip-tls-verify': flag,
    'certificate-authority': text,
    'certificate-authority-data': base64,
    'proxy-url': text,
    'disable-compression': flag,
    extensions: listOf(fields({ name: text, extension: z.unknown().optional() })),
  }),
  user: fields({
    'client-certificate': text,
    'client-certificate-data': base64,
    'client-key': text,
    'client-key-data': base64,
    token: text,
    tokenFile: text,
    as: text,
    'as-uid': text,
    'as-groups': words,
    'as-user-extra': mapOf(words),
    username: text,
    password: text,
    'auth-provider': fields({ name: text, config: mapOf(text) }).nullish(),
    exec: EXEC.nullish(),
  }),
};

/** An entry is looked into only when it is used, so that a half-made one does no harm. */
const named = listOf(z.looseObject({ name: z.unknown().optional() }, { error: 'must be a map' }).nullable());
const FILE = fields({
  kind: text.refine((kind) => (kind ?? 'Config') === 'Config', 'must be Config'),
  'current-context': text,
  contexts: named,
  clusters: named,
  users: named,
});

type Kind = keyof typeof ENTRIES;
export type Entry<K extends Kind> = z.output<(typeof ENTRIES)[K]>;
export type Exec = z.output<typeof EXEC>;

/** The first document of YAML or JSON. Its errors never quote the text, which holds credentials. */
export function parseQuietly(bytes: Uint8Array): unknown {
  const lineCounter = new LineCounter();
  const [document] = parseAllDocuments(decodeText(bytes), {
    ...AS_KUBECTL,
    merge: true,
    uniqueKeys: false,
    logLevel: 'silent',
    lineCounter,
  });
  const [error] = document?.errors ?? [];
  if (error) {
    const fault = error.code.toLowerCase().replaceAll('_', ' ');
    throw new Error(`line ${lineCounter.linePos(error.pos[0]).line} is not valid YAML or JSON (${fault})`);
  }
  try {
    return document?.toJS({ maxAliasCount: 10_000 });
  } catch {
    throw new Error('a value that starts with * or a << key names no anchor that can be used');
  }
}

/** Checks a value, and names the first field that is wrong. */
export function conform<T>(schema: z.ZodType<T>, value: unknown, whole: string): T {
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (issue) throw new Error(`${issue.path.join('.') || whole} ${issue.message}`);
  return data as T;
}

/** A kubeconfig with one context. */
export function writeKubeconfig({ cluster, user }: KubeconfigContext, name: string, userName: string): string {
  const { server, 'certificate-authority-data': caData, 'tls-server-name': tlsServerName } = cluster;
  const { token, 'client-certificate-data': certData, 'client-key-data': keyData } = user;
  const config = new KubeConfig();
  config.loadFromOptions({
    currentContext: name,
    clusters: [{ name, server, caData, tlsServerName, skipTLSVerify: cluster['insecure-skip-tls-verify'] }],
    users: [{ name: userName, token, certData, keyData }],
    contexts: [{ name, cluster: name, user: userName }],
  });
  const file = JSON.parse(config.exportConfig()) as { contexts: [{ context: { name?: string } }] };
  // The library repeats the context's name in a field that kubectl does not have.
  delete file.contexts[0].context.name;
  return toYaml(file);
}

/** One kubeconfig, as it was when read. */
export class KubeconfigFile {
  private readonly raw: unknown;
  private readonly content: z.output<typeof FILE>;

  constructor(readonly path: string) {
    try {
      this.raw = parseQuietly(readFileSync(path));
      this.content = conform(FILE, this.raw, 'its content');
    } catch (error) {
      throw this.refusal(messageOf(error));
    }
  }

  get currentContext(): string | undefined {
    return this.content['current-context'];
  }

  names(kind: Kind): string[] {
    return this.content[`${kind}s`].map((entry) => String(entry?.name ?? ''));
  }

  entry<K extends Kind>(kind: K, name: string): Entry<K> {
    const names = this.names(kind);
    const index = names.indexOf(name);
    try {
      if (index === -1) throw new Error('there is no such entry');
      if (index !== names.lastIndexOf(name)) throw new Error('two entries have this name');
      return conform(ENTRIES[kind] as z.ZodType, this.content[`${kind}s`][index]?.[kind], kind) as Entry<K>;
    } catch (error) {
      throw this.refusal(`in the ${kind} "${name}", ${messageOf(error)}`);
    }
  }

  /** The library's form of an entry, in which every path is absolute. A cluster must have a server. */
  load(kind: 'cluster', name: string): Cluster;
  load(kind: 'user', name: string): User;
  load(kind: 'cluster' | 'user', name: string): Cluster | User | undefined {
    const config = new KubeConfig();
    // The library gets the checked entry only. It would read a file named by `token-file`, which kubectl ignores.
    config.loadFromString(JSON.stringify({ [`${kind}s`]: [{ name: name || kind, [kind]: this.entry(kind, name) }] }));
    config.makePathsAbsolute(this.resolve('.'));
    return config[`${kind}s`][0];
  }

  /** A path in a kubeconfig is relative to that file, wherever the command runs. */
  resolve(path: string): string {
    return resolve(dirname(this.path), path);
  }

  /** The file's text with these settings of a user's auth-provider changed. As with kubectl, comments are not kept. */
  withProviderSettings(user: string, settings: Record<string, string | undefined>): string {
    const copy = JSON.parse(JSON.stringify(this.raw)) as { users: { user: Entry<'user'> }[] };
    const provider = copy.users[this.names('user').indexOf(user)]?.user['auth-provider'];
    if (!provider) throw new Error(`the user "${user}" no longer has an auth-provider`);
    provider.config = { ...provider.config, ...settings };
    return toYaml(copy);
  }

  refusal(fault: string): AppError {
    return new AppError(
      'Invalid',
      `${this.path} is not a readable kubeconfig: ${fault}. Fix it, or pass another with --kubeconfig.`,
    );
  }
}
