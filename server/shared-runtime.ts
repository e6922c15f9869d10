import type { Runtime } from './runtime';

/* The CLI, the pages and the route handlers each load their own copy of every module, so they meet here. */

const KEY = Symbol.for('planedeck.runtime');
const holder = globalThis as { [KEY]?: Runtime };

export function shareRuntime(runtime: Runtime): void {
  holder[KEY] = runtime;
}

export function sharedRuntime(): Runtime {
  if (!holder[KEY]) throw new Error('Start Planedeck with its own command, not with "next start".');
  return holder[KEY];
}
