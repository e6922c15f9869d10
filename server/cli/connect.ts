import { once, setMaxListeners } from 'node:events';
import { AppError, messageOf } from '@/lib/errors';
import type { FleetWatch } from '../cluster/fleet-watch';
import { loadClients, type Clients, type ClusterOptions } from '../kube/clients';
import { isKubeError, type KubeError } from '../kube/errors';
import { reviewIdentity } from '../kube/reviews';
import { NO_CREDENTIALS } from '../kube/transport';
import { waitUntil } from '../process/timing';

/** Loads the kubeconfig, checks that it works, and says which cluster the command will act on. */
export async function connectTo(
  options: ClusterOptions,
  print: (line: string) => void,
  signal?: AbortSignal,
): Promise<Clients & { username: string }> {
  const cluster = loadClients(options);
  const unusable = (error: unknown): never => {
    throw new AppError(
      'Unauthenticated',
      `The context "${cluster.name}" cannot be used. ${messageOf(error)} Fix that, or pass another --context.`,
    );
  };
  await Promise.race([cluster.signIn().catch(unusable), ...(signal ? [once(signal, 'abort')] : [])]);
  signal?.throwIfAborted();
  const { username } = await reviewIdentity(cluster.self).catch((error: unknown) => {
    if (!isKubeError(error)) throw error;
    if (error.reason === NO_CREDENTIALS) unusable(error);
    throw refusalOf(error, `${cluster.server} (context "${cluster.name}")`);
  });
  print(`Cluster: ${cluster.name} at ${cluster.server}, as ${username}`);
  return { ...cluster, username };
}

/** What the first call's failure says of the kubeconfig, and how to fix it. */
function refusalOf({ status, message }: KubeError, where: string): AppError {
  if (status === 403 && message.includes('cannot impersonate')) {
    const refused = `${where} refuses the kubeconfig's "as": ${message}.`;
    return new AppError('Forbidden', `${refused} Ask for permission to impersonate that user, or remove "as".`);
  }
  if (status === 401 || status === 403) {
    const refused = `${where} does not accept the kubeconfig's credentials.`;
    return new AppError('Unauthenticated', `${refused} Renew them, or pass another --context.`);
  }
  if (status === 404)
    return new AppError('Unavailable', `${where} is not Kubernetes 1.29 or later. Pass another --context.`);
  const advice =
    status === 0 && /certificate/i.test(message)
      ? `Check the kubeconfig's certificate-authority and tls-server-name for ${where}.`
      : `Check that ${where} is running, or pass another --context.`;
  return new AppError('Unavailable', `${message}. ${advice}`);
}

const LOAD_TIMEOUT_MS = 10 * 60_000;

/** For a command that looks at the fleet once: loads it, does the work, and lets go. */
export async function whileWatching<T>({ watches }: FleetWatch, work: () => Promise<T>): Promise<T> {
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const watching = watches.run(life.signal);
  try {
    await waitUntil('the fleet to load', () => !watches.isStale, { timeoutMs: LOAD_TIMEOUT_MS });
    return await work();
  } finally {
    life.abort();
    await watching;
  }
}
