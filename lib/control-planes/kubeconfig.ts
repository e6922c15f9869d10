import { parse } from 'yaml';
import { z } from 'zod';
import { toYaml } from '../kube/manifest';

/* Only these fields are passed on. Others, such as `exec`, would run on the machine of whoever downloads the file. */
const cluster = z.object({
  server: z.string(),
  'certificate-authority-data': z.string().optional(),
  'insecure-skip-tls-verify': z.boolean().optional(),
  'tls-server-name': z.string().optional(),
});
const user = z
  .object({ token: z.string(), 'client-certificate-data': z.string(), 'client-key-data': z.string() })
  .partial();

const file = z.object({
  'current-context': z.string().optional(),
  clusters: z.array(z.object({ name: z.string(), cluster })),
  users: z.array(z.object({ name: z.string(), user })),
  contexts: z.array(z.object({ name: z.string(), context: z.object({ cluster: z.string(), user: z.string() }) })),
});

export interface Connection {
  cluster: z.infer<typeof cluster>;
  user: z.infer<typeof user>;
}

/** The current context of a kubeconfig, or undefined if the text is not one. */
export function readKubeconfig(text: string): Connection | undefined {
  let config: z.infer<typeof file>;
  try {
    config = file.parse(parse(text, { logLevel: 'error' }));
  } catch {
    return undefined;
  }
  const { context } =
    config.contexts.find(({ name }) => name === config['current-context']) ?? config.contexts[0] ?? {};
  const itsCluster = config.clusters.find(({ name }) => name === context?.cluster)?.cluster;
  const itsUser = config.users.find(({ name }) => name === context?.user)?.user;
  return itsCluster && itsUser && { cluster: itsCluster, user: itsUser };
}

export function writeKubeconfig(connection: Connection, name: string, userName: string): string {
  return toYaml({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: connection.cluster }],
    users: [{ name: userName, user: connection.user }],
    contexts: [{ name, context: { cluster: name, user: userName } }],
  });
}

/** When a JSON Web Token says that it expires, in milliseconds. The signature is not checked. */
export function tokenExpiry(token: string | undefined): number | undefined {
  try {
    const payload = (token?.split('.')[1] ?? '').replaceAll('-', '+').replaceAll('_', '/');
    return z.object({ exp: z.number().max(8e12) }).parse(JSON.parse(atob(payload))).exp * 1000;
  } catch {
    return undefined;
  }
}
