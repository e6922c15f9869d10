import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { AppError } from '@/lib/errors';
import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import * as kinds from '@/lib/kube/resources';
import { TENANT_RESOURCES } from '@/lib/migration/layout';
import type { MigrationKind } from '@/lib/migration/steps';
import { describeDenial, permission, type Permission } from '@/lib/rbac/permissions';
import { STATE_NAMESPACE } from '@/lib/state';
import { listSome } from '@/lib/text';
import type { KubeClient } from '../kube/client';
import { reviewAccess } from '../kube/reviews';

const may = (resource: kinds.Resource, verbs: string[], namespace?: string): Permission[] =>
  verbs.map((verb) => permission(verb, resource, { namespace }));

const NEEDED_TO_MOVE = [
  ...TENANT_RESOURCES.flatMap((resource) => [
    ...may(resource, ['create', 'patch', 'delete']),
    { ...permission('update', resource), subresource: 'status' },
  ]),
  ...may(HTTP_ROUTES, ['create', 'patch', 'delete']),
  ...may(GRANTS, ['create']),
  ...may(kinds.NAMESPACES, ['create']),
  ...may(kinds.SECRETS, ['list', 'create', 'patch']),
  ...may(kinds.CONFIG_MAPS, ['create', 'update', 'delete'], STATE_NAMESPACE),
  ...may(kinds.LEASES, ['list', 'create', 'update'], STATE_NAMESPACE),
];

const NEEDED_TO_SWAP = [
  ...may(kinds.CRDS, ['create', 'delete']),
  ...may(VALIDATING_WEBHOOKS, ['create', 'patch', 'delete']),
  ...may(kinds.DEPLOYMENTS, ['update']),
];

/** Asked first, because a right that is found lacking halfway would leave the CRDs deleted. */
export async function denialsFor(client: KubeClient, kind: MigrationKind): Promise<string[]> {
  const needed = kind === 'scope' ? [...NEEDED_TO_MOVE, ...NEEDED_TO_SWAP] : NEEDED_TO_MOVE;
  const allowed = await Promise.all(needed.map((wanted) => reviewAccess(client, wanted)));
  return needed.filter((_, index) => !allowed[index]).map(describeDenial);
}

export async function requireRights(client: KubeClient, kind: MigrationKind): Promise<void> {
  const denials = await denialsFor(client, kind);
  if (denials.length > 0) throw new AppError('Forbidden', listSome(denials, 1));
}
