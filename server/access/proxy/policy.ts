import type { Grant } from '@/lib/access/grant';
import type { ProxyRequest } from '@/lib/access/request';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { PendingWrite } from './pending-write';

/** A request whose token has been accepted. */
export interface Admitted {
  asked: ProxyRequest;
  grant: Grant;
  controlPlane: ControlPlane;
}

/** A platform rule that the proxy applies. These run for every request, so they answer from memory. */
export interface ProxyPolicy {
  /** Throws to refuse the request. */
  admit?(admitted: Admitted): void;
  /** Holds the request back until its turn comes, or throws. Undefined lets it pass at once. */
  pace?(admitted: Admitted): Promise<void> | undefined;
  /** The last word on a POST, PUT or PATCH, just before it is sent on. It rejects to refuse it, and may take its time. */
  admitWrite?(admitted: Admitted, write: PendingWrite): Promise<void> | undefined;
  /** Asked about every second while a request stays open. False ends it. */
  keepsOpen?(admitted: Admitted): boolean;
  /** Sentences for kubectl to print above the answer. */
  warnings?(admitted: Admitted): string[] | undefined;
}

/** The value of a `Warning` header, which has to be ASCII. */
export const warningHeader = (message: string): string => `299 - ${JSON.stringify(message.replace(/[^ -~]/g, '?'))}`;
