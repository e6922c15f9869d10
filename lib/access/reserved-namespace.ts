import { AppError } from '../errors';
import type { ProxyRequest } from './request';

/** kplane's storage takes a key under this name for one that already says whose it is, and stores it for no tenant. */
export const RESERVED_NAMESPACE = 'clusters';

export function reservedNamespaceRefusal(): AppError {
  return new AppError(
    'Forbidden',
    `Planedeck does not create a namespace named "${RESERVED_NAMESPACE}". kplane would share its objects with other tenants' control planes, and leave them out of lists and snapshots. Choose another name.`,
  );
}

/** Where a request that could create a namespace has its name. Undefined for any other request. */
export function newNamespaceNamedIn({ verb, target }: ProxyRequest, contentType = ''): 'body' | 'url' | undefined {
  if (target?.group !== '' || target.resource !== 'namespaces' || target.subresource) return undefined;
  if (!target.name) return verb === 'create' ? 'body' : undefined;
  return verb === 'update' || (verb === 'patch' && /apply-patch/i.test(contentType)) ? 'url' : undefined;
}
