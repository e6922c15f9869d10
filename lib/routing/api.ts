import type { UrlKind } from '../endpoints/urls';
import type { Cause } from './causes';
import type { Trace, Verdict } from './hop';
import type { RoutingRow, RouteGroup } from './row';
import type { RegistrationRouting } from '../operator/registrations';

/* What the routing calls reply. */

export interface RoutingResponse extends Record<UrlKind, Trace> {
  /** Null where the user may not list Registrations. */
  registrations: RegistrationRouting[] | null;
  causes: Cause[];
  /** For each URL, why it cannot be checked live, or null if it can. */
  checkRefusals: Record<UrlKind, string | null>;
  stale: boolean;
}

export interface RouteGroupSummary extends RouteGroup {
  id: string;
  total: number;
  counts: Record<Verdict, number>;
}

export interface RoutingOverview {
  /** Those with the most broken control planes first. */
  ways: RouteGroupSummary[];
  totalWays: number;
  counts: Record<Verdict, number>;
  causes: Cause[];
  stale: boolean;
  forbidden: boolean;
}

export interface RoutingRowPage {
  items: RoutingRow[];
  total: number;
}

export interface CheckStep {
  step: 'dns' | 'tls' | 'readyz' | 'identity';
  verdict: Verdict;
  detail: string;
}

export interface LiveCheck {
  url: string;
  verdict: Verdict;
  /** It ends at the step that got no answer. */
  steps: CheckStep[];
  certificateExpiresAt?: string;
  /** From the start of the check to the reply's headers. */
  latencyMs?: number;
}
