import { NAME_LABEL, OPERATOR_FINALIZER } from '../kplane';
import { FIELD_MANAGER, MANAGED_BY, type KubeObject } from '../kube/object';
import { NAMESPACES, resource, typeMeta, type Resource } from '../kube/resources';
import { PLATFORM_ADMIN } from '../rbac/permissions';
import { ENDPOINT_ANNOTATION } from '../schemas/control-plane';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../schemas/kinds';
import {
  CLASS_ANNOTATIONS,
  LIFETIME_ANNOTATIONS,
  PROTECTED_ANNOTATION,
  SCHEDULE_ANNOTATIONS,
} from '../schemas/lifetime';
import { STATE_NAMESPACE } from '../state';
import { secretIn, VOUCH_WEBHOOK, vouchPath } from './vouching';

/*
 * What the API server is told to send to the webhook. The exemptions are conditions that it evaluates itself, so what
 * they cover goes on while Planedeck is down, although everything else then fails closed.
 */

interface ClientConfig {
  url?: string;
  service?: { name: string; namespace?: string; port?: number; path?: string };
  caBundle?: string;
}

type Webhook = { name: string; failurePolicy?: string; clientConfig?: ClientConfig } & Record<string, unknown>;

export interface WebhookConfiguration extends KubeObject {
  webhooks: Webhook[];
}

type Registration = [kind: Resource<WebhookConfiguration>, WebhookConfiguration];

const API = 'admissionregistration.k8s.io/v1';
const kindOf = (name: string): Resource<WebhookConfiguration> => resource(API, name, `${name.toLowerCase()}s`);
export const VALIDATING_WEBHOOKS = kindOf('ValidatingWebhookConfiguration');
export const MUTATING_WEBHOOKS = kindOf('MutatingWebhookConfiguration');

export const WEBHOOK_CONFIGURATION = 'planedeck';
export const GUARDS_WEBHOOK = 'guards.planedeck.dev';
export const NAMESPACES_WEBHOOK = 'namespaces.planedeck.dev';
export const WEBHOOK_PATHS = { mutate: '/mutate', validate: '/validate' } as const;

const isPlatformAdmin = `authorizer.group('${PLATFORM_ADMIN.group}').resource('${PLATFORM_ADMIN.resource}').check('${PLATFORM_ADMIN.verb}').allowed()`;
const keepsClaims = `authorizer.group('').resource('configmaps').namespace('${STATE_NAMESPACE}').check('update').allowed()`;
const isPlanedeck = `has(request.options.fieldManager) && request.options.fieldManager == '${FIELD_MANAGER}'`;
const valueIn = (object: string, map: 'annotations' | 'labels', key: string): string =>
  `(has(${object}.metadata.${map}) && '${key}' in ${object}.metadata.${map} ? ${object}.metadata.${map}['${key}'] : '')`;
const annotationOf = (object: string, key: string): string => valueIn(object, 'annotations', key);
const changesAny = (keys: string[]): string =>
  keys.map((key) => `${annotationOf('object', key)} != ${annotationOf('oldObject', key)}`).join(' || ');
const isNot = ({ kind }: Resource): string => `request.kind.kind != '${kind}'`;

const JUDGED_ANNOTATIONS = [ENDPOINT_ANNOTATION, ...LIFETIME_ANNOTATIONS, ...Object.values(CLASS_ANNOTATIONS)];
const hasFinalizer = `has(oldObject.metadata.finalizers) && '${OPERATOR_FINALIZER}' in oldObject.metadata.finalizers`;
// A move pins its delete to the write that removed the finalizer. kubectl sends no such precondition.
const isMove = `has(request.options.preconditions) && has(request.options.preconditions.resourceVersion) && ${isPlatformAdmin}`;
const [MANAGED_BY_LABEL = ''] = Object.keys(MANAGED_BY);
const isTenant = `${valueIn('oldObject', 'labels', MANAGED_BY_LABEL)} == '${FIELD_MANAGER}' && oldObject.metadata.name != '${STATE_NAMESPACE}'`;

const CONDITIONS = {
  // Anyone can give this field manager, so it counts only from those who could write the claims or choose any path.
  'not-a-migration-or-planedeck-itself': `!(${isPlanedeck} && (${isPlatformAdmin} || ${keepsClaims}))`,
  'more-than-finalizers-or-labels': `request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec || ${changesAny(JUDGED_ANNOTATIONS)}`,
};

const JUDGED_CONDITIONS = {
  ...CONDITIONS,
  // Without the finalizer the operator deletes nothing, which is how a migration removes an object.
  'a-delete-that-the-operator-acts-on-or-of-something-protected': `request.operation != 'DELETE' || ${isNot(CONTROL_PLANES)} || (${hasFinalizer}) || (!(${annotationOf('oldObject', PROTECTED_ANNOTATION)} in ['', 'false']) && !(${isMove}))`,
  'a-class-with-destroy-or-limits': `request.operation == 'DELETE' || ${isNot(CLASSES)} || (has(object.spec) && has(object.spec.deletionPolicy) && object.spec.deletionPolicy == 'Destroy') || ${[
    ...Object.values(CLASS_ANNOTATIONS),
    SCHEDULE_ANNOTATIONS.every,
  ]
    .map((key) => `${annotationOf('object', key)} != ''`)
    .join(' || ')}`,
};

