import type { V1ResourceQuota } from '@kubernetes/client-node';
import type { BuiltIn } from './object';
import { qualifiedName, resource, type Resource } from './resources';

export type ResourceQuota = BuiltIn<V1ResourceQuota>;

export const QUOTAS = resource<ResourceQuota>('v1', 'ResourceQuota', 'resourcequotas');

export const quotaKey = (counted: Resource): string => `count/${qualifiedName(counted)}`;

const MULTIPLIERS: Record<string, number> = {
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

/** The API server writes a quota of 1000 back as `1k`. */
export function parseCount(quantity: string): number {
  return parseFloat(quantity) * (MULTIPLIERS[/[a-z]*$/i.exec(quantity)?.[0] ?? ''] ?? 1);
}

/** Of a namespace's ResourceQuotas, the one that allows the fewest objects of a kind. Admission goes by the status. */
export function tightestLimit(
  quotas: ResourceQuota[],
  counted: Resource,
): { name: string; limit: number; used: number } | undefined {
  const key = quotaKey(counted);
  const limits = quotas.flatMap(({ metadata: { name }, spec, status }) => {
    const hard = status?.hard?.[key] ?? spec?.hard?.[key];
    return hard ? { name, limit: parseCount(hard), used: parseCount(status?.used?.[key] ?? '0') } : [];
  });
  return limits.sort((a, b) => a.limit - b.limit)[0];
}

/** The ResourceQuota that Planedeck keeps in a tenant's namespace. */
export const QUOTA_NAME = 'planedeck-tenant';
