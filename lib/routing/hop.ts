import { z } from 'zod';
import { reportedSchema } from '../gateway/status';
import { refSchema } from '../kube/api';
import type { KubeObject } from '../kube/object';
import { namedObject } from '../named-object';

export const VERDICTS = ['broken', 'unknown', 'ok'] as const;
export type Verdict = (typeof VERDICTS)[number];

const hopKindSchema = z.enum([
  'front',
  'token',
  'freeze',
  'credential',
  'server',
  'field',
  'hostname',
  'gateway',
  'ingress',
  'route',
  'rewrite',
  'grant',
  'tls',
  'service',
  'path',
  'storage',
]);
export type HopKind = z.infer<typeof hopKindSchema>;

const objectRefSchema = namedObject('ObjectRef', { ...refSchema.shape, kind: z.string() });
export type ObjectRef = z.infer<typeof objectRefSchema>;

const hopSchema = namedObject('Hop', {
  kind: hopKindSchema,
  verdict: z.enum(VERDICTS),
  /** What the hop is: a field, a host, an object's name or a path. Empty where the reader may not be told. */
  value: z.string(),
  /** Which listener or rule of the object. */
  part: z.string().optional(),
  reason: z.string(),
  fix: z.string().optional(),
  object: objectRefSchema.optional(),
  /** Added by the server, where the reader may get the object. */
  yaml: z.string().optional(),
  /** What the gateway controller says. */
  reported: reportedSchema.optional(),
  /** The controller says the opposite of what the objects imply. */
  disagrees: z.boolean().optional(),
  /** The id of the fleet-wide cause that explains this hop. */
  cause: z.string().optional(),
});
export type Hop = z.infer<typeof hopSchema>;

export const traceSchema = namedObject('Trace', {
  url: z.string().nullable(),
  verdict: z.enum(VERDICTS),
  /** The shared API server answered, which it is asked to only for Planedeck's own URL. Other verdicts come from objects. */
  probed: z.boolean(),
  hops: z.array(hopSchema),
});
export type Trace = z.infer<typeof traceSchema>;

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
