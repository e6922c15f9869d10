import { AsyncLocalStorage } from 'node:async_hooks';

/** What is known of the request that the running code serves. */
export interface RequestScope {
  id: string;
  /** The client's address, past any trusted proxies. */
  client?: string;
  user?: string;
}

const KEY = Symbol.for('planedeck.request');
const holder = globalThis as { [KEY]?: AsyncLocalStorage<RequestScope> };

/** One for the process, whichever bundle asks. */
export const requestScope = (holder[KEY] ??= new AsyncLocalStorage<RequestScope>());
