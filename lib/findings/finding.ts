import { z } from 'zod';
import { namedObject } from '../named-object';
import { diagnostic } from '../problems/api';
import { CODES, FINDING_CODES } from '../problems/catalogue';
import { SEVERITIES } from '../problems/severity';

export const FIXES = ['pin-path', 'add-grant', 'recreate-route', 'ask-for-copy'] as const;
export type Fix = (typeof FIXES)[number];

const findingTargetSchema = namedObject('FindingTarget', {
  kind: z.enum([
    'ControlPlane',
    'ControlPlaneRegistration',
    'Namespace',
    'Deployment',
    'Lease',
    'Claim',
    'ControlPlaneClass',
    'Addon',
  ]),
  /** Empty for what is in no namespace. */
  namespace: z.string(),
  name: z.string(),
});
export type FindingTarget = z.infer<typeof findingTargetSchema>;

/** Nothing in a finding names another control plane or its namespace: whoever reads it may be a tenant. */
export const findingSchema = namedObject('Finding', {
  ...findingTargetSchema.shape,
  ...diagnostic(z.enum(FINDING_CODES)),
  severity: z.enum(SEVERITIES),
  /** Set where it is more exact than the code's own. */
  remedy: z.string().optional(),
  fix: z.enum(FIXES).optional(),
  clusterPath: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** What a rule reports. It becomes a finding once `from`, in milliseconds, has passed. */
export type Observation = Pick<Finding, 'code' | 'message' | 'remedy' | 'clusterPath'> & {
  from?: number;
  /** The unknown host that a URL leads to. */
  host?: string;
};

export function findingOf(subject: FindingTarget, { code, message, remedy, clusterPath }: Observation): Finding {
  return { code, severity: CODES[code].finding.severity, ...subject, message, remedy, clusterPath };
}
