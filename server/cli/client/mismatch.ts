import { existsSync } from 'node:fs';
import { CLIENT_BUILD, CLIENT_BUILD_HEADER, installCommandFor } from '@/lib/client-package';
import { shellWord } from '@/lib/text';
import { note } from '../output';

/** The bundle with the server's commands. The package that a dashboard serves does not have it. */
export const WHOLE_PROGRAM = new URL('planedeck-full.js', import.meta.url);

let isDue = true;

export function ignoreMismatch(): void {
  isDue = false;
}

/** Says once that the server hands out another client than this one. A server without a client sends no such header. */
export function noteMismatch(server: string, { headers }: Response): void {
  const served = headers.get(CLIENT_BUILD_HEADER);
  if (!isDue || !served || !CLIENT_BUILD || served === CLIENT_BUILD) return;
  isDue = false;
  const caution = existsSync(WHOLE_PROGRAM) ? ' (it has no "serve" or other commands that act on a cluster)' : '';
  const command = installCommandFor(server).map(shellWord).join(' ');
  note(`This planedeck does not match ${server}. To install the matching client${caution}: ${command}`);
}
