import { z } from 'zod';
import { MAX_PAGE_SIZE, SORT_FIELDS } from '../fleet/query';
import { STATUSES } from '../fleet/row';
import { labelFault, SUBDOMAIN_LIMIT, subdomainFault } from '../kube/dns';
import { isSystemKey, labelKeyFault, labelValueFault } from '../kube/labels';
import { deletionPolicy, registrationSchema } from '../schemas/kplane';
import { NO_NAMESPACE } from './paths';

/* What the API takes. The forms validate with the same schemas. */

function checked(faultOf: (value: string) => string | undefined): z.ZodString {
  return z.string().superRefine((value, context) => {
    const message = faultOf(value);
    if (message) context.addIssue({ code: 'custom', message });
  });
}

export const dnsLabel = checked(labelFault);
export const objectName = checked(subdomainFault);
const text = z.string().max(SUBDOMAIN_LIMIT);
const flag = z.stringbool().optional();

export const namespaceParams = z.object({ namespace: dnsLabel });
export const controlPlaneParams = z.object({
  namespace: z
    .string()
    .transform((value) => (value === NO_NAMESPACE ? undefined : value))
    .pipe(dnsLabel.optional()),
  name: objectName,
});
export const registrationParams = controlPlaneParams.extend({ registration: objectName });

function labelsOf<Value extends z.ZodType<string | null>>(
  value: Value,
  faultOf = labelValueFault,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value).superRefine((labels, context) => {
    for (const [key, content] of Object.entries(labels)) {
      const keyFault = isSystemKey(key) ? 'is reserved for Planedeck and kplane' : labelKeyFault(key);
      const valueFault = content === null ? undefined : faultOf(content);
      if (keyFault)
        context.addIssue({ code: 'custom', message: `has the key ${JSON.stringify(key)}, which ${keyFault}` });
      else if (valueFault) context.addIssue({ code: 'custom', message: `has a value for "${key}" that ${valueFault}` });
    }
  });
}

export const labelMap = labelsOf(z.string());
/** Keys as for labels, with any text for a value. */
export const annotationMap = labelsOf(z.string().max(4096), () => undefined);

const STATUS_FILTERS = [...STATUSES, 'not-ready'] as const;

export const fleetQuery = z
  .object({
    namespace: dnsLabel,
    q: text,
    status: z
      .string()
      .transform((value) => value.toLowerCase().replace('notready', 'not-ready'))
      .pipe(z.enum(STATUS_FILTERS)),
    class: text,
    label: z.string().max(2048),
    sort: z.enum([...SORT_FIELDS, ...SORT_FIELDS.map((field) => `-${field}` as const)]),
    limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE),
    cursor: z.string().max(4096),
  })
  .partial();

export const namespaceQuery = z.object({ q: text.optional(), verb: z.enum(['list', 'create']).default('list') });
export const dryRunQuery = z.object({ dryRun: flag });
export const kubeconfigQuery = z.object({ endpoint: z.enum(['external', 'internal']).default('external') });

const blueprintChoice = z.strictObject({
  kind: z.enum(['Blueprint', 'ClusterBlueprint']),
  name: objectName,
  /** Of a Blueprint. Unset means the nearest namespace that offers one of this name. */
  namespace: dnsLabel.optional(),
  variant: text.min(1).optional(),
});

const createOptions = z
  .object({
    className: objectName,
    deletionPolicy,
    clusterPath: dnsLabel,
    labels: labelMap,
    blueprint: blueprintChoice,
    reattach: z.boolean(),
  })
  .partial();

export const createRequest = z.strictObject({ name: dnsLabel, ...createOptions.shape });

/** Given the policy that a preview showed, a create is refused if a blueprint or a class has since changed it. */
export const createQuery = z.object({ policy: deletionPolicy.optional() });

/** Takes invalid names too, since saying what is wrong with them is the point. */
export const previewRequest = createRequest.extend({
  namespace: text.min(1),
  name: text.min(1),
  clusterPath: text.min(1).optional(),
});

/** With a resourceVersion, an edit is refused if the object has changed since. */
export const resourceVersion = text.min(1).optional();

/** A merge patch: null clears a field, or removes a label. */
export const editRequest = z.strictObject({
  resourceVersion,
  className: objectName.nullish(),
  deletionPolicy: deletionPolicy.nullish(),
  clusterPath: dnsLabel.optional(),
  labels: labelsOf(z.string().nullable()).optional(),
});

/** Given what a confirmation showed, a delete is refused if the object or its policy is no longer that. */
export const deleteQuery = z.object({ uid: text.optional(), policy: deletionPolicy.optional() });

const { mode, services } = registrationSchema.shape.spec.shape;
const endpointRef = z.strictObject({ name: objectName });
const kubeconfigSecretRef = z.strictObject({ namespace: dnsLabel, name: objectName });

export const registrationEdit = z.strictObject({
  resourceVersion,
  services,
  mode: mode.nullable(),
  endpointRef: endpointRef.nullish(),
  kubeconfigSecretRef: kubeconfigSecretRef.nullish(),
});

export const registrationCreate = z.strictObject({
  name: objectName,
  services,
  mode,
  endpointRef: endpointRef.optional(),
  kubeconfigSecretRef: kubeconfigSecretRef.optional(),
});

export const signInRequest = z.union(
  [z.strictObject({ token: z.string() }), z.strictObject({ user: text })],
  'must hold either token or user',
);
export const signInLinkQuery = z.object({ code: text });
export const singleSignOnQuery = z.object({ next: z.string().optional() });
export const singleSignOnCallbackQuery = z.object({ state: text.regex(/^[\w-]+$/) });

export type BlueprintChoice = z.infer<typeof blueprintChoice>;
export type PreviewRequest = z.infer<typeof previewRequest>;
export type SignInRequest = z.infer<typeof signInRequest>;
