import { skipToken, useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { createClient, urlOf, type CallInput, type JsonRoute, type ReplyOf, type Route } from '@/lib/contract/client';
import { isAppError } from '@/lib/errors';
import type { Follows } from '@/lib/fleet/notices';

declare module '@tanstack/react-query' {
  interface Register {
    /** `origin` is that of the linked Planedeck whose notices the query follows, in place of this one's. */
    queryMeta: { follows?: Follows; origin?: string };
  }
}

export const { call, send, plan } = createClient();

/** Trying again may help, and what was loaded before may still be shown. A sign-in that ends can be renewed in place. */
export function isTransient(error: unknown): boolean {
  return isAppError(error, 'Unavailable', 'Unauthenticated');
}

/** Every query key begins with this, by which the provider finds its rule and a notice its control plane. */
export function callKey<R extends Route>(route: R, input: CallInput<R>): unknown[] {
  return [route, urlOf(route, input), input.body];
}

export type CallOptions<Reply> = Omit<UseQueryOptions<Reply>, 'queryKey' | 'queryFn'>;

/** A call's reply, fetched again on the notices that the table names. `null` for the input holds it back. */
export function useCall<R extends JsonRoute>(
  route: R,
  input: CallInput<R> | null,
  options?: CallOptions<ReplyOf<R>>,
): UseQueryResult<ReplyOf<R>> {
  return useQuery({
    queryKey: input ? callKey(route, input) : [route],
    queryFn: input ? ({ signal }) => call(route, input, signal) : skipToken,
    ...options,
  });
}
