import { AsyncLocalStorage } from 'node:async_hooks';

/** What is known of the request that the running code serves. */
export interface RequestScope {
  id: string;
  /** The client's address, past any trusted proxies. */
  client?: string;
  user?: string;
}

export const requestScope = new AsyncLocalStorage<RequestScope>();
