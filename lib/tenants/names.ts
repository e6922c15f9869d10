import { AppError } from '../errors';
import { DEFAULT_BACKEND, KPLANE_NAMESPACE } from '../kplane';
import { STATE_NAMESPACE } from '../state';

const PLATFORM = [STATE_NAMESPACE, KPLANE_NAMESPACE, DEFAULT_BACKEND.namespace];

/** Whether or not such a namespace exists yet: whoever made it first would own what is later put there. */
export function refuseReserved(name: string, managementPrefix: string): void {
  const prefix = ['kube-', managementPrefix].find((each) => each && name.startsWith(each));
  if (!prefix && !PLATFORM.includes(name)) return;
  const owner = prefix === 'kube-' ? 'Kubernetes' : 'management namespaces';
  const message = prefix
    ? `Names that begin with "${prefix}" are reserved for ${owner}.`
    : `The namespace "${name}" is reserved for the platform.`;
  throw new AppError('InvalidName', message, { field: 'name' });
}
