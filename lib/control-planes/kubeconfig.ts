import { parse } from 'yaml';
import { z } from 'zod';
import { subdomainFault } from '../kube/dns';
import { AS_KUBECTL } from '../kube/yaml-scalars';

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

export interface KubeconfigContext {
  cluster: z.infer<typeof cluster>;
  user: z.infer<typeof user>;
}

/**
 * The current context of a kubeconfig from a Secret, or undefined if the text is not one. The client library must not
 * parse such text, because it would read any file of Planedeck's own that a `token-file` field names.
 */
export function readKubeconfig(text: string): KubeconfigContext | undefined {
  let config: z.infer<typeof file>;
  try {
    config = file.parse(parse(text, { ...AS_KUBECTL, logLevel: 'error' }));
  } catch {
    return undefined;
  }
  const { context } =
    config.contexts.find(({ name }) => name === config['current-context']) ?? config.contexts[0] ?? {};
  const itsCluster = config.clusters.find(({ name }) => name === context?.cluster)?.cluster;
  const itsUser = config.users.find(({ name }) => name === context?.user)?.user;
  return itsCluster && itsUser && { cluster: itsCluster, user: itsUser };
}

/** What a JSON Web Token says of itself. The signature is not checked. */
function claimsOf<Claims>(token: string | undefined, schema: z.ZodType<Claims>): Claims | undefined {
  try {
    const payload = (token?.split('.')[1] ?? '').replaceAll('-', '+').replaceAll('_', '/');
    return schema.parse(JSON.parse(atob(payload)));
  } catch {
    return undefined;
  }
}

const expiryClaims = z.object({ exp: z.number().max(8e12) });

/** In milliseconds. */
export function tokenExpiry(token: string | undefined): number | undefined {
  const claims = claimsOf(token, expiryClaims);
  return claims && claims.exp * 1000;
}

export interface Account {
  namespace: string;
  name: string;
  uid: string;
}

const objectName = z.string().refine((name) => !subdomainFault(name));
const accountClaims = z.object({
  'kubernetes.io': z.object({ namespace: objectName, serviceaccount: z.object({ name: objectName, uid: z.string() }) }),
});

/** The ServiceAccount that a token was issued to. */
export function tokenAccount(token: string | undefined): Account | undefined {
  const claims = claimsOf(token, accountClaims)?.['kubernetes.io'];
  return claims && { namespace: claims.namespace, ...claims.serviceaccount };
}