const rule = (operations: string[], ...kinds: [Resource, ...Resource[]]): object => ({
  apiGroups: [kinds[0].group],
  apiVersions: [kinds[0].version],
  resources: kinds.map(({ plural }) => plural),
  operations,
  scope: 'Namespaced',
});

const NAMESPACE_DELETION = { ...rule(['DELETE'], NAMESPACES), scope: '*' };

const JUDGED_RULES = [
  rule(['CREATE', 'UPDATE'], CONTROL_PLANES, ENDPOINTS, REGISTRATIONS),
  rule(['DELETE'], CONTROL_PLANES),
  { ...rule(['CREATE', 'UPDATE', 'DELETE'], CLASSES), scope: '*' },
  { ...rule(['UPDATE', 'DELETE'], BLUEPRINTS, CLUSTER_BLUEPRINTS), scope: '*' },
  NAMESPACE_DELETION,
];

function webhook(clientConfig: ClientConfig, given: Webhook & { conditions: Record<string, string> }): Webhook {
  const { conditions, failurePolicy = 'Fail', timeoutSeconds = 10, ...rest } = given;
  return {
    ...rest,
    admissionReviewVersions: ['v1'],
    failurePolicy,
    timeoutSeconds,
    matchConditions: Object.entries(conditions).map(([name, expression]) => ({ name, expression })),
    clientConfig,
  };
}

/** It has to come first, and to hear of every write that any of the others is asked about. */
const vouching = (clientConfig: ClientConfig): Webhook =>
  webhook(clientConfig, {
    name: VOUCH_WEBHOOK,
    sideEffects: 'NoneOnDryRun',
    // With Fail, the API server would show the secret to anyone whose write it could not deliver.
    failurePolicy: 'Ignore',
    timeoutSeconds: 5,
    conditions: JUDGED_CONDITIONS,
    rules: JUDGED_RULES,
  });

/** The two configurations. `clientConfig` says how the API server reaches a path of the webhook. */
export function webhookConfigurations(clientConfig: (path: string) => ClientConfig, secret: string): Registration[] {
  const configuration = (kind: Resource<WebhookConfiguration>, ...webhooks: Webhook[]): Registration => [
    kind,
    { ...typeMeta(kind), metadata: { name: WEBHOOK_CONFIGURATION, labels: { ...MANAGED_BY } }, webhooks },
  ];
  return [
    configuration(
      MUTATING_WEBHOOKS,
      vouching(clientConfig(vouchPath(secret))),
      webhook(clientConfig(WEBHOOK_PATHS.mutate), {
        name: 'defaults.planedeck.dev',
        sideEffects: 'None',
        conditions: CONDITIONS,
        rules: [rule(['CREATE', 'UPDATE'], CONTROL_PLANES)],
      }),
    ),
    configuration(
      VALIDATING_WEBHOOKS,
      webhook(clientConfig(WEBHOOK_PATHS.validate), {
        name: GUARDS_WEBHOOK,
        sideEffects: 'NoneOnDryRun',
        conditions: {
          ...JUDGED_CONDITIONS,
          'a-namespace-that-planedeck-made': `${isNot(NAMESPACES)} || (${isTenant})`,
        },
        rules: JUDGED_RULES,
      }),
      webhook(clientConfig(WEBHOOK_PATHS.validate), {
        // These may be anybody's, so Planedeck's being down must not hold them. Their control planes are held even then.
        name: NAMESPACES_WEBHOOK,
        sideEffects: 'None',
        failurePolicy: 'Ignore',
        conditions: { 'any-other-namespace': `!(${isTenant}) && ${valueIn('oldObject', 'labels', NAME_LABEL)} == ''` },
        rules: [NAMESPACE_DELETION],
      }),
    ),
  ];
}

/** The secret of a mutating configuration, unless the API server would reveal it, or would vouch too late. */
export function secretOf(configuration: WebhookConfiguration | undefined): string | undefined {
  const { name, failurePolicy, clientConfig } = configuration?.webhooks?.[0] ?? {};
  if (name !== VOUCH_WEBHOOK || failurePolicy !== 'Ignore') return undefined;
  return secretIn(clientConfig?.url ?? clientConfig?.service?.path ?? '');
}

/** Adds the vouching webhook, at the address that the others have. Undefined if there is nothing to add it to, or no need. */
export function withVouching(configuration: WebhookConfiguration, secret: string): WebhookConfiguration | undefined {
  const others = configuration.webhooks?.filter(({ name }) => name !== VOUCH_WEBHOOK) ?? [];
  const { url, service, caBundle } = others[0]?.clientConfig ?? {};
  if (secretOf(configuration) || others.length === 0) return undefined;
  const beside = (address = ''): string => address.replace(/(\/mutate)?\/?$/, vouchPath(secret));
  const address = service ? { service: { ...service, path: beside(service.path) } } : { url: beside(url) };
  return { ...configuration, webhooks: [vouching({ ...address, caBundle }), ...others] };
}
