import { once } from 'node:events';
import { AppError, messageOf } from '@/lib/errors';
import { loadClients, type ClusterOptions, type Clients } from '../kube/clients';
import { isKubeError } from '../kube/errors';
import { reviewIdentity } from '../kube/reviews';
import { NO_CREDENTIALS } from '../kube/transport';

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
      `The context "${cluster.name}" cannot be used. ${messageOf(error)} Mend that, or pass another --context.`,
    );
  };
  await Promise.race([cluster.signIn().catch(unusable), ...(signal ? [once(signal, 'abort')] : [])]);
  signal?.throwIfAborted();
  const { username } = await reviewIdentity(cluster.self).catch((error: unknown) => {
    if (!isKubeError(error)) throw error;
    if (error.reason === NO_CREDENTIALS) unusable(error);
    const where = `${cluster.server} (context "${cluster.name}")`;
    if (error.status === 403 && error.message.includes('cannot impersonate'))
      throw new AppError(
        'Forbidden',
        `${where} refuses the kubeconfig's "as": ${error.message}. Get that right, or remove "as".`,
      );
    if (error.status === 401 || error.status === 403) {
      throw new AppError(
        'Unauthenticated',
        `${where} does not accept the kubeconfig's credentials. Renew them, or pass another --context.`,
      );
    }
    if (error.status === 404)
      throw new AppError('Unavailable', `${where} is not Kubernetes 1.29 or later. Pass another --context.`);
    if (/certificate/i.test(error.message) && error.status === 0) {
      throw new AppError(
        'Unavailable',
        `${error.message}. Check the kubeconfig's certificate-authority and tls-server-name for ${where}.`,
      );
    }
    throw new AppError('Unavailable', `${error.message}. Check that ${where} is running, or pass another --context.`);
  });
  print(`Cluster: ${cluster.name} at ${cluster.server}, as ${username}`);
  return { ...cluster, username };
}
