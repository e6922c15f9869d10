import { compareText } from '../kube/object';
import type { Resource } from '../kube/resources';
import type { Scope } from '../schemas/scope';

export const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'] as const;

/** One version of a resource, as a server's discovery gives it. As a Resource it goes straight to the client. */
export interface ServedType extends Resource {
  singular: string;
  shortNames: readonly string[];
  scope: Scope;
  verbs: readonly (typeof VERBS)[number][];
}

export const ORIGINS = ['builtin', 'dynamic'] as const;
export type Origin = (typeof ORIGINS)[number];

export interface ApiType extends ServedType {
  origin: Origin;
}

/** Sorted by group and plural, and then with the default version first. */
export type TypeTable = readonly ApiType[];

/** What a server serves. */
export interface Catalog {
  types: readonly ServedType[];
  /** The group versions that failed to say, such as `metrics.k8s.io/v1beta1`, and the CRDs that could not be read. */
  unavailable: readonly string[];
}

export function apiVersionOf({ group, version }: Pick<Resource, 'group' | 'version'>): string {
  return group ? `${group}/${version}` : version;
}

export function splitApiVersion(apiVersion: string): Pick<Resource, 'group' | 'version'> {
  const slash = apiVersion.lastIndexOf('/');
  return { group: apiVersion.slice(0, Math.max(0, slash)), version: apiVersion.slice(slash + 1) };
}

/** `deployments.v1.apps` or `pods.v1`: the spelling that can mean nothing else. */
export function fullName({ plural, version, group }: Pick<Resource, 'plural' | 'version' | 'group'>): string {
  return [plural, version, group].filter(Boolean).join('.');
}

const KUBE_VERSION = /^v(\d+)(?:(alpha|beta)(\d+))?$/;
const STAGES = [undefined, 'beta', 'alpha'];

/** Kubernetes' order, best first: stable, beta, alpha, each by falling numbers, and then any other name. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [KUBE_VERSION.exec(a), KUBE_VERSION.exec(b)];
  if (!left || !right) return Number(!left) - Number(!right) || compareText(a, b);
  return (
    STAGES.indexOf(left[2]) - STAGES.indexOf(right[2]) ||
    Number(right[1]) - Number(left[1]) ||
    Number(right[3] ?? 0) - Number(left[3] ?? 0) ||
    compareText(a, b)
  );
}
