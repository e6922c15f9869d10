import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, WEBHOOK_CONFIGURATION } from '../admission/configuration';
import { GATEWAY_GROUP, HTTP_ROUTES } from '../gateway/kinds';
import { INGRESS_CONFIG, OPERATOR_CONFIG, OPERATOR_LEASE, SERVER_DEPLOYMENT } from '../kplane';
import type { PolicyRule, Role, RoleBinding, Subject } from '../kube/core';
import { MANAGED_BY } from '../kube/object';
import { QUOTA_NAME } from '../kube/quota';
import {
  CLUSTER_ROLE_BINDINGS,
  CLUSTER_ROLES,
  CRDS,
  qualifiedName,
  RBAC_GROUP,
  ROLE_BINDINGS,
  typeMeta,
} from '../kube/resources';
import { PLATFORM_ADMIN } from '../rbac/permissions';
import { ADDONS, BLUEPRINTS, CLUSTER_BLUEPRINTS, KPLANE_GROUP } from '../schemas/kinds';
import { PIPELINES_NAMESPACE, STATE_NAMESPACE } from '../state';
import { MEMBER_ROLES, TENANTS } from '../tenants/kinds';
import { ORGANISATIONS } from '../tenants/organisation';

const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'update', 'patch', 'delete'];

const rule = (group: string, resources: string[], verbs: string[], resourceNames?: string[]): PolicyRule => ({
  apiGroups: [group],
  resources,
  verbs,
  ...(resourceNames && { resourceNames }),
});

const TENANT_KINDS = ['controlplanes', 'controlplaneregistrations'];
const ROUTING_KINDS = ['httproutes', 'referencegrants'];

const viewer = [
  rule(KPLANE_GROUP, [...TENANT_KINDS, 'controlplaneendpoints'], READ),
  rule(GATEWAY_GROUP, ['httproutes'], READ),
  rule('', ['events'], READ),
  rule(BLUEPRINTS.group, ['blueprints'], READ),
];

const reader = [...viewer, rule(KPLANE_GROUP, ['controlplanes/contents'], ['get'])];

// Never Endpoints, routes or status: each of them can point a control plane at another's data.
const editor = [
  ...reader,
  rule(KPLANE_GROUP, TENANT_KINDS, WRITE),
  rule(BLUEPRINTS.group, ['blueprints'], WRITE),
  rule(KPLANE_GROUP, ['controlplanes/kubeconfig'], ['get']),
];

const bindMembers = rule(
  RBAC_GROUP,
  ['clusterroles'],
  ['bind'],
  MEMBER_ROLES.map((role) => `planedeck-${role}`),
);

const owner = [
  ...editor,
  rule(
    KPLANE_GROUP,
    ['controlplanes/controllers', 'controlplanes/credentials', 'controlplanes/protection'],
    ['update'],
  ),
  rule(RBAC_GROUP, ['rolebindings'], [...READ, ...WRITE]),
  rule(RBAC_GROUP, ['roles'], READ),
  bindMembers,
  rule('', ['resourcequotas'], READ),
  rule(TENANTS.group, [TENANTS.resource], ['create', 'update', 'delete']),
];

/** Tenants' namespaces, quotas and members. */
const tenancy = [
  rule('', ['namespaces'], ['create', 'delete']),
  rule('', ['resourcequotas'], [...READ, 'create']),
  rule('', ['resourcequotas'], ['update', 'delete'], [QUOTA_NAME]),
  rule(RBAC_GROUP, ['rolebindings'], WRITE),
  bindMembers,
  rule(ORGANISATIONS.group, [ORGANISATIONS.plural], READ),
  rule(ORGANISATIONS.group, [`${ORGANISATIONS.plural}/status`], ['patch']),
  rule('hnc.x-k8s.io', ['hierarchyconfigurations'], READ),
];

/** Only for `--inherit-rbac`. Whoever holds this can grant themselves anything in any namespace. */
const inheritRbac = [
  rule(RBAC_GROUP, ['roles'], [...WRITE, 'escalate', 'bind']),
  rule(RBAC_GROUP, ['clusterroles'], ['bind']),
];

const admin = [
  ...owner,
  rule(PLATFORM_ADMIN.group, [PLATFORM_ADMIN.resource], [PLATFORM_ADMIN.verb]),
  rule(KPLANE_GROUP, ['controlplaneclasses', 'controlplaneendpoints'], [...READ, ...WRITE]),
  rule(BLUEPRINTS.group, ['clusterblueprints', ADDONS.plural], [...READ, ...WRITE]),
  rule(ORGANISATIONS.group, [ORGANISATIONS.plural], [...READ, ...WRITE]),
  rule(GATEWAY_GROUP, ROUTING_KINDS, [...READ, ...WRITE]),
  rule('', ['namespaces'], READ),
];

/** For the annotation that has kplane's operator look at an object again, and the one that marks an unfilled clone. */
export const WAKING = rule(KPLANE_GROUP, TENANT_KINDS, ['patch']);

const EXPIRING = rule(KPLANE_GROUP, ['controlplanes'], ['delete']);
/** In the state namespace, for the control plane through which a tenant's retained data is erased. */
const PURGING = rule(KPLANE_GROUP, ['controlplanes'], ['create']);

