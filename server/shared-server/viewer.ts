import { VIEW_ROLE, viewRules } from '@/lib/access/view-role';
import { KPLANE_NAMESPACE } from '@/lib/kplane';
import { MANAGED_BY } from '@/lib/kube/object';
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  qualifiedName,
  RBAC_GROUP,
  SERVICE_ACCOUNTS,
  type Resource,
} from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { createToken, createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { reviewAccessOf } from '../kube/reviews';
import { waitUntil } from '../process/timing';
import type { Visit } from './explorer';

export const VIEW_ACCOUNT = { namespace: KPLANE_NAMESPACE, name: 'planedeck-view' };
const TOKEN_SECONDS = 3600;
const AUTHORIZER_LAG_MS = 3_000;

/** Gives a control plane an account that reads every type that it has now, and resolves to a token and those types. */
export async function prepareViewer({ client, mapper }: Visit): Promise<{ token: string; readable: Set<string> }> {
  const types = (await mapper()).all();
  const labels = { ...MANAGED_BY };
  const rules = viewRules(types);
  const before = await client.get(CLUSTER_ROLES, { name: VIEW_ROLE });
  await createWithNamespace(client, SERVICE_ACCOUNTS, { metadata: { ...VIEW_ACCOUNT, labels } }).catch(ignoring(409));
  await client.apply(CLUSTER_ROLES, { metadata: { name: VIEW_ROLE, labels }, rules });
  await client.apply(CLUSTER_ROLE_BINDINGS, {
    metadata: { name: VIEW_ROLE, labels },
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: VIEW_ROLE },
    subjects: [{ kind: 'ServiceAccount', ...VIEW_ACCOUNT }],
  });

  // The authorizer hears of the role a moment after it is stored.
  const wasReadable = ({ group, plural }: Resource): boolean =>
    before?.rules?.some(({ apiGroups, resources }) => apiGroups?.includes(group) && resources?.includes(plural)) ??
    false;
  const added = types.find((type) => !wasReadable(type) && viewRules([type]).length > 0);
  const account = { username: `system:serviceaccount:${VIEW_ACCOUNT.namespace}:${VIEW_ACCOUNT.name}` };
  if (added)
    await waitUntil('the role', () => reviewAccessOf(client, account, permission('list', added)), {
      timeoutMs: AUTHORIZER_LAG_MS,
    }).catch(() => undefined);

  return { token: await createToken(client, VIEW_ACCOUNT, TOKEN_SECONDS), readable: new Set(types.map(qualifiedName)) };
}
