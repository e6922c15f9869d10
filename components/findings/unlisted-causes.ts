import type { FindingsResponse } from '@/lib/findings/api';
import type { Cause } from '@/lib/routing/causes';

/** An admin already sees a stopped operator as a finding, so it is not shown again as a cause. */
export function unlistedCauses({ causes, codes }: FindingsResponse): Cause[] {
  return causes.filter(({ id }) => id !== 'operator' || !codes.OperatorNotRunning);
}
