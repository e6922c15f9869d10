import { OPERATOR_FINALIZER } from '../kplane';
import { FIELD_MANAGER, MANAGED_BY, type KubeObject } from '../kube/object';
import { resource, typeMeta, type Resource } from '../kube/resources';
import { PLATFORM_ADMIN } from '../rbac/permissions';
import { ENDPOINT_ANNOTATION } from '../schemas/control-plane';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../schemas/kinds';
import { STATE_NAMESPACE } from '../state';

/*
 * What the API server is told to send to the webhook. The exemptions are conditions that it evaluates itself, so what
 * they cover goes on while Planedeck is down, although everything else then fails closed.
 */

export interface WebhookConfiguration extends KubeObject {
  webhooks: ({ name: string; failurePolicy?: string } & Record<string, unknown>)[];
}

const API = 'admissionregistration.k8s.io/v1';
export const VALIDATING_WEBHOOKS = resource<WebhookConfiguration>(
  API,
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations',
);
export const MUTATING_WEBHOOKS = resource<WebhookConfiguration>(
  API,
  'MutatingWebhookConfiguration',
  'mutatingwebhookconfigurations',
);

export const WEBHOOK_CONFIGURATION = 'planedeck';
export const GUARDS_WEBHOOK = 'guards.planedeck.dev';
export const WEBHOOK_PATHS = { mutate: '/mutate', validate: '/validate' } as const;

const isPlatformAdmin = `authorizer.group('${PLATFORM_ADMIN.group}').resource('${PLATFORM_ADMIN.resource}').check('${PLATFORM_ADMIN.verb}').allowed()`;
const keepsClaims = `authorizer.group('').resource('configmaps').namespace('${STATE_NAMESPACE}').check('update').allowed()`;
const isPlanedeck = `has(request.options.fieldManager) && request.options.fieldManager == '${FIELD_MANAGER}'`;
const annotationOf = (object: string): string =>
  `(has(${object}.metadata.annotations) && '${ENDPOINT_ANNOTATION}' in ${object}.metadata.annotations ? ${object}.metadata.annotations['${ENDPOINT_ANNOTATION}'] : '')`;

const CONDITIONS = {
  // Anyone can give this field manager, so it counts only from those who could write the claims or choose any path.
  'not-a-migration-or-planedeck-itself': `!(${isPlanedeck} && (${isPlatformAdmin} || ${keepsClaims}))`,
  'more-than-finalizers-or-labels': `request.operation != 'UPDATE' || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec || ${annotationOf('object')} != ${annotationOf('oldObject')}`,
  // Without the finalizer the operator deletes nothing, which is how a migration removes an object.
  'a-delete-that-the-operator-acts-on': `request.operation != 'DELETE' || request.kind.kind != '${CONTROL_PLANES.kind}' || (has(oldObject.metadata.finalizers) && '${OPERATOR_FINALIZER}' in oldObject.metadata.finalizers)`,
};

const rule = (operations: string[], ...kinds: [Resource, ...Resource[]]): object => ({
  apiGroups: [kinds[0].group],
  apiVersions: [kinds[0].version],
  resources: kinds.map(({ plural }) => plural),
  operations,
  scope: 'Namespaced',
});

/** The two configurations. `clientConfig` says how the API server reaches a path of the webhook. */
export function webhookConfigurations(
  clientConfig: (path: string) => object,
): [Resource<WebhookConfiguration>, WebhookConfiguration][] {
  const configuration = (
    kind: Resource<WebhookConfiguration>,
    path: string,
    webhook: WebhookConfiguration['webhooks'][number],
  ): [Resource<WebhookConfiguration>, WebhookConfiguration] => [
    kind,
    {
      ...typeMeta(kind),
      metadata: { name: WEBHOOK_CONFIGURATION, labels: { ...MANAGED_BY } },
      webhooks: [
        {
          ...webhook,
          admissionReviewVersions: ['v1'],
          failurePolicy: 'Fail',
          timeoutSeconds: 10,
          matchConditions: Object.entries(CONDITIONS).map(([name, expression]) => ({ name, expression })),
          clientConfig: clientConfig(path),
        },
      ],
    },
  ];
  return [
    configuration(MUTATING_WEBHOOKS, WEBHOOK_PATHS.mutate, {
      name: 'defaults.planedeck.dev',
      sideEffects: 'None',
      rules: [rule(['CREATE', 'UPDATE'], CONTROL_PLANES)],
    }),
    configuration(VALIDATING_WEBHOOKS, WEBHOOK_PATHS.validate, {
      name: GUARDS_WEBHOOK,
      sideEffects: 'NoneOnDryRun',
      rules: [
        rule(['CREATE', 'UPDATE'], CONTROL_PLANES, ENDPOINTS, REGISTRATIONS),
        rule(['DELETE'], CONTROL_PLANES),
        { ...rule(['DELETE'], CLASSES), scope: '*' },
        { ...rule(['UPDATE', 'DELETE'], BLUEPRINTS, CLUSTER_BLUEPRINTS), scope: '*' },
      ],
    }),
  ];
}
