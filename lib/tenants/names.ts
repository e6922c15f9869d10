import { AppError } from '../errors';
import { DEFAULT_BACKEND, KPLANE_NAMESPACE } from '../kplane';
import { STATE_NAMESPACE } from '../state';

const PLATFORM = [STATE_NAMESPACE, KPLANE_NAMESPACE, DEFAULT_BACKEND.namespace];

/** Whether or not such a namespace exists yet: whoever made it first would own what is later put there. */
export function reservedReason(name: string, managementPrefix: string): string | undefined {
  const prefix = ['kube-', managementPrefix].find((each) => each && name.startsWith(each));
  const owner = prefix === 'kube-' ? 'Kubernetes' : 'management namespaces';
  if (prefix) return `Names that begin with "${prefix}" are reserved for ${owner}.`;
  return PLATFORM.includes(name) ? `The namespace "${name}" is reserved for the platform.` : undefined;
}

export function refuseReserved(name: string, managementPrefix: string): void {
  const reason = reservedReason(name, managementPrefix);
  if (reason) throw new AppError('InvalidName', reason, { field: 'name' });
}
