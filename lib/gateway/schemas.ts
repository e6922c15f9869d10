import { z } from 'zod';
import type { KubeObject } from '../kube/object';
import { memoize } from '../memoize';

/*
 * The fields of the Gateway API that Planedeck reads. How strictly a cluster validates them depends on the CRDs
 * that it has, so an object is held against its schema before any rule here looks inside it.
 */

const text = z.string().optional();
const port = z.number().optional();
const reference = z.object({ group: text, kind: text, namespace: text, name: z.string() });
const valueMatches = z.array(z.object({ type: text, name: z.string(), value: z.string() })).optional();

export const parentRef = reference.extend({ sectionName: text, port });
export const backendRef = reference.extend({ port, weight: z.number().optional() });

export const routeMatch = z.object({
  path: z.object({ type: text, value: text }).optional(),
  method: text,
  headers: valueMatches,
  queryParams: valueMatches,
});

const pathModifier = z.object({ type: z.string(), replacePrefixMatch: text, replaceFullPath: text });
const filter = z.object({
  type: z.string(),
  urlRewrite: z.object({ path: pathModifier.optional() }).optional(),
  requestHeaderModifier: z.object({ remove: z.array(z.string()).optional() }).optional(),
});

const timeouts = z.object({ request: text, backendRequest: text });

export const routeRule = z
  .object({ matches: z.array(routeMatch), filters: z.array(filter), backendRefs: z.array(backendRef), timeouts })
  .partial();

export const routeSpec = z
  .object({ parentRefs: z.array(parentRef), hostnames: z.array(z.string()), rules: z.array(routeRule) })
  .partial();

const requirement = z.object({
  key: z.string(),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
  values: z.array(z.string()).optional(),
});
const selector = z
  .object({ matchLabels: z.record(z.string(), z.string()), matchExpressions: z.array(requirement) })
  .partial();

export const listener = z.object({
  name: z.string(),
  protocol: z.string(),
  port: z.number(),
  hostname: text,
  allowedRoutes: z
    .object({
      kinds: z.array(z.object({ group: text, kind: z.string() })),
      namespaces: z.object({ from: text, selector: selector.optional() }),
    })
    .partial()
    .optional(),
});

export const gatewaySpec = z.object({ gatewayClassName: z.string(), listeners: z.array(listener) });

export const grantSpec = z.object({
  from: z.array(z.object({ group: z.string(), kind: z.string(), namespace: z.string() })),
  to: z.array(z.object({ group: z.string(), kind: z.string(), name: text })),
});

export const tlsPolicySpec = z.object({
  targetRefs: z.array(reference.extend({ sectionName: text })),
  validation: z.object({
    hostname: z.string(),
    caCertificateRefs: z.array(reference).optional(),
    wellKnownCACertificates: text,
  }),
});

const conditions = z
  .array(z.object({ type: z.string(), status: z.string(), reason: text, observedGeneration: z.number().optional() }))
  .optional();

/** The status of a Gateway, a route or a policy. */
export const controllerStatus = z.object({
  conditions,
  listeners: z.array(z.object({ name: z.string(), conditions })).optional(),
  parents: z.array(z.object({ parentRef, conditions })).optional(),
  ancestors: z.array(z.object({ conditions })).optional(),
});

/** Returns what is wrong with an object's spec, if anything. */
function checker(spec: z.ZodType): (object: KubeObject) => string | undefined {
  const schema = z.object({ spec });
  return memoize((object) => {
    const issue = schema.safeParse(object).error?.issues[0];
    return issue && `${issue.path.join('.')} is missing or of the wrong type`;
  });
}

export const routeFault = checker(routeSpec);
export const gatewayFault = checker(gatewaySpec);
export const grantFault = checker(grantSpec);
export const tlsPolicyFault = checker(tlsPolicySpec);
