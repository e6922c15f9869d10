import type { FindingsResponse } from '@/lib/findings/api';
import type { Cause } from '@/lib/routing/causes';

/** An admin has the operator among the findings, and one fault is shown once. */
export function unlistedCauses({ causes, codes }: FindingsResponse): Cause[] {
  return causes.filter(({ id }) => id !== 'operator' || !codes.OperatorNotRunning);
}
