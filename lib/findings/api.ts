import type { FindingCode } from '../problems/catalogue';
import type { Severity } from '../problems/diagnostic';
import type { Cause } from '../routing/causes';
import type { Finding } from './finding';

/* What the findings calls reply. */

export interface FindingView extends Finding {
  risk: string;
  remedy: string;
  /** A few of the control planes that it collides with. Only for a reader who may list them all. */
  others?: string[];
  /** Why the user cannot apply its fix. */
  fixDenied?: string;
}

export interface FindingsPage {
  items: FindingView[];
  total: number;
  /** Both count what matches every filter but the severity and the code. */
  counts: Record<Severity, number>;
  codes: Partial<Record<FindingCode, number>>;
}

export interface FindingsResponse extends FindingsPage {
  causes: Cause[];
  stale: boolean;
  forbidden: boolean;
}

export interface FixResult {
  /** What was written, or with `dryRun` would be. */
  manifest: string;
}

export interface RetainedPath {
  clusterPath: string;
  /** The control plane that left it. */
  namespace: string;
  name: string;
  claimedAt: string;
  /** Its policy was Destroy, but Planedeck did not see the operator carry that out. */
  underDestroy: boolean;
  /** A purge has begun. Asking for it again finishes one that was interrupted. */
  purging: boolean;
}

export interface RetainedPage {
  items: RetainedPath[];
  total: number;
  /** Why the user can neither reattach nor purge, or null if they can. */
  denied: string | null;
  forbidden: boolean;
}
