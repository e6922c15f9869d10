import type { Reported } from '../gateway/status';
import type { KubeObject, Ref } from '../kube/object';

export const VERDICTS = ['broken', 'unknown', 'ok'] as const;
export type Verdict = (typeof VERDICTS)[number];

export type HopKind =
  'field' | 'hostname' | 'gateway' | 'ingress' | 'route' | 'rewrite' | 'grant' | 'tls' | 'service' | 'path' | 'storage';

export interface ObjectRef extends Ref {
  kind: string;
}

export interface Hop {
  kind: HopKind;
  verdict: Verdict;
  /** What the hop is: a field, a host, an object's name or a path. Empty where the reader may not be told. */
  value: string;
  /** Which listener or rule of the object. */
  part?: string;
  reason: string;
  fix?: string;
  object?: ObjectRef;
  /** Added by the server, where the reader may get the object. */
  yaml?: string;
  /** What the gateway controller says. */
  reported?: Reported;
  /** The controller says the opposite of what the objects imply. */
  disagrees?: boolean;
  /** The id of the fleet-wide cause that explains this hop. */
  cause?: string;
}

export interface Trace {
  url: string | null;
  verdict: Verdict;
  /** Always false: a verdict comes from objects alone. The live check is a separate call. */
  probed: false;
  hops: Hop[];
}

/** Whether the reader may be told of the objects in a namespace. */
export type CanSee = (namespace: string | undefined) => boolean;

export function worstOf(parts: { verdict: Verdict }[]): Verdict {
  return VERDICTS.find((worst) => parts.some(({ verdict }) => verdict === worst)) ?? 'unknown';
}

export function traceOf(url: string | null, hops: Hop[]): Trace {
  return { url, verdict: worstOf(hops), probed: false, hops };
}

export function hop(kind: HopKind, verdict: Verdict, value: string, reason: string, more?: Partial<Hop>): Hop {
  return { kind, verdict, value, reason, ...more };
}

export function objectRef({ kind }: { kind: string }, { metadata }: KubeObject): ObjectRef {
  return { kind, namespace: metadata.namespace, name: metadata.name };
}