/** It runs the same commands as a platform admin. */
const DECLARING = rule(TENANTS.group, [TENANTS.resource], ['update']);

const APPLYING_ADDONS = [
  rule(ADDONS.group, [ADDONS.plural], READ),
  rule(ADDONS.group, [`${ADDONS.plural}/status`], ['patch']),
];

/** What is off without a rule, where the rest works on. */
const COSTS = new Map([
  [WAKING, "kplane's operator takes up to 10 hours to see some changes, and clones are off"],
  [EXPIRING, 'nothing expires'],
  ...APPLYING_ADDONS.map((each) => [each, 'add-ons are not applied'] as const),
  [DECLARING, 'Organisation objects are not applied'],
  [PURGING, 'retained data can be purged only by a platform admin, one path at a time'],
]);

export const UPDATE_ROLES = 'A platform admin can run "planedeck install", or upgrade the chart.';

/** What `serve` itself needs across the cluster. */
const service = [
  WAKING,
  EXPIRING,
  DECLARING,
  rule(KPLANE_GROUP, [...TENANT_KINDS, 'controlplaneclasses'], READ),
  rule(BLUEPRINTS.group, ['blueprints', 'clusterblueprints'], READ),
  ...APPLYING_ADDONS,
  rule(KPLANE_GROUP, ['controlplaneendpoints'], [...READ, ...WRITE]),
  rule(GATEWAY_GROUP, ROUTING_KINDS, [...READ, ...WRITE]),
  rule(RBAC_GROUP, ['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings'], READ),
  rule('', ['namespaces'], READ),
  rule(GATEWAY_GROUP, ['gatewayclasses', 'gateways', 'backendtlspolicies'], READ),
  rule(
    CRDS.group,
    [CRDS.plural],
    READ,
    [BLUEPRINTS, CLUSTER_BLUEPRINTS, ORGANISATIONS, ADDONS, HTTP_ROUTES].map(qualifiedName),
  ),
  rule('networking.k8s.io', ['ingresses'], READ),
  rule('discovery.k8s.io', ['endpointslices'], READ),
  rule('', ['services', 'secrets'], READ),
  rule('apps', ['deployments'], READ, [SERVER_DEPLOYMENT]),
  rule('coordination.k8s.io', ['leases'], READ, [OPERATOR_LEASE]),
  rule('', ['configmaps'], READ, [OPERATOR_CONFIG.name, INGRESS_CONFIG.name]),
  rule(VALIDATING_WEBHOOKS.group, [MUTATING_WEBHOOKS.plural, VALIDATING_WEBHOOKS.plural], READ, [
    WEBHOOK_CONFIGURATION,
  ]),
  rule('authorization.k8s.io', ['subjectaccessreviews'], ['create']),
  ...tenancy,
];

/** What Planedeck's own identity needs only in the state namespace. */
const state = [
  PURGING,
  rule('', ['configmaps', 'secrets'], [...READ, ...WRITE]),
  rule('coordination.k8s.io', ['leases'], [...READ, ...WRITE]),
];

/** And, where it runs controllers, in their namespace alone. */
const controllers = [
  rule('apps', ['deployments'], [...READ, ...WRITE]),
  rule('', ['secrets'], [...READ, ...WRITE]),
  rule('', ['pods'], ['list']),
];

/** And, where CI jobs may sign in, in the pipelines' namespace alone. Across the cluster it would amount to cluster admin. */
const pipelines = [
  rule('', ['serviceaccounts', 'secrets'], ['list', 'create', 'patch', 'delete']),
  rule('', ['serviceaccounts/token'], ['create']),
];

/** A rule with the place where it is needed. */
export type NeededRule = PolicyRule & { namespace?: string; cost?: string };

export const PIPELINE_RULES: NeededRule[] = pipelines.map((each) => ({ ...each, namespace: PIPELINES_NAMESPACE }));

/** Those of the service and state roles, which every installation needs. */
export const SERVICE_RULES: NeededRule[] = [
  ...service.map((each) => ({ ...each, cost: COSTS.get(each) })),
  ...state.map((each) => ({ ...each, cost: COSTS.get(each), namespace: STATE_NAMESPACE })),
];

const RULES = {
  admin,
  owner,
  editor,
  reader,
  viewer,
  service,
  state,
  controllers,
  pipelines,
  'inherit-rbac': inheritRbac,
};

export type RoleName = `planedeck-${keyof typeof RULES}`;

export const PLANEDECK_ROLES: Role[] = Object.entries(RULES).map(([name, rules]) => ({
  ...typeMeta(CLUSTER_ROLES),
  metadata: { name: `planedeck-${name}`, labels: { ...MANAGED_BY } },
  rules,
}));

/** Binds a ClusterRole in one namespace, or without one across the cluster. */
export function bindRole(role: RoleName | 'cluster-admin', subject: Subject, namespace?: string): RoleBinding {
  return {
    ...typeMeta(namespace ? ROLE_BINDINGS : CLUSTER_ROLE_BINDINGS),
    metadata: { name: `${role}:${subject.name}`, namespace },
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: role },
    subjects: [subject],
  };
}
