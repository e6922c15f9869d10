import { CODES, type FindingCode } from '../problems/catalogue';
import type { Diagnostic, Severity } from '../problems/diagnostic';

export const FIXES = ['pin-path', 'add-grant', 'recreate-route'] as const;
export type Fix = (typeof FIXES)[number];

export interface FindingTarget {
  kind: 'ControlPlane' | 'ControlPlaneRegistration' | 'Namespace' | 'Deployment' | 'Lease' | 'Claim';
  /** Empty for what is in no namespace. */
  namespace: string;
  name: string;
}

/** Nothing in a finding names another control plane or its namespace: whoever reads it may be a tenant. */
export interface Finding extends FindingTarget, Diagnostic<FindingCode> {
  severity: Severity;
  /** Set where it is more exact than the code's own. */
  remedy?: string;
  fix?: Fix;
  clusterPath?: string;
}

/** What a rule reports. It becomes a finding once `from`, in milliseconds, has passed. */
export type Observation = Pick<Finding, 'code' | 'message' | 'remedy' | 'clusterPath'> & { from?: number };

export function findingOf(subject: FindingTarget, { code, message, remedy, clusterPath }: Observation): Finding {
  return { code, severity: CODES[code].finding.severity, ...subject, message, remedy, clusterPath };
}
