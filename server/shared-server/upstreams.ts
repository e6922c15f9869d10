import type { Agent } from 'node:https';
import { LRUCache } from 'lru-cache';
import type { Level } from '@/lib/access/levels';
import { VIEW_ROLE, viewRules } from '@/lib/access/view-role';
import { AppError } from '@/lib/errors';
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
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { Manager } from '../cluster/manager';
import { Sender } from '../http/sender';
import { createToken, createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { reviewAccessOf } from '../kube/reviews';
import { Operator } from '../operator/operator';
import { sleep, waitUntil } from '../process/timing';
import { checkedAccess, type EntryServices } from './access';
import { type Visit, type Visitable } from './explorer';
import { askAsStranger } from './probes';

const KEPT_MS = 5 * 60_000;
/** A refusal stands this long, and so does a role that lacks a type. It bounds the work that one client can cause. */
const ASK_AGAIN_MS = 1_000;
/** A control plane that has been idle may be slow to answer. */
const PATIENCE_MS = 20_000;
const CONNECTIONS = { idleMs: 30_000, answerMs: PATIENCE_MS };
export const VIEW_ACCOUNT = { namespace: KPLANE_NAMESPACE, name: 'planedeck-view' };
const TOKEN_SECONDS = 3600;
const AUTHORIZER_LAG_MS = 3_000;

/** Where the proxy sends a request, and with which credential. */
export interface Upstream {
  address: URL;
  /** Its connections serve one control plane at one level, so no tenant's stream waits behind another's. */
  sender: Sender;
  /** Speaks only HTTP/1.1, which an upgrade needs. */
  agent: Agent;
  /** It has only the level's rights. Impersonation would not do, since kplane ignores it for custom resources. */
  token: string;
  /** For `view`, the types that its role names. */
  readable?: Set<string>;
}

interface Kept {
  upstream: Promise<Upstream>;
  /** What the cache said of the control plane's kubeconfig when it was opened. */
  basis: string;
  openedAt: number;
}

/** Keeps the checked way into each control plane that is in use, so that a request costs no further read. */
export class Upstreams {
  private readonly kept = new LRUCache<string, Kept>({ max: 5_000, ttl: KEPT_MS, ttlAutopurge: true });

  constructor(
    private readonly manager: Manager,
    private readonly operator: Operator,
    private readonly entry: EntryServices,
  ) {}

  /** The caller has reviewed the user. For `view`, a `type` that is new to the role has the role written again. */
  async to(controlPlane: ControlPlane, level: Level, type?: string): Promise<Upstream> {
    const askedAt = performance.now();
    const kept = this.keep(controlPlane, level);
    const upstream = await kept.upstream;
    if (!type || upstream.readable?.has(type) !== false || kept.openedAt >= askedAt) return upstream;
    await sleep(Math.max(0, kept.openedAt + ASK_AGAIN_MS - performance.now()));
    return this.keep(controlPlane, level, askedAt).upstream;
  }

  /** For a credential that was refused, or an address that stopped answering. */
  distrust(controlPlane: ControlPlane, level: Level): void {
    const key = `${controlPlane.metadata.uid} ${level}`;
    if (performance.now() - (this.kept.get(key)?.openedAt ?? 0) > ASK_AGAIN_MS) this.kept.delete(key);
  }

  private keep(controlPlane: ControlPlane, level: Level, notBefore = 0): Kept {
    const { metadata, status } = controlPlane;
    const key = `${metadata.uid} ${level}`;
    const { namespace = metadata.namespace, name = '' } = status?.kubeconfigSecretRef ?? {};
    const secret = this.operator.kubeconfigs.get({ namespace, name })?.metadata.resourceVersion;
    const basis = [pathOf(controlPlane), namespace, name, secret].join(' ');
    const known = this.kept.get(key);
    if (known?.basis === basis && known.openedAt >= notBefore) return known;

    const kept = { basis, openedAt: performance.now(), upstream: this.open(controlPlane, level) };
    this.kept.set(key, kept);
    kept.upstream.catch(() => this.kept.get(key) === kept && this.kept.set(key, kept, { ttl: ASK_AGAIN_MS }));
    return kept;
  }

  private async open(controlPlane: ControlPlane, level: Level): Promise<Upstream> {
    const access = await checkedAccess(this.entry, controlPlane);
    const { explorer, user } = access;
    const { token } = user;
    if (!token)
      throw new AppError(
        'KubeconfigUnavailable',
        "The operator's kubeconfig holds no token, which the proxy needs. A platform admin can download the shared kubeconfig, or give that to members with --shared-kubeconfig on.",
      );

    const { address, ...credential } = await explorer.visit(
      access,
      async (inside) => ({ address: inside.address, token, ...(level === 'view' && (await prepareViewer(inside))) }),
      PATIENCE_MS,
    );
    if (level === 'view') await requireAuthorization(access);
    const url = new URL(address);
    const agent = explorer.agentFor(access, address, { timeout: CONNECTIONS.idleMs });
    return { ...credential, address: url, agent, sender: new Sender(url, agent, CONNECTIONS) };
  }
}

/** Refuses read-only access where the control plane would let a view token do more. */
export async function requireAuthorization(access: Visitable): Promise<void> {
  const { builtin, custom } = await askAsStranger(access.explorer, access);
  const open = [builtin, custom].find((each) => each?.answer === 'admitted');
  if (open)
    throw new AppError(
      'ViewUnenforced',
      `Read-only access is refused, since the control plane would not enforce it. ${open.detail} A platform admin can see what to do under Status.`,
    );
  if (builtin.answer === 'unknown')
    throw new AppError(
      'Unavailable',
      `Planedeck cannot tell whether the control plane enforces read-only access. ${builtin.detail}`,
    );
}

/** Gives a control plane an account that reads every type that it has now, and resolves to a token and those types. */
async function prepareViewer({ client, mapper }: Visit): Promise<{ token: string; readable: Set<string> }> {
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
